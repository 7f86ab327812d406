package worker

import (
	"context"
	"fmt"
	"math"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"github.com/prequel/prequel/engine"
	"github.com/prequel/prequel/store"
)

// memory is what the jobs that run at once share.
type memory struct {
	bytes   int64
	free    *semaphore.Weighted
	waiting atomic.Int32
}

// newMemory takes the limit on the whole program, or 0 for none.
func newMemory(limit int64) *memory {
	bytes := int64(math.MaxInt64)
	if limit > 0 {
		bytes = max(1, limit-engine.ProgramBytes)
	}
	return &memory{bytes: bytes, free: semaphore.NewWeighted(bytes)}
}

// reserve waits until a job's estimate fits beside the others'. One that is too large for that runs alone.
func (m *memory) reserve(ctx context.Context, e engine.Estimate) (release func(), err error) {
	share := min(e.MemoryBytes-engine.ProgramBytes, m.bytes)
	m.waiting.Add(1)
	defer m.waiting.Add(-1)
	return func() { m.free.Release(share) }, m.free.Acquire(ctx, share)
}

func (m *memory) isWanted() bool { return m.waiting.Load() > 0 }

// reserveMemory checks a job against the limit again if its dataset has changed.
func (w *worker) reserveMemory(ctx context.Context, stored store.Job, job *engine.Job) (release func(), err error) {
	estimate, err := job.Estimate(ctx)
	if err != nil {
		return nil, err
	}
	limit := engine.Limits{MemoryBytes: w.catalog.Limits().MemoryBytes}
	if err := limit.Check(estimate); err != nil && stored.WantedVersion() != stored.DatasetVersion {
		return nil, fmt.Errorf("its dataset has grown: %w", err)
	}
	return w.memory.reserve(ctx, estimate)
}
