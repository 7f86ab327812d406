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

func TestANewVersionTakesThePlaceOfTheOld(t *testing.T) {
	c := newVersionCache(100)
	c.put("growing", 1, make(someBytes, 40))
	c.put("growing", 2, make(someBytes, 50))
	_, hasOld := c.get("growing", 1)
	if value, hasNew := c.get("growing", 2); hasOld || !hasNew || value.Bytes() != 50 {
		t.Errorf("it has the old version: %t, and the new: %t", hasOld, hasNew)
	}
}

func TestThoseWhoAskAtOnceShareOneBuild(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newVersionCache(100)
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
