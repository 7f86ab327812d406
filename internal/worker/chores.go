package worker

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"time"

	"github.com/riverqueue/river"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/store"
)

// choreKind says how one kind of chore is done.
type choreKind struct {
	// do returns the pause until the chore is due again, or 0 if it is not.
	do func(context.Context, *store.Chore) (time.Duration, error)
	// atOnce is larger for those that mostly wait for other machines.
	atOnce int
}

// choreWorker does the rounds of all kinds.
type choreWorker struct {
	river.WorkerDefaults[store.Round]
	Services
	Config
	kinds map[store.ChoreKind]choreKind
	// sending is held for reading by each round of messages.
	sending sync.RWMutex
}

func newChoreWorker(s Services, config Config) *choreWorker {
	prepareOverview := func(ctx context.Context, chore *store.Chore) (time.Duration, error) {
		return 0, s.Catalog.PrepareOverview(ctx, chore.Subject)
	}
	return &choreWorker{Services: s, Config: config, kinds: map[store.ChoreKind]choreKind{
		store.OverviewChore: {prepareOverview, config.LongJobs},
		store.JudgeChore:    {s.Alerts.Judge, config.LongJobs},
		store.FetchChore:    {s.Sources.Fetch, 8},
		store.SendChore:     {s.Alerts.Send, 8},
	}}
}

// addTo gives each kind a queue, and a periodic job that starts a round when a chore's time has come. Only River's
// leader runs those.
func (w *choreWorker) addTo(ctx context.Context, config *river.Config) {
	river.AddWorker(config.Workers, w)
	for name, kind := range w.kinds {
		roundIfDue := func() (river.JobArgs, *river.InsertOpts) {
			if isDue, _ := w.Store.AnyChoreDue(ctx, name); !isDue { // After an error, the next look may do better.
				return nil, nil
			}
			return store.Round{Chores: name}, nil
		}
		config.Queues[string(name)] = river.QueueConfig{MaxWorkers: kind.atOnce, FetchPollInterval: time.Second / 2}
		config.PeriodicJobs = append(config.PeriodicJobs,
			river.NewPeriodicJob(river.PeriodicInterval(time.Second), roundIfDue, nil))
	}
}

// Work does chores until none of the round's kind is due.
func (w *choreWorker) Work(ctx context.Context, round *river.Job[store.Round]) error {
	if round.Args.Chores == store.SendChore {
		w.sending.RLock()
		defer w.sending.RUnlock()
	}
	for ctx.Err() == nil {
		chore, err := w.Store.ClaimChore(ctx, round.Args.Chores, w.LeaseTerm)
		if err == nil && chore != nil {
			err = w.finish(ctx, chore)
		}
		if err != nil && !errors.Is(err, store.ErrLeaseLost) && ctx.Err() == nil {
			w.Log.Warn("a chore will go on when the database can be written", "error", err)
		}
		if err != nil || chore == nil {
			break
		}
	}
	return nil
}

// awaitSends is for a worker that is stopping. A message that was cut off might have arrived, and would be sent twice.
func (w *choreWorker) awaitSends() {
	w.sending.Lock()
	defer w.sending.Unlock()
}

// finish does a chore, and says when it is next due.
func (w *choreWorker) finish(ctx context.Context, chore *store.Chore) error {
	const mostDeaths, afterDeaths, afterError = 6, 10 * time.Minute, 15 * time.Second
	log := w.Log.With("chore", chore.Kind, "subject", chore.Subject)
	if chore.Deaths > mostDeaths {
		log.Error("workers keep dying during a chore, so it is put off")
		return chore.Finish(ctx, afterDeaths)
	}
	pause, err := w.doClaimed(ctx, chore)
	switch {
	case ctx.Err() != nil: // The worker is stopping, and another is to take it up.
		pause = time.Millisecond
	case errors.Is(err, store.ErrLeaseLost):
		return err
	case fault.KindOf(err) == fault.NotFound: // Its subject has been deleted.
		pause = 0
	case err != nil:
		log.Error("a chore failed, and will be tried again", "error", err)
		pause = afterError
	}
	return chore.Finish(context.WithoutCancel(ctx), pause)
}

// doClaimed renews the claim meanwhile, and stops the work if another worker has taken it.
func (w *choreWorker) doClaimed(ctx context.Context, chore *store.Chore) (pause time.Duration, err error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	done := make(chan struct{})
	var renewing sync.WaitGroup
	defer renewing.Wait()
	defer close(done)
	renewing.Go(func() {
		for tick := time.Tick(w.heartbeat()); ; {
			select {
			case <-done:
				return
			case <-tick:
				if errors.Is(chore.Renew(context.WithoutCancel(ctx)), store.ErrLeaseLost) {
					stop()
				}
			}
		}
	})
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	return w.kinds[chore.Kind].do(ctx, chore)
}
