package catalog

import (
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

type someBytes []byte

func (b someBytes) Bytes() int64 { return int64(len(b)) }

func TestACacheKeepsOneVersionOfEachThingWithinItsBytes(t *testing.T) {
	c := newCache(100)
	for version := range 9 {
		c.put("growing", version, make(someBytes, 40))
	}
	c.put("other", 0, make(someBytes, 40))
	if _, found := c.get("growing", 7); found || c.bytes != 80 {
		t.Errorf("it has %d bytes, and an old version: %t", c.bytes, found)
	}
	c.put("third", 0, make(someBytes, 40))
	if _, found := c.get("other", 0); found || c.bytes != 80 {
		t.Errorf("it has %d bytes, and the least recently used: %t", c.bytes, found)
	}
	c.put("huge", 0, make(someBytes, 500))
	if _, found := c.get("huge", 0); !found || c.bytes != 500 {
		t.Errorf("it has %d bytes, and the newest: %t", c.bytes, found)
	}
}

func TestThoseWhoAskAtOnceShareOneBuild(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCache(100)
		var builds atomic.Int32
		var askers sync.WaitGroup
		for range 6 {
			askers.Go(func() {
				_, _ = cached(c, "job", 1, func() (someBytes, error) {
					builds.Add(1)
					time.Sleep(time.Second)
					return nil, nil
				})
			})
		}
		askers.Wait()
		if builds.Load() != 1 {
			t.Errorf("it was built %d times", builds.Load())
		}
	})
}
