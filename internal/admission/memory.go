package admission

import (
	"context"
	"math"
	"sync/atomic"

	"golang.org/x/sync/semaphore"
)

// Memory is what the jobs and the requests of one process share. It is safe for concurrent use.
type Memory struct {
	bytes   int64
	free    *semaphore.Weighted
	waiting atomic.Int32
}

// NewMemory takes the limit on the whole program, or 0 for none, and what the program takes when it is idle.
func NewMemory(limit, idle int64) *Memory {
	bytes := int64(math.MaxInt64)
	if limit > 0 {
		bytes = max(1, limit-idle)
	}
	return &Memory{bytes: bytes, free: semaphore.NewWeighted(bytes)}
}

// Reserve waits until some bytes fit beside those of the others. Work that is too large for that runs alone. Before any
// waiting, it calls onWait.
func (m *Memory) Reserve(ctx context.Context, bytes int64, onWait func() error) (release func(), err error) {
	share := min(bytes, m.bytes)
	release = func() { m.free.Release(share) }
	if m.free.TryAcquire(share) {
		return release, nil
	}
	if err := onWait(); err != nil {
		return nil, err
	}
	m.waiting.Add(1)
	defer m.waiting.Add(-1)
	return release, m.free.Acquire(ctx, share)
}

// ReserveBriefly is Reserve for work that is soon done. If that is slight too, it is not worth holding up.
func (m *Memory) ReserveBriefly(ctx context.Context, bytes int64, onWait func() error) (release func(), err error) {
	if bytes <= m.bytes/16 {
		return func() {}, nil
	}
	return m.Reserve(ctx, bytes, onWait)
}

// Silently is an onWait that tells no one.
func Silently() error { return nil }

// IsWanted reports whether any work waits for memory.
func (m *Memory) IsWanted() bool { return m.waiting.Load() > 0 }
