// Package worker takes jobs from the queue, steps the engine, and saves what each step returns. It also does the
// tasks (overviews, fetches and alerts) and, while it has no job, tempers islands for other workers.
package worker

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/riverqueue/river"
	"golang.org/x/sync/semaphore"

	"github.com/prequel/prequel/internal/alert"
	"github.com/prequel/prequel/internal/catalog"
	"github.com/prequel/prequel/internal/source"
	"github.com/prequel/prequel/store"
)

// Config sets how jobs take turns.
type Config struct {
	// LongJobs and ShortJobs are how many run at once. They share the catalog's threads, so more only spreads them
	// thinner.
	LongJobs, ShortJobs int
	// Slice is how long a job runs before it makes way, at the end of an episode, for one that waits in its lane.
	Slice time.Duration
	// LeaseTerm is how long a silent worker keeps its job. A shorter one recovers sooner from a
	// crash, but takes a stalled worker for dead and repeats its episode.
	LeaseTerm time.Duration
	// Threads counts the threads of the catalog's pool.
	Threads int
	// WorthSharing is how long an episode must take for its islands to be offered to idle workers. In a shorter one
	// the trips through the database cost more than they save.
	WorthSharing time.Duration
}

// DefaultConfig suits a machine with that many threads.
func DefaultConfig(threads int) Config {
	return Config{
		LongJobs: max(2, threads/4), ShortJobs: max(1, threads/4), Slice: 2 * time.Second, LeaseTerm: 10 * time.Second,
		Threads: threads, WorthSharing: time.Second,
	}
}

// heartbeat is the time between renewals of a lease, and so how soon a cancelled job stops.
func (c Config) heartbeat() time.Duration { return c.LeaseTerm / 10 }

type worker struct {
	river.WorkerDefaults[store.Ticket]
	Config
	store   *store.Store
	catalog *catalog.Catalog
	log     *slog.Logger

	// A job that is suspected of killing workers takes all the room, so that it drags no other down.
	room     *semaphore.Weighted
	suspects atomic.Int32 // that wait for it
	running  atomic.Int32 // jobs
	helper   *helper
}

// Services are what a worker works with.
type Services struct {
	Store   *store.Store
	Catalog *catalog.Catalog
	Sources source.Sources
	Alerts  alert.Alerts
	Log     *slog.Logger
}

// Run works until ctx ends, and then leaves its jobs and tasks ready to go on.
func Run(ctx context.Context, s Services, config Config) error {
	w := &worker{
		Config: config, store: s.Store, catalog: s.Catalog, log: s.Log,
		room: semaphore.NewWeighted(wholeRoom),
	}
	w.helper = newHelper(s, config)
	queues := &river.Config{
		Workers: river.NewWorkers(),
		Queues: map[string]river.QueueConfig{
			store.LongLane: {MaxWorkers: config.LongJobs}, store.ShortLane: {MaxWorkers: config.ShortJobs},
		},
		JobTimeout:    -1, // Leases find dead workers instead.
		FetchCooldown: 10 * time.Millisecond, FetchPollInterval: 250 * time.Millisecond,
		Logger: slog.New(warnings{s.Log.Handler()}),
	}
	river.AddWorker(queues.Workers, w)
	river.AddWorker(queues.Workers, w.helper)
	tasks := newTaskWorker(s, config)
	tasks.addTo(ctx, queues)
	queue, err := s.Store.NewQueueClient(queues)
	if err != nil {
		return err
	}
	if err := queue.Start(context.WithoutCancel(ctx)); err != nil {
		return err
	}
	var standingBy sync.WaitGroup
	if s.Store.IsShared() {
		standingBy.Go(func() { w.helper.standBy(ctx, queue, &w.running) })
	}
	w.rescue(ctx)
	standingBy.Wait()
	patience, cancel := context.WithTimeout(context.WithoutCancel(ctx), 3*time.Second)
	defer cancel()
	if queue.StopAndCancel(patience) != nil {
		s.Log.Warn("some work has not stopped yet; a message is finished, and a job goes on when its lease ends")
	}
	tasks.awaitSends()
	return nil
}

// rescue requeues the jobs that are found abandoned twice running, until ctx ends.
func (w *worker) rescue(ctx context.Context) {
	var before []store.Claim
	for tick := time.Tick(w.heartbeat()); ; {
		claims, err := w.store.Abandoned(ctx)
		for _, claim := range claims {
			var requeued bool
			if err == nil && slices.Contains(before, claim) {
				requeued, err = w.store.Requeue(ctx, claim)
			}
			if requeued {
				w.log.Warn("a job has lost its worker, and is queued again", "job", claim.Job)
			}
		}
		before = claims
		if err != nil && ctx.Err() == nil {
			w.log.Error("looking for abandoned jobs", "error", err)
		}
		select {
		case <-tick:
		case <-ctx.Done():
			return
		}
	}
}

// warnings drops River's routine messages.
type warnings struct{ slog.Handler }

func (warnings) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelWarn }

// Work runs one slice of a job. Whatever happens, the ticket is spent: a job that is to go on gets a
// new one, from its lease or else from rescue.
func (w *worker) Work(ctx context.Context, ticket *river.Job[store.Ticket]) error {
	w.running.Add(1)
	defer w.running.Add(-1)
	log := w.log.With("job", ticket.Args.Job)
	lease, err := w.store.Lease(ctx, ticket.Args.Job, ticket.ID, w.LeaseTerm)
	if err == nil {
		log.Debug("working on a job", "episode", lease.Job.Progress.Episode, "lane", ticket.Queue)
		err = settle(ctx, lease, w.runSlice(ctx, lease, ticket.Queue), log)
	}
	if errors.Is(err, store.ErrLeaseLost) {
		log.Info("a job was cancelled, deleted or given to another worker")
	} else if err != nil && ctx.Err() == nil {
		log.Warn("a job will go on when the database can be written", "error", err)
	}
	return nil
}

// settle records how a slice ended.
func settle(ctx context.Context, lease *store.Lease, ending error, log *slog.Logger) error {
	switch {
	case ending == nil:
		log.Info("a job succeeded")
		return nil
	case errors.Is(ending, store.ErrLeaseLost), store.IsOutage(ending) && ctx.Err() == nil:
		return ending
	case ctx.Err() != nil, errors.Is(ending, errMakeWay), errors.Is(ending, store.ErrBehind):
		return lease.Release(context.WithoutCancel(ctx))
	}
	log.Error("a job failed", "error", ending)
	reason, _, _ := strings.Cut(ending.Error(), "\n")
	if errors.Is(ending, store.ErrDiskFull) {
		reason = "the database's disk is full, or cannot be written; free some space and resume the job"
	} else if strings.Contains(reason, "panic: ") {
		reason = fmt.Sprintf("a bug in Prequel stopped the job (%s); the worker's log has the details", reason)
	}
	return lease.Fail(ctx, reason)
}
