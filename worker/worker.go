// Package worker takes jobs from the queue, steps the engine, and saves what each step returns.
package worker

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/riverqueue/river"

	"github.com/prequel/prequel/catalog"
	"github.com/prequel/prequel/store"
)

// Config sets how jobs take turns.
type Config struct {
	// Jobs is how many run at once. They share the catalog's threads, so more only spreads them thinner.
	Jobs int
	// Slice is how long a job runs before it makes way, at the end of an episode, for one that waits.
	Slice time.Duration
	// LeaseTerm is how long a silent worker keeps its job. A shorter one recovers sooner from a
	// crash, but takes a stalled worker for dead and repeats its episode.
	LeaseTerm time.Duration
}

// DefaultConfig suits a machine with that many threads.
func DefaultConfig(threads int) Config {
	return Config{Jobs: max(2, threads/4), Slice: 2 * time.Second, LeaseTerm: 6 * time.Second}
}

type worker struct {
	river.WorkerDefaults[store.Ticket]
	Config
	store   *store.Store
	catalog *catalog.Catalog
	log     *slog.Logger
}

// Run works until ctx ends, and then leaves its jobs ready to go on.
func Run(ctx context.Context, s *store.Store, c *catalog.Catalog, config Config, log *slog.Logger) error {
	workers := river.NewWorkers()
	river.AddWorker(workers, &worker{Config: config, store: s, catalog: c, log: log})
	queue, err := s.NewQueueClient(&river.Config{
		Workers: workers, Queues: map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: config.Jobs}},
		JobTimeout:    -1, // Leases find dead workers instead.
		FetchCooldown: 10 * time.Millisecond, FetchPollInterval: 250 * time.Millisecond,
		Logger: slog.New(warnings{log.Handler()}),
	})
	if err != nil {
		return err
	}
	if err := queue.Start(context.WithoutCancel(ctx)); err != nil {
		return err
	}
	for tick := time.Tick(config.LeaseTerm / 6); ; {
		if err := s.RequeueAbandoned(ctx); err != nil && ctx.Err() == nil {
			log.Error("looking for abandoned jobs", "error", err)
		}
		select {
		case <-tick:
		case <-ctx.Done():
			return queue.StopAndCancel(context.WithoutCancel(ctx))
		}
	}
}

// warnings drops River's routine messages.
type warnings struct{ slog.Handler }

func (warnings) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelWarn }

// Work runs one slice of a job.
func (w *worker) Work(ctx context.Context, ticket *river.Job[store.Ticket]) error {
	lease, err := w.store.Lease(ctx, ticket.Args.Job, ticket.ID, w.LeaseTerm)
	if err == nil {
		err = w.settle(ctx, lease, w.runSlice(ctx, lease))
	}
	if errors.Is(err, store.ErrLeaseLost) {
		return nil
	}
	return err
}

// settle records how a slice ended.
func (w *worker) settle(ctx context.Context, lease *store.Lease, ending error) error {
	stopping := ctx.Err() != nil
	ctx = context.WithoutCancel(ctx)
	switch {
	case ending == nil || errors.Is(ending, store.ErrLeaseLost):
		return ending
	case stopping || errors.Is(ending, errMakeWay) || errors.Is(ending, store.ErrBehind):
		if err := lease.Release(ctx); err != nil {
			return err
		}
		return river.JobSnooze(0)
	default:
		w.log.Error("a job failed", "job", lease.Job.ID, "error", ending)
		return lease.Fail(ctx, ending)
	}
}
