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

// taskKind says how one kind of task is done.
type taskKind struct {
	// do returns the pause until the task is due again, or 0 if it is not.
	do func(context.Context, *store.BackgroundTask) (time.Duration, error)
	// atOnce is larger for those that mostly wait for other machines.
	atOnce int
}

// taskWorker does the rounds of all kinds.
type taskWorker struct {
	river.WorkerDefaults[store.Round]
	Services
	Config
	kinds map[store.TaskKind]taskKind
	// sending is held for reading by each round of messages.
	sending sync.RWMutex
}

func newTaskWorker(s Services, config Config) *taskWorker {
	prepareOverview := func(ctx context.Context, task *store.BackgroundTask) (time.Duration, error) {
		return 0, s.Catalog.PrepareOverview(ctx, task.Subject)
	}
	return &taskWorker{Services: s, Config: config, kinds: map[store.TaskKind]taskKind{
		store.OverviewTask: {prepareOverview, config.LongJobs},
		store.JudgeTask:    {s.Alerts.Judge, config.LongJobs},
		store.FetchTask:    {s.Sources.Fetch, 16},
		store.SendTask:     {s.Alerts.Send, 32},
	}}
}

// addTo gives each kind a queue, and a periodic job that starts a round when a task's time has come. Only River's
// leader runs periodic jobs.
func (w *taskWorker) addTo(ctx context.Context, config *river.Config) {
	river.AddWorker(config.Workers, w)
	for name, kind := range w.kinds {
		roundIfDue := func() (river.JobArgs, *river.InsertOpts) {
			if isDue, _ := w.Store.AnyTaskDue(ctx, name); !isDue { // After an error, the next look may do better.
				return nil, nil
			}
			return store.Round{Tasks: name}, nil
		}
		config.Queues[string(name)] = river.QueueConfig{MaxWorkers: kind.atOnce, FetchPollInterval: time.Second / 2}
		config.PeriodicJobs = append(config.PeriodicJobs,
			river.NewPeriodicJob(river.PeriodicInterval(time.Second), roundIfDue, nil))
	}
}

// Work does tasks until none of the round's kind is due.
func (w *taskWorker) Work(ctx context.Context, round *river.Job[store.Round]) error {
	if round.Args.Tasks == store.SendTask {
		w.sending.RLock()
		defer w.sending.RUnlock()
	}
	for ctx.Err() == nil {
		task, err := w.Store.ClaimTask(ctx, round.Args.Tasks, w.LeaseTerm)
		if err == nil && task != nil {
			err = w.finish(ctx, task)
		}
		if err != nil && !errors.Is(err, store.ErrLeaseLost) && ctx.Err() == nil {
			w.Log.Warn("a task will go on when the database can be written", "error", err)
		}
		if err != nil || task == nil {
			break
		}
	}
	return nil
}

// awaitSends is for a worker that is stopping. A message that was cut off might have arrived, and would be sent twice.
func (w *taskWorker) awaitSends() {
	w.sending.Lock()
	defer w.sending.Unlock()
}

// finish does a task, and says when it is next due.
func (w *taskWorker) finish(ctx context.Context, task *store.BackgroundTask) error {
	const mostCrashes, afterCrashes, afterError = 6, 10 * time.Minute, 15 * time.Second
	log := w.Log.With("task", task.Kind, "subject", task.Subject)
	if task.Crashes > mostCrashes {
		log.Error("workers keep dying during a task, so it is put off")
		return task.Finish(ctx, afterCrashes)
	}
	pause, err := w.doClaimed(ctx, task)
	switch {
	case ctx.Err() != nil, errors.Is(err, store.ErrHostBusy): // It is taken up again as soon as it can be.
		pause = time.Millisecond
	case errors.Is(err, store.ErrLeaseLost):
		return err
	case fault.KindOf(err) == fault.NotFound: // Its subject has been deleted.
		pause = 0
	case err != nil:
		log.Error("a task failed, and will be tried again", "error", err)
		pause = afterError
	}
	return task.Finish(context.WithoutCancel(ctx), pause)
}

// doClaimed renews the claim meanwhile, and stops the work if another worker has taken it.
func (w *taskWorker) doClaimed(ctx context.Context, task *store.BackgroundTask) (pause time.Duration, err error) {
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
				if errors.Is(task.Renew(context.WithoutCancel(ctx)), store.ErrLeaseLost) {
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
	return w.kinds[task.Kind].do(ctx, task)
}
