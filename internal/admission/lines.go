// Package admission decides when heavy work may start, so that no caller can stall the rest or use up the memory.
package admission

import (
	"context"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/prequel/prequel/engine/fault"
)

// MostWaiting is how many may wait in one line.
const MostWaiting = 32

// ErrBusy turns away those who find a line full.
var ErrBusy = fault.Coded("busy", fault.New(fault.Busy, "%d requests with this token are already waiting; "+
	"ask again when some have been answered", MostWaiting))

// Lines gives each key a line of its own. The zero value is ready, and is safe for concurrent use.
type Lines struct {
	mutex sync.Mutex
	lines map[string]*line
}

type line struct {
	places *semaphore.Weighted
	length int // those who are served, and those who wait
}

// Enter waits until fewer than atOnce of a key's callers are being served, in the order of their coming.
func (l *Lines) Enter(ctx context.Context, key string, atOnce int) (leave func(), err error) {
	own, length := l.grow(key, atOnce, 1)
	err = ErrBusy
	if length <= atOnce+MostWaiting {
		err = own.places.Acquire(ctx, 1)
	}
	if err != nil {
		l.grow(key, atOnce, -1)
		return nil, err
	}
	return func() {
		own.places.Release(1)
		l.grow(key, atOnce, -1)
	}, nil
}

// grow changes the length of a line, which exists only while someone is in it.
func (l *Lines) grow(key string, atOnce, by int) (own *line, length int) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.lines == nil {
		l.lines = map[string]*line{}
	}
	if l.lines[key] == nil {
		l.lines[key] = &line{places: semaphore.NewWeighted(int64(atOnce))}
	}
	own = l.lines[key]
	own.length += by
	if own.length == 0 {
		delete(l.lines, key)
	}
	return own, own.length
}
