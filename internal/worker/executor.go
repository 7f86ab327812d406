package worker

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/prequel/prequel/engine/kind"
	"github.com/prequel/prequel/engine/parallel"
)

// shareOut is a kind.Executor. It keeps the subtasks that this worker's threads can do at once, and offers the rest to
// idle workers. It never waits for one of those: with nothing else to do it starts on a helper's subtask too, and takes
// whichever outcome comes first. So a helper that is slow, frozen or dead costs nothing.
func (s *slice) shareOut(ctx context.Context, subtasks []kind.Subtask) error {
	threads := subtasks[0].Threads()
	kept := max(1, (s.Threads+threads-1)/threads)
	if kept >= len(subtasks) || s.lastStep < s.WorthSharing || !s.store.IsShared() {
		return kind.Alone(ctx, subtasks)
	}
	hasHelper, err := s.store.AnyHelper(ctx, s.helper.id, s.helper.queue)
	if err != nil {
		return err
	}
	if !hasHelper {
		return kind.Alone(ctx, subtasks)
	}
	offers := &offers{slice: s}
	var offering sync.WaitGroup
	var offerErr error
	offering.Go(func() { offerErr = offers.post(ctx, subtasks[kept:]) })
	err = parallel.Concurrently(ctx, kept, func(ctx context.Context, i int) error {
		err := subtasks[i].Do(ctx)
		offering.Wait()
		if err = errors.Join(err, offerErr); err != nil {
			return err
		}
		return offers.finish(ctx)
	})
	return errors.Join(err, s.journal.lease.WithdrawSubtasks(context.WithoutCancel(ctx)))
}

// offers are the subtasks of one episode that helpers may take.
type offers struct {
	*slice
	mutex sync.Mutex
	// untaken may still be nobody's, and elsewhere have been taken by helpers.
	untaken, elsewhere []offer
}

type offer struct {
	kind.Subtask
	id string
}

func (o *offers) post(ctx context.Context, subtasks []kind.Subtask) error {
	for _, subtask := range subtasks {
		brief, err := subtask.Brief()
		if err != nil {
			return err
		}
		id, err := o.journal.lease.Offer(ctx, o.helper.queue, o.plan.DatasetVersion, brief)
		if err != nil {
			return err
		}
		o.untaken = append(o.untaken, offer{subtask, id})
	}
	return nil
}

// next returns the last offer that is nobody's, since helpers start from the first. After those it returns the ones
// that helpers have taken, the oldest first. It returns nil at the end.
func (o *offers) next(ctx context.Context) (next *offer, isOwn bool, err error) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	for len(o.untaken) > 0 {
		last := o.untaken[len(o.untaken)-1]
		o.untaken = o.untaken[:len(o.untaken)-1]
		isOwn, err = o.store.TakeSubtask(ctx, last.id)
		if isOwn || err != nil {
			return &last, true, err
		}
		o.elsewhere = slices.Insert(o.elsewhere, 0, last)
	}
	if len(o.elsewhere) > 0 {
		next = &o.elsewhere[0]
		o.elsewhere = o.elsewhere[1:]
	}
	return next, false, nil
}

// finish works through the offers. Several calls may run at once.
func (o *offers) finish(ctx context.Context) error {
	for {
		next, isOwn, err := o.next(ctx)
		if next == nil || err != nil {
			return err
		}
		if isOwn {
			err = next.Do(ctx)
		} else {
			err = o.race(ctx, *next)
		}
		if err != nil {
			return err
		}
	}
}

// race does a subtask that a helper has taken, until that one's outcome arrives.
func (o *offers) race(ctx context.Context, subtask offer) error {
	const pause = 20 * time.Millisecond
	doing, stop := context.WithCancel(ctx)
	defer stop()
	var ownErr error
	done := make(chan struct{})
	go func() {
		defer close(done)
		// That turns a panic into an error.
		ownErr = parallel.Concurrently(doing, 1, func(ctx context.Context, _ int) error { return subtask.Do(ctx) })
	}()
	for {
		outcome, _ := o.store.SubtaskOutcome(ctx, subtask.id) // After any error the subtask is still done here.
		if outcome != nil {
			stop()
			<-done
			return subtask.Accept(outcome)
		}
		select {
		case <-done:
			return ownErr
		case <-time.After(pause):
		}
	}
}
