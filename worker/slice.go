package worker

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/prequel/prequel/catalog"
	"github.com/prequel/prequel/engine/parallel"
	"github.com/prequel/prequel/store"
)

var errMakeWay = errors.New("another job is waiting")

// A job runs alone after a few deaths, and fails after many. Each may have been someone else's doing.
const (
	suspectDeaths = 2
	mostDeaths    = 6
	wholeRoom     = 1 << 20
)

// runSlice steps a job, and returns nil once it has succeeded.
func (w *worker) runSlice(ctx context.Context, lease *store.Lease, lane string) error {
	if lease.Deaths >= mostDeaths {
		return fmt.Errorf("its worker died %d times running without getting any further, perhaps for lack of memory; resume the job to try again, or clone it with fewer particles", lease.Deaths)
	}
	j, finished := &journal{lease: lease}, make(chan struct{})
	return parallel.Concurrently(ctx, 2, func(ctx context.Context, task int) error {
		if task == 0 {
			return j.keepFlushing(ctx, w.heartbeat(), finished)
		}
		defer close(finished)
		leave, err := w.enter(ctx, lease.Deaths >= suspectDeaths)
		if err != nil {
			return err
		}
		defer leave()
		if err := lease.Begin(ctx); err != nil {
			return err
		}
		return w.step(ctx, j, lane)
	})
}

// enter waits for room to run a job.
func (w *worker) enter(ctx context.Context, suspect bool) (leave func(), err error) {
	share := int64(1)
	if suspect {
		share = wholeRoom
		w.suspects.Add(1)
		defer w.suspects.Add(-1)
	}
	return func() { w.room.Release(share) }, w.room.Acquire(ctx, share)
}

// shouldMakeWay is asked between episodes. A suspect that has finished one is cleared by making way.
func (w *worker) shouldMakeWay(ctx context.Context, lease *store.Lease, lane string, began time.Time) (bool, error) {
	if lease.Deaths >= suspectDeaths || w.suspects.Load() > 0 {
		return true, nil
	} else if time.Since(began) < w.Slice {
		return false, nil
	}
	return w.store.AnyWaiting(ctx, lane)
}

func (w *worker) step(ctx context.Context, j *journal, lane string) error {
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
		if episode, checkpoint = step.Episode, step.Checkpoint; episode < job.Episodes() {
			if waiting, err := w.shouldMakeWay(ctx, j.lease, lane, began); err != nil {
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
