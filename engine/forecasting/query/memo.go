package query

import (
	"context"
	"fmt"
	"sync"

	"github.com/prequel/prequel/engine/assimilate"
	"github.com/prequel/prequel/engine/cache"
)

// memo keeps the last few things that a job has worked out over all its series. A page asks for them again and again,
// and several files hold them.
type memo struct {
	mutex   sync.Mutex
	entries *cache.Cache[string, *memoEntry]
}

func newMemo() *memo {
	const mostEntries = 5
	return &memo{entries: cache.New[string, *memoEntry](mostEntries)}
}

type memoEntry struct {
	// turn is held while the value is read or made.
	turn  chan struct{}
	value any
}

func (m *memo) entry(key string) *memoEntry {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	e, found := m.entries.Get(key)
	if !found {
		e = &memoEntry{turn: make(chan struct{}, 1)}
		m.entries.Put(key, e, 1)
	}
	return e
}

// remembered returns what build gives for a state and a name. Those who ask meanwhile wait for it, and if it fails the
// next of them tries. Nobody may change the value.
func remembered[T any](
	ctx context.Context, j *Job, s assimilate.State, name string, build func() (T, error),
) (T, error) {
	if s.Digest == "" && s.Episode > 0 {
		return build()
	}
	e := j.memo.entry(fmt.Sprint(s.Digest, " ", name))
	select {
	case e.turn <- struct{}{}:
		defer func() { <-e.turn }()
	case <-ctx.Done():
		return *new(T), ctx.Err()
	}
	if e.value != nil {
		return e.value.(T), nil
	}
	value, err := build()
	if err == nil {
		e.value = value
	}
	return value, err
}
