package catalog

import (
	"fmt"

	"golang.org/x/sync/singleflight"

	"github.com/prequel/prequel/engine/cache"
)

// The bounds on what a catalog keeps for the next request.
const (
	cacheBytes        = 256 << 20
	earlierCacheBytes = 32 << 20
)

// sized is a value that knows about how much memory it holds.
type sized interface{ Bytes() int64 }

// versionCache keeps one version of each dataset, job and overview.
type versionCache struct {
	entries *cache.Cache[string, versioned]
	builds  singleflight.Group
}

type versioned struct {
	version int
	value   sized
}

func newVersionCache(budget int64) *versionCache {
	return &versionCache{entries: cache.New[string, versioned](budget)}
}

func (c *versionCache) get(key string, version int) (value sized, found bool) {
	e, found := c.entries.Get(key)
	return e.value, found && e.version == version
}

func (c *versionCache) put(key string, version int, value sized) {
	c.entries.Put(key, versioned{version, value}, value.Bytes())
}

// cached returns a version of something. Those who ask for it at the same time share one call of build,
// so that call must not end with any one caller's context.
func cached[T sized](c *versionCache, key string, version int, build func() (T, error)) (value T, err error) {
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
