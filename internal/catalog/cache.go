package catalog

import (
	"fmt"
	"math"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"golang.org/x/sync/singleflight"
)

// cacheBytes bounds what a catalog keeps for the next request.
const cacheBytes = 256 << 20

// sized is a value that knows about how much memory it holds.
type sized interface{ Bytes() int64 }

// cache keeps one version of each of some things. It drops the least recently used to stay within its
// budget, but never the newest, which is likely to be asked for again at once.
type cache struct {
	budget int64
	builds singleflight.Group

	mutex   sync.Mutex
	entries *simplelru.LRU[string, cacheEntry]
	bytes   int64
}

type cacheEntry struct {
	version int
	value   sized
	bytes   int64
}

func newCache(budget int64) *cache {
	c := &cache{budget: budget}
	onEvict := func(_ string, e cacheEntry) { c.bytes -= e.bytes }
	c.entries, _ = simplelru.NewLRU(math.MaxInt, onEvict) // Only a size below 1 fails.
	return c
}

func (c *cache) get(key string, version int) (value sized, found bool) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	e, found := c.entries.Get(key)
	return e.value, found && e.version == version
}

func (c *cache) put(key string, version int, value sized) {
	e := cacheEntry{version, value, value.Bytes()}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.entries.Remove(key)
	c.entries.Add(key, e)
	c.bytes += e.bytes
	for c.bytes > c.budget && c.entries.Len() > 1 {
		c.entries.RemoveOldest()
	}
}

// cached returns a version of something. Those who ask for it at the same time share one call of build,
// so that must not end with any one caller's context.
func cached[T sized](c *cache, key string, version int, build func() (T, error)) (value T, err error) {
	shared, err, _ := c.builds.Do(fmt.Sprint(key, " ", version), func() (any, error) {
		if kept, found := c.get(key, version); found {
			return kept, nil
		}
		built, err := build()
		if err == nil {
			c.put(key, version, built)
		}
		return built, err
	})
	if err != nil {
		return value, err
	}
	return shared.(T), nil
}
