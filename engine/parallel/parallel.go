// Package parallel spreads work over a fixed number of threads.
package parallel

import (
	"context"
	"fmt"
	"runtime"
	"runtime/debug"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// Pool bounds how many tasks run at once, across all of its callers.
type Pool struct{ slots chan int }

// cores is read before anything can change it. It respects a container's limit.
var cores = runtime.GOMAXPROCS(0)

// NewPool returns a pool of the given size; 0 means one thread for each core.
func NewPool(threads int) *Pool {
	if threads <= 0 {
		threads = cores
	}
	p := &Pool{make(chan int, threads)}
	for slot := range threads {
		p.slots <- slot
	}
	return p
}

// Size is the number of slots.
func (p *Pool) Size() int { return cap(p.slots) }

// Each runs task for every i below n, and stops at the first error. No two running tasks
// share a slot, so a slot can index working memory. A task must not call Each.
func (p *Pool) Each(ctx context.Context, n int, task func(slot, i int) error) error {
	return p.InTurns(ctx, n, func(t *Turn, i int) error { return task(t.Slot, i) })
}

// InTurns is Each for tasks that may be long, and so should let others have their slot now and then.
func (p *Pool) InTurns(ctx context.Context, n int, task func(t *Turn, i int) error) error {
	var next atomic.Int64
	return Concurrently(ctx, min(n, p.Size()), func(ctx context.Context, _ int) (err error) {
		t := &Turn{Slot: -1, pool: p}
		defer t.end()
		for i := int(next.Add(1)) - 1; i < n && err == nil; i = int(next.Add(1)) - 1 {
			err = t.Pass(ctx)
			if err == nil {
				err = task(t, i)
			}
		}
		return err
	})
}

// Turn is a task's hold on a slot.
type Turn struct {
	Slot int
	pool *Pool
}

// Pass lets the tasks that wait go first, and may change the slot. After an error the task must return.
func (t *Turn) Pass(ctx context.Context) error {
	t.end()
	if ctx.Err() != nil {
		return ctx.Err()
	}
	select {
	case t.Slot = <-t.pool.slots:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (t *Turn) end() {
	if t.Slot >= 0 {
		t.pool.slots <- t.Slot
	}
	t.Slot = -1
}

// Concurrently runs n tasks at once and returns the first error, which cancels the others.
// A panic becomes an error, so that it ends one job and not the process.
func Concurrently(ctx context.Context, n int, task func(ctx context.Context, i int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	for i := range n {
		group.Go(func() (err error) {
			defer func() {
				if cause := recover(); cause != nil {
					err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
				}
			}()
			return task(ctx, i)
		})
	}
	return group.Wait()
}
