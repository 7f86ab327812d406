package store

import (
	"errors"
	"sync"
	"testing"
	"time"

	. "github.com/prequel/prequel/internal/fixture"
)

func atOnce(tasks ...func()) {
	var all sync.WaitGroup
	for _, task := range tasks {
		all.Go(task)
	}
	all.Wait()
}

func TestAnAppendIsNotMissedByAJobThatIsJustEnding(t *testing.T) {
	t.Parallel()
	s, ctx := open(t), t.Context()
	for range 40 {
		n := newJob(t, s)
		n.Follow = true
		job := Must(s.AddJob(ctx, n))
		lease := leaseOf(t, s, job.ID, time.Hour)
		atOnce(
			func() {
				Must(s.AddVersion(ctx, job.Dataset, NewVersion{Number: 2, Parent: 1}))
			},
			func() {
				if err := lease.Succeed(ctx, plan, nil); !errors.Is(err, ErrBehind) {
					Check(err)
				}
			},
		)
		job = Must(s.Job(ctx, job.ID))
		if !job.State.Active() {
			t.Fatalf("%+v", job)
		}
	}
}

func TestRequestsAtOnceMakeOneJobAndNumberItsEvents(t *testing.T) {
	t.Parallel()
	s, ctx := open(t), t.Context()
	n := newJob(t, s)
	n.Request = Request{"key", "hash"}
	toggle := func() {
		job := Must(s.AddJob(ctx, n))
		for range 10 {
			Must(s.Cancel(ctx, job.ID))
			Must(s.Resume(ctx, job.ID))
			Check(s.AddIssue(ctx, job.ID, 1, []byte("forecast")))
		}
	}
	atOnce(toggle, toggle, toggle, toggle)
	jobs := Must(s.Jobs(ctx, "", Page{Limit: 10}))
	last, events := Must(s.LastEvent(ctx, jobs[0].ID)), Must(s.Events(ctx, jobs[0].ID, 0, 1000))
	if len(jobs) != 1 || int(last) != len(events) || last%2 == 0 {
		t.Errorf("%d jobs, and %d events of which the last is number %d", len(jobs), len(events), last)
	}
}

func TestProcessesThatStartTogetherShareOneSchemaAndToken(t *testing.T) {
	t.Parallel()
	address, tokens := Postgres(t), make(chan string, 3)
	start := func() { tokens <- Must(openAt(t, address).Token(t.Context())) }
	atOnce(start, start, start)
	if first, second, third := <-tokens, <-tokens, <-tokens; first != second || first != third {
		t.Error("the tokens differ")
	}
}

func TestADroppedConnectionIsAnOutage(t *testing.T) {
	t.Parallel()
	s := openAt(t, Postgres(t))
	err := s.write(t.Context(), func(tx session) error {
		_, err := tx.exec(`SELECT pg_terminate_backend(pg_backend_pid())`)
		return err
	})
	if !IsOutage(err) {
		t.Errorf("%#v", err)
	}
}
