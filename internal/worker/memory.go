package worker

import (
	"context"
	"fmt"
	"math"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"github.com/prequel/prequel/engine"
	"github.com/prequel/prequel/engine/note"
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

// isSlight is true of a job that is too small to be worth holding up.
func (m *memory) isSlight(e engine.Estimate) bool {
	return e.MemoryBytes-engine.ProgramBytes <= m.bytes/16
}

// reserve waits until a job's estimate fits beside the estimates of the others. A job that is too large for that runs
// alone. Before any waiting, it calls onWait.
func (m *memory) reserve(ctx context.Context, e engine.Estimate, onWait func() error) (release func(), err error) {
	share := min(e.MemoryBytes-engine.ProgramBytes, m.bytes)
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

func (m *memory) isWanted() bool { return m.waiting.Load() > 0 }

var waitingForMemory = note.New("waiting_for_memory", "This job has had to wait for memory that other jobs are using.")

// reserveMemory checks a job against the limit again if its dataset has changed.
func (w *worker) reserveMemory(
	ctx context.Context, lease *store.Lease, estimate engine.Estimate, lane string,
) (release func(), err error) {
	err = engine.Limits{MemoryBytes: w.catalog.Limits().MemoryBytes}.Check(estimate)
	if err != nil && lease.Job.WantedVersion() != lease.Job.DatasetVersion {
		return nil, fmt.Errorf("its dataset has grown: %w", err)
	}
	if lane == store.ShortLane && w.memory.isSlight(estimate) {
		return func() {}, nil
	}
	return w.memory.reserve(ctx, estimate, func() error { return lease.AddNote(ctx, waitingForMemory) })
}
