package query

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/prequel/prequel/engine/assimilate"
)

// memo keeps the last few things that a job has worked out over all its series. A page asks for them again and again,
// and several files hold them. The zero value is empty.
type memo struct {
	mutex   sync.Mutex
	entries []*memoEntry // the most recently used last
}

type memoEntry struct {
	key string
	// turn is held while the value is read or made.
	turn  chan struct{}
	value any
}

const memoEntries = 5

func (m *memo) entry(key string) *memoEntry {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	e := &memoEntry{key: key, turn: make(chan struct{}, 1)}
	if i := slices.IndexFunc(m.entries, func(e *memoEntry) bool { return e.key == key }); i >= 0 {
		e = m.entries[i]
		m.entries = slices.Delete(m.entries, i, i+1)
	}
	m.entries = append(m.entries, e)
	m.entries = slices.Delete(m.entries, 0, max(0, len(m.entries)-memoEntries))
	return e
}

// remembered returns what build gives for a state and a name. Those who ask meanwhile wait for it, and if it fails the
// next of them tries. Nobody may change the value.
func remembered[T any](ctx context.Context, j *Job, s assimilate.State, name string, build func() (T, error)) (T, error) {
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
