package store

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/ingest"
	"github.com/prequel/prequel/engine/note"
	. "github.com/prequel/prequel/internal/fixture"
)

func open(t *testing.T) *Store { return openAt(t, Database(t)) }

func openAt(t *testing.T, address string) *Store {
	s := Must(Open(t.Context(), address))
	t.Cleanup(func() { Check(s.Close()) })
	return s
}

var plan = Plan{DatasetVersion: 1, Episodes: 20, Notes: note.Notes{}}

func newJob(t *testing.T, s *Store) NewJob {
	d := Must(s.AddDataset(t.Context(), "data", ingest.Upload{File: []byte("file")}, Reading{}))
	return NewJob{Dataset: d.ID, Plan: plan, Settings: map[string]int{}}
}

func ticketOf(t *testing.T, s *Store, job string) int64 {
	return Must(single[int64](s.read(t.Context()).row(`SELECT ticket FROM jobs WHERE id = $1`, job)))
}

func leaseOf(t *testing.T, s *Store, job string, term time.Duration) *Lease {
	return Must(s.Lease(t.Context(), job, ticketOf(t, s, job), term))
}

func stepOf(episode int, hash string) Step {
	content := fmt.Appendf(nil, "%s%d", hash, episode)
	return Step{
		Plan: plan, Episode: episode, InputHash: hash, Checkpoint: content, Results: map[string][]byte{"part": content},
		Events: []Event{{"episode", string(content), map[string]int{"episode": episode}}},
	}
}

func TestReopeningKeepsTheTokenInAPrivateFile(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "odd name?#%.db")
	var tokens []string
	for range 2 {
		s := Must(Open(t.Context(), path))
		tokens = append(tokens, Must(s.Token(t.Context())))
		Check(s.Close())
	}
	info := Must(os.Stat(path))
	if tokens[0] != tokens[1] || len(tokens[0]) < 20 || info.Mode().Perm()&0o077 != 0 || info.Size() == 0 {
		t.Errorf("tokens %q in a file of mode %v and %d bytes", tokens, info.Mode(), info.Size())
	}
}

func TestAForgottenTokenDoesNotComeBack(t *testing.T) {
	t.Parallel()
	s := open(t)
	old := Must(s.Token(t.Context()))
	Check(s.ForgetToken(t.Context()))
	if Must(s.Token(t.Context())) == old {
		t.Error("the token is the same")
	}
}

func TestADatabaseFromANewerVersionIsRefused(t *testing.T) {
	t.Parallel()
	path := Database(t)
	s := Must(Open(t.Context(), path))
	Must(s.writer.ExecContext(t.Context(), `INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, true)`))
	Check(s.Close())
	if _, err := Open(t.Context(), path); err == nil || !strings.Contains(err.Error(), "newer") {
		t.Errorf("got %v", err)
	}
}

func TestOnlyTheNewestLeaseWrites(t *testing.T) {
	t.Parallel()
	s, ctx := open(t), t.Context()
	job := Must(s.AddJob(ctx, newJob(t, s)))
	frozen, current := leaseOf(t, s, job.ID, time.Hour), leaseOf(t, s, job.ID, time.Hour)
	if err := frozen.SaveStep(ctx, stepOf(1, "a")); !errors.Is(err, ErrLeaseLost) {
		t.Errorf("the older lease saved a step: %v", err)
	}
	Check(current.SaveStep(ctx, stepOf(1, "a")))
	old := ticketOf(t, s, job.ID)
	Must(s.Cancel(ctx, job.ID))
	if err := current.Succeed(ctx, plan, nil); !errors.Is(err, ErrLeaseLost) {
		t.Errorf("a cancelled job succeeded: %v", err)
	}
	job = Must(s.Resume(ctx, job.ID))
	if job.State != Queued || job.Progress.Episode != 1 {
		t.Errorf("resumed as %+v", job)
	}
	if _, err := s.Lease(ctx, job.ID, old, time.Hour); !errors.Is(err, ErrLeaseLost) {
		t.Errorf("an old ticket took the job: %v", err)
	}
}

func TestOnlyAJobWhoseLeaseRanOutIsRequeued(t *testing.T) {
	t.Parallel()
	s, ctx := open(t), t.Context()
	for _, c := range []struct {
		term     time.Duration // 0 for a job that no worker has taken
		requeued bool
	}{{0, false}, {time.Hour, false}, {-time.Second, true}} {
		job := Must(s.AddJob(ctx, newJob(t, s)))
		ticket := ticketOf(t, s, job.ID)
		var lease *Lease
		if c.term != 0 {
			Must(s.writer.ExecContext(ctx, `UPDATE river_job SET state = 'running' WHERE id = $1`, ticket))
			lease = leaseOf(t, s, job.ID, c.term)
		}
		for _, claim := range Must(s.Abandoned(ctx)) {
			if !Must(s.Requeue(ctx, claim)) || Must(s.Requeue(ctx, claim)) ||
				!errors.Is(lease.AddEvents(ctx), ErrLeaseLost) {
				t.Error("a claim must be good once, and shut the old worker out")
			}
		}
		if requeued := ticketOf(t, s, job.ID) != ticket; requeued != c.requeued {
			t.Errorf("term %v: requeued is %t", c.term, requeued)
		}
	}
}

func TestCheckpointsThinOutAndARedoneEpisodeReplacesWhatFollowed(t *testing.T) {
	t.Parallel()
	s, ctx := open(t), t.Context()
	job := Must(s.AddJob(ctx, newJob(t, s)))
	lease := leaseOf(t, s, job.ID, time.Hour)
	for episode := 1; episode <= 13; episode++ {
		Check(lease.SaveStep(ctx, stepOf(episode, "a")))
	}
	kept := Must(list(s.read(ctx), single[int], `SELECT episode FROM checkpoints ORDER BY episode`))
	if !slices.Equal(kept, []int{1, 2, 4, 8, 11, 12, 13}) {
		t.Errorf("kept %v", kept)
	}
	episode, content, err := lease.NewestCheckpoint(ctx, func(episode int) string {
		return map[bool]string{true: "a", false: "b"}[episode < 4]
	})
	if episode != 2 || string(content) != "a2" || err != nil {
		t.Errorf("goes on from %d, %q, %v", episode, content, err)
	}

	Check(s.ReadArchive(ctx, job.ID, func(before Archive) error {
		Check(lease.SaveStep(ctx, stepOf(3, "a")))
		Check(lease.SaveStep(ctx, stepOf(4, "b")))
		if checkpoint := Must(before.Checkpoint(before.Episode())); string(checkpoint) != "a13" {
			t.Errorf("an open archive changed to %q", checkpoint)
		}
		return nil
	}))
	var results string
	Check(s.ReadArchive(ctx, job.ID, func(a Archive) error {
		return a.Results("part", 1, 99, func(content []byte) error { results += string(content); return nil })
	}))
	if results != "a1a2a3b4" {
		t.Errorf("results %q", results)
	}

	events := Must(s.Events(ctx, job.ID, 1, 100))
	if len(events) != 1+13+1 { // Running, then each episode; the repeat of episode 3 adds none.
		t.Errorf("%d events", len(events))
	}
	for i, body := range events {
		var event struct{ Seq int }
		Check(json.Unmarshal(body, &event))
		if event.Seq != i+2 {
			t.Errorf("event %d is %s", i+2, body)
		}
	}
}

func TestAnIdempotencyKeyMakesOneJob(t *testing.T) {
	t.Parallel()
	s, ctx := open(t), t.Context()
	n := newJob(t, s)
	if first, again := Must(s.AddJob(ctx, n)), Must(s.AddJob(ctx, n)); first.ID == again.ID {
		t.Error("two requests without a key made one job")
	}
	n.Request = Request{"key", "hash"}
	if first, again := Must(s.AddJob(ctx, n)), Must(s.AddJob(ctx, n)); first.ID != again.ID {
		t.Error("one key made two jobs")
	}
	n.Hash = "other"
	if _, err := s.AddJob(ctx, n); fault.KindOf(err) != fault.Conflict {
		t.Errorf("the key with other settings gave %v", err)
	}
}

func TestADatasetOutlivesItsJobs(t *testing.T) {
	t.Parallel()
	s, ctx := open(t), t.Context()
	job := Must(s.AddJob(ctx, newJob(t, s)))
	Check(leaseOf(t, s, job.ID, time.Hour).SaveStep(ctx, stepOf(1, "a")))
	err := s.DeleteDataset(ctx, job.Dataset)
	if fault.KindOf(err) != fault.Conflict || !strings.Contains(err.Error(), job.Name) {
		t.Errorf("deleting a dataset in use gave %v", err)
	}
	Check(s.DeleteJob(ctx, job.ID))
	Check(s.DeleteDataset(ctx, job.Dataset))
	for _, table := range []string{"uploads", "events", "checkpoints", "results"} {
		if n := Must(single[int](s.read(ctx).row(`SELECT count(*) FROM ` + table))); n > 0 {
			t.Errorf("%d rows are left in %s", n, table)
		}
	}
}

func TestCrashesCountOnlyWhileTheJobGetsNoFurther(t *testing.T) {
	t.Parallel()
	s, ctx := open(t), t.Context()
	job := Must(s.AddJob(ctx, newJob(t, s)))
	stage := Event{"stage", "first", map[string]int{"stage": 1}}
	for _, want := range []int{0, 1, 2, 3} {
		lease := leaseOf(t, s, job.ID, time.Hour)
		Check(errors.Join(lease.Begin(ctx), lease.AddEvents(ctx, stage)))
		if lease.Crashes != want {
			t.Errorf("%d crashes, want %d", lease.Crashes, want)
		}
	}
	Check(leaseOf(t, s, job.ID, time.Hour).SaveStep(ctx, stepOf(1, "a")))
	further := leaseOf(t, s, job.ID, time.Hour)
	Check(further.Release(ctx))
	if released := leaseOf(t, s, job.ID, time.Hour); further.Crashes != 1 || released.Crashes != 0 {
		t.Errorf("%d crashes after a step, and %d after a release", further.Crashes, released.Crashes)
	}
}

func TestAnExperimentOfShortJobsIsLong(t *testing.T) {
	t.Parallel()
	s, ctx := open(t), t.Context()
	n := newJob(t, s)
	n.CoreSeconds = 40
	alone, e := Must(s.AddJob(ctx, n)), Must(s.AddExperiment(ctx, "", nil, []NewJob{n, n}))
	short, long := Must(s.read(ctx).laneOf(alone.ID)), Must(s.read(ctx).laneOf(e.Jobs[0].ID))
	if short != ShortLane || long != LongLane {
		t.Errorf("the lanes are %s and %s", short, long)
	}
}

func TestTextThatPostgreSQLRefusesIsStillText(t *testing.T) {
	t.Parallel()
	s := open(t)
	d := Must(s.AddDataset(t.Context(), "a\x00\xff", ingest.Upload{File: []byte{0}}, Reading{}))
	if d.Name != "a\uFFFD\uFFFD" {
		t.Errorf("named %q", d.Name)
	}
	if _, err := s.Job(t.Context(), "\x00"); fault.KindOf(err) != fault.NotFound {
		t.Error(err)
	}
}
