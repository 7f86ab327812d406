// Package cache is the one bounded cache, of the engine and of the server.
//
// It evicts by recency alone. What is wanted next here is nearly always the newest thing: the last version of a
// dataset, or a particle that has just moved. A cache that admits by frequency, such as otter, turns a large newcomer
// away dozens of times while it is full of what used to be popular.
package cache

import (
	"math"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

// Cache drops the least recently used values to stay within a budget. It never drops the newest, however large.
// It is safe for concurrent use.
type Cache[K comparable, V any] struct {
	budget int64

	mutex   sync.Mutex
	entries *simplelru.LRU[K, entry[V]]
	size    int64
}

type entry[V any] struct {
	value V
	size  int64
}

// New returns an empty cache. The budget is in the unit of the sizes that Put is given, such as bytes.
func New[K comparable, V any](budget int64) *Cache[K, V] {
	c := &Cache[K, V]{budget: budget}
	onEvict := func(_ K, e entry[V]) { c.size -= e.size }
	c.entries, _ = simplelru.NewLRU(math.MaxInt, onEvict) // Only a length below 1 fails.
	return c
}

// Get returns the value of a key, and counts as a use of it.
func (c *Cache[K, V]) Get(key K) (value V, found bool) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	e, found := c.entries.Get(key)
	return e.value, found
}

// Put sets the value of a key.
func (c *Cache[K, V]) Put(key K, value V, size int64) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.entries.Remove(key)
	c.entries.Add(key, entry[V]{value, size})
	c.size += size
	for c.size > c.budget && c.entries.Len() > 1 {
		c.entries.RemoveOldest()
	}
}
