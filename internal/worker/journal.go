package worker

import (
	"context"
	"sync"
	"time"

	"github.com/prequel/prequel/engine/kind"
	"github.com/prequel/prequel/store"
)

// journal writes a job's events in batches, so that the sampler never waits for the disk.
type journal struct {
	lease *store.Lease

	writing sync.Mutex // keeps batches in order
	adding  sync.Mutex
	pending []store.Event
}

func (j *journal) add(e kind.Event) {
	j.adding.Lock()
	defer j.adding.Unlock()
	j.pending = append(j.pending, store.Event(e))
}

// flush hands the pending events to write.
func (j *journal) flush(write func([]store.Event) error) error {
	j.writing.Lock()
	defer j.writing.Unlock()
	j.adding.Lock()
	events := j.pending
	j.pending = nil
	j.adding.Unlock()
	return write(events)
}

func (j *journal) save(ctx context.Context, plan store.Plan, step kind.Step, took time.Duration) error {
	return j.flush(func(events []store.Event) error {
		return j.lease.SaveStep(ctx, store.Step{
			Plan: plan, Episode: step.Episode, InputHash: step.InputHash, Checkpoint: step.Checkpoint,
			Results: step.Results,
			Events:  append(events, store.Event(step.Event())), Took: took,
		})
	})
}

// keepFlushing also renews the lease at each heartbeat, and so learns when the job is cancelled.
func (j *journal) keepFlushing(ctx context.Context, heartbeat time.Duration, finished <-chan struct{}) error {
	renewed := time.Now()
	for tick := time.Tick(min(100*time.Millisecond, heartbeat)); ; {
		select {
		case <-finished:
			return nil
		case <-tick:
		}
		err := j.flush(func(events []store.Event) error {
			if len(events) == 0 && time.Since(renewed) < heartbeat {
				return nil
			}
			renewed = time.Now()
			return j.lease.AddEvents(ctx, events...)
		})
		if err != nil {
			return err
		}
	}
}
