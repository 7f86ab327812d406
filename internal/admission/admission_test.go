package admission

import (
	"context"
	"errors"
	"io"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"

	. "github.com/prequel/prequel/internal/fixture"
)

func TestAFullLineTurnsAwayOnlyItsOwn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var lines Lines
		leave := Must(lines.Enter(t.Context(), "crowd", 1))
		hangUp, cancel := context.WithCancel(t.Context())
		var served atomic.Int32
		for i := range MostWaiting {
			go func() {
				if leave, err := lines.Enter([]context.Context{t.Context(), hangUp}[i%2], "crowd", 1); err == nil {
					served.Add(1)
					leave()
				}
			}()
		}
		synctest.Wait()
		if _, err := lines.Enter(t.Context(), "crowd", 1); !errors.Is(err, ErrBusy) || served.Load() > 0 {
			t.Errorf("%d are served, and one more gets %v", served.Load(), err)
		}
		Must(lines.Enter(t.Context(), "other", 1))()
		cancel()
		synctest.Wait()
		leave()
		synctest.Wait()
		if served.Load() != MostWaiting/2 || len(lines.lines) > 0 {
			t.Errorf("%d are served, and %d lines are left", served.Load(), len(lines.lines))
		}
	})
}

func TestEqualRequestsShareOneAnswerThoughTheFirstHangsUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var spools Spools
		var builds atomic.Int32
		ready := make(chan struct{})
		build := func(ctx context.Context, d *Draft) error {
			builds.Add(1)
			<-ready
			Must(io.WriteString(d, strings.Repeat("a first try, which is longer", 100_000)))
			d.Restart()
			for range 200_000 {
				Must(io.WriteString(d, "the answer"))
			}
			return ctx.Err()
		}
		first, hangUp := context.WithCancel(t.Context())
		var readers sync.WaitGroup
		readers.Go(func() { _, _ = spools.Get(first, "key", build) })
		synctest.Wait()
		for range 5 {
			readers.Go(func() {
				answer := Must(spools.Get(t.Context(), "key", build))
				defer answer.Release()
				if got := string(Must(io.ReadAll(answer))); got != strings.Repeat("the answer", 200_000) {
					t.Errorf("got %d bytes, and not %d: %.40s", len(got), answer.Size, got)
				}
			})
		}
		synctest.Wait()
		hangUp()
		synctest.Wait()
		close(ready)
		readers.Wait()
		Must(spools.Get(t.Context(), "key", build)).Release()
		if builds.Load() != 2 {
			t.Errorf("a crowd and then one more took %d builds", builds.Load())
		}
	})
}

func TestAnAnswerThatNoOneWaitsForStops(t *testing.T) {
	var spools Spools
	ctx, hangUp := context.WithCancel(t.Context())
	stopped := make(chan struct{})
	_, err := spools.Get(ctx, "key", func(ctx context.Context, _ *Draft) error {
		hangUp()
		<-ctx.Done()
		close(stopped)
		return ctx.Err()
	})
	<-stopped
	if !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}

func TestJobsThatDoNotFitTogetherTakeTurns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := NewMemory(110, 10)
		reserve := func(bytes int64) func() { return Must(m.Reserve(t.Context(), bytes, Silently)) }
		first, second := reserve(60), reserve(40)
		var running atomic.Bool
		go func() {
			defer reserve(500)()
			running.Store(true)
		}()
		for _, release := range []func(){first, second} {
			synctest.Wait()
			if running.Load() || !m.IsWanted() {
				t.Error("a large job runs beside another, or does not ask it to make way")
			}
			release()
		}
		synctest.Wait()
		if !running.Load() {
			t.Error("it does not run alone either")
		}
	})
}
