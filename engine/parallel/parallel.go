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

// NewPool returns a pool of the given size; 0 means one thread for each core.
func NewPool(threads int) *Pool {
	if threads <= 0 {
		threads = runtime.GOMAXPROCS(0)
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
	var next atomic.Int64
	return Concurrently(ctx, min(n, p.Size()), func(ctx context.Context, _ int) error {
		for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
			if err := p.run(ctx, i, task); err != nil {
				return err
			}
		}
		return nil
	})
}

func (p *Pool) run(ctx context.Context, i int, task func(slot, i int) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	select {
	case slot := <-p.slots:
		defer func() { p.slots <- slot }()
		return task(slot, i)
	case <-ctx.Done():
		return ctx.Err()
	}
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
