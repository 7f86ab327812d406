package worker

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/riverqueue/river"

	"github.com/prequel/prequel/engine"
	"github.com/prequel/prequel/engine/kind"
	"github.com/prequel/prequel/engine/parallel"
	"github.com/prequel/prequel/internal/admission"
	"github.com/prequel/prequel/store"
)

// helper does other workers' subtasks while its own worker has no job.
type helper struct {
	river.WorkerDefaults[store.SubtaskTicket]
	Services
	Config
	id string
	// queue is shared by the workers that would compute the same bytes.
	queue string
}

func newHelper(s Services, config Config) *helper {
	build := sha256.Sum256([]byte(engine.Version() + engine.CodePath()))
	return &helper{Services: s, Config: config, id: rand.Text(), queue: fmt.Sprintf("subtasks-%.8x", build)}
}

// standBy has the worker draw subtasks' tickets whenever it runs no jobs, until ctx ends.
func (h *helper) standBy(ctx context.Context, client *river.Client[*sql.Tx], jobs *atomic.Int32) {
	const usualThreads = 2 // of a subtask
	config := river.QueueConfig{MaxWorkers: max(1, h.Threads/usualThreads), FetchPollInterval: 100 * time.Millisecond}
	var isDrawing bool
	for tick := time.Tick(h.heartbeat()); ; {
		var err error
		switch isIdle := jobs.Load() == 0; {
		case isIdle && !isDrawing:
			err = client.Queues().Add(h.queue, config)
			isDrawing = err == nil
		case !isIdle && isDrawing:
			isDrawing = false
			err = errors.Join(h.Store.DeclareIdle(ctx, h.id, h.queue, 0), client.Queues().Remove(ctx, h.queue))
		}
		if isDrawing {
			err = h.Store.DeclareIdle(ctx, h.id, h.queue, h.LeaseTerm/2)
		}
		if err != nil && ctx.Err() == nil {
			h.Log.Warn("offering to help other workers", "error", err)
		}
		select {
		case <-tick:
		case <-ctx.Done():
			return
		}
	}
}

// Work does a subtask, unless another has taken it. One that fails here is left to its own job's worker.
func (h *helper) Work(ctx context.Context, ticket *river.Job[store.SubtaskTicket]) error {
	id, finished := ticket.Args.Subtask, make(chan struct{})
	isFirst, err := h.Store.TakeSubtask(ctx, id)
	if isFirst && err == nil {
		err = parallel.Concurrently(ctx, 2, func(ctx context.Context, task int) error {
			if task == 0 {
				return h.watch(ctx, id, finished)
			}
			defer close(finished)
			return h.do(ctx, id)
		})
	}
	if err != nil && ctx.Err() == nil && !errors.Is(err, store.ErrWithdrawn) {
		h.Log.Warn("an island is left to its job's own worker", "error", err)
	}
	return nil
}

// watch fails once a subtask is withdrawn.
func (h *helper) watch(ctx context.Context, id string, finished <-chan struct{}) error {
	for tick := time.Tick(min(h.heartbeat(), 200*time.Millisecond)); ; {
		select {
		case <-finished:
			return nil
		case <-tick:
		}
		if _, err := h.Store.SubtaskOutcome(ctx, id); err != nil {
			return err
		}
	}
}

func (h *helper) do(ctx context.Context, id string) error {
	subtask, err := h.Store.Subtask(ctx, id)
	if err != nil {
		return err
	}
	stored, err := h.Store.Job(ctx, subtask.Job)
	if err != nil {
		return err
	}
	job, err := h.Catalog.Open(ctx, stored, subtask.DatasetVersion)
	if err != nil {
		return err
	}
	estimate, err := job.Estimate(ctx)
	if err != nil {
		return err
	}
	if err := (engine.Limits{MemoryBytes: h.Catalog.Limits().MemoryBytes}).Check(estimate); err != nil {
		return err
	}
	release, err := h.Catalog.Memory().Reserve(ctx, estimate.MemoryBytes-engine.ProgramBytes, admission.Silently)
	if err != nil {
		return err
	}
	defer release()
	outcome, err := job.Work.(kind.Divisible).RunSubtask(ctx, subtask.Brief)
	if err != nil {
		return err
	}
	h.Log.Debug("tempered an island for another worker", "job", subtask.Job)
	return h.Store.FinishSubtask(ctx, id, outcome)
}
