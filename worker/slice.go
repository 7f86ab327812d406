package worker

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/prequel/prequel/catalog"
	"github.com/prequel/prequel/engine"
	"github.com/prequel/prequel/engine/parallel"
	"github.com/prequel/prequel/store"
)

var errMakeWay = errors.New("another job is waiting")

// runSlice steps a job, and returns nil once it has succeeded.
func (w *worker) runSlice(ctx context.Context, lease *store.Lease) error {
	j, finished := &journal{lease: lease}, make(chan struct{})
	return parallel.Concurrently(ctx, 2, func(ctx context.Context, task int) error {
		if task == 0 {
			return j.keepFlushing(ctx, w.LeaseTerm/6, finished)
		}
		defer close(finished)
		return w.step(ctx, j)
	})
}

func (w *worker) step(ctx context.Context, j *journal) error {
	began := time.Now()
	version := j.lease.Job.WantedVersion()
	job, err := w.catalog.Open(ctx, j.lease.Job, version)
	if err != nil {
		return err
	}
	plan := catalog.PlanOf(job, version)
	episode, checkpoint, err := j.lease.NewestCheckpoint(ctx, job.InputHash)
	if err != nil {
		return err
	}
	for episode < job.Episodes() {
		start := time.Now()
		step, err := job.Step(ctx, checkpoint, j.add)
		if err != nil {
			return err
		}
		if err := j.save(ctx, plan, step, time.Since(start)); err != nil {
			return err
		}
		if episode, checkpoint = step.Episode, step.Checkpoint; episode < job.Episodes() && time.Since(began) >= w.Slice {
			if waiting, err := w.store.AnyWaiting(ctx); err != nil {
				return err
			} else if waiting {
				return errMakeWay
			}
		}
	}
	var issue []byte
	if job.Settings.Follow {
		if issue, err = job.Issue(ctx, checkpoint); err != nil {
			return err
		}
	}
	return j.lease.Succeed(ctx, plan, issue)
}

// journal writes a job's events in batches, so that the sampler never waits for the disk.
type journal struct {
	lease *store.Lease

	writing sync.Mutex // keeps batches in order
	adding  sync.Mutex
	pending []store.Event
}

func (j *journal) add(e engine.Event) {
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

func (j *journal) save(ctx context.Context, plan store.Plan, step engine.Step, took time.Duration) error {
	return j.flush(func(events []store.Event) error {
		return j.lease.SaveStep(ctx, store.Step{
			Plan: plan, Episode: step.Episode, InputHash: step.InputHash, Checkpoint: step.Checkpoint, Results: step.Results,
			Events: append(events, store.Event(step.Event)), Took: took,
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
