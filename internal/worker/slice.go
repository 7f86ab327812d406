package worker

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/prequel/prequel/engine"
	"github.com/prequel/prequel/engine/kind"
	"github.com/prequel/prequel/engine/note"
	"github.com/prequel/prequel/engine/parallel"
	"github.com/prequel/prequel/internal/catalog"
	"github.com/prequel/prequel/store"
)

var errMakeWay = errors.New("another job is waiting")

// A job runs alone after a few crashes, and fails after many. Each may have been someone else's doing.
const (
	suspectCrashes = 2
	mostCrashes    = 6
	wholeRoom      = 1 << 20
)

// runSlice steps a job, and returns nil once it has succeeded.
func (w *worker) runSlice(ctx context.Context, lease *store.Lease, lane string) error {
	if lease.Crashes >= mostCrashes {
		return fmt.Errorf("its worker died %d times running without getting any further, perhaps for lack of "+
			"memory; resume the job to try again, or clone it with fewer particles", lease.Crashes)
	}
	j, finished := &journal{lease: lease}, make(chan struct{})
	return parallel.Concurrently(ctx, 2, func(ctx context.Context, task int) error {
		if task == 0 {
			return j.keepFlushing(ctx, w.heartbeat(), finished)
		}
		defer close(finished)
		leave, err := w.enter(ctx, lease.Crashes >= suspectCrashes)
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

// step takes a job as far as its slice goes, once there is memory for it.
func (w *worker) step(ctx context.Context, j *journal, lane string) error {
	stored := j.lease.Job
	job, err := w.catalog.Open(ctx, stored, stored.WantedVersion())
	if err != nil {
		return err
	}
	estimate, err := job.Estimate(ctx)
	if err != nil {
		return err
	}
	release, err := w.reserveMemory(ctx, j.lease, estimate, lane)
	if err != nil {
		return err
	}
	defer release()

	s := slice{worker: w, journal: j, lane: lane, began: time.Now(), job: job}
	s.lastStep = time.Duration(estimate.CoreSeconds / float64(max(job.Episodes()*w.Threads, 1)) * float64(time.Second))
	s.plan = catalog.PlanOf(job, stored.WantedVersion())
	episode, checkpoint, err := j.lease.NewestCheckpoint(ctx, job.InputHash)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(stored.Notes, func(n note.Note) bool { return n.Code == refitted.Code }) {
		s.plan.Notes = append(s.plan.Notes, refitted)
	}
	err = s.run(ctx, episode, checkpoint)
	if errors.Is(err, kind.ErrOtherForecaster) {
		s.plan.Notes = append(job.Notes(), refitted)
		err = s.run(ctx, 0, nil)
	}
	return err
}

var refitted = note.New("refitted", "An upgrade changed this job's forecaster, so it has learned again from the "+
	"first episode. The forecasts that it had issued are kept as they were.")

// slice is one turn of a job.
type slice struct {
	*worker
	journal *journal
	lane    string
	began   time.Time
	job     *engine.Job
	plan    store.Plan
	// lastStep is how long the last episode took or, before the first, an estimate.
	lastStep time.Duration
}

// run goes on from the checkpoint after an episode.
func (s *slice) run(ctx context.Context, episode int, checkpoint []byte) error {
	for first := true; episode < s.job.Episodes(); first = false {
		if !first {
			if err := s.makeWayIfDue(ctx); err != nil {
				return err
			}
		}
		start := time.Now()
		step, err := s.takeStep(ctx, checkpoint)
		if err != nil {
			return err
		}
		s.lastStep = time.Since(start)
		if err := s.journal.save(ctx, s.plan, step, s.lastStep); err != nil {
			return err
		}
		episode = step.Episode
		checkpoint = step.Checkpoint
	}
	issue, err := s.job.Issue(ctx, checkpoint)
	if err != nil {
		return err
	}
	findings, err := s.job.Findings(checkpoint)
	if err != nil {
		return err
	}
	s.plan.Notes = append(s.plan.Notes, findings...)
	return s.journal.lease.Succeed(ctx, s.plan, issue)
}

func (s *slice) takeStep(ctx context.Context, checkpoint []byte) (kind.Step, error) {
	if work, isDivisible := s.job.Work.(kind.Divisible); isDivisible {
		return work.StepWith(ctx, checkpoint, s.journal.add, s.shareOut)
	}
	return s.job.Step(ctx, checkpoint, s.journal.add)
}

// makeWayIfDue is asked between episodes. A suspect that has finished one is cleared by making way.
func (s *slice) makeWayIfDue(ctx context.Context) error {
	if s.journal.lease.Crashes >= suspectCrashes || s.suspects.Load() > 0 {
		return errMakeWay
	}
	if time.Since(s.began) < s.Slice {
		return nil
	}
	waiting, err := s.store.AnyWaiting(ctx, s.lane)
	if err == nil && (waiting || s.catalog.Memory().IsWanted()) {
		return errMakeWay
	}
	return err
}
