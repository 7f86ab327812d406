package store

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prequel/prequel/engine/fault"
	. "github.com/prequel/prequel/internal/fixture"
)

func bulkyStep(episode int) Step {
	step := stepOf(episode, "a")
	step.Results["part"] = make([]byte, 3<<20)
	return step
}

func TestASecondServerIsRefusedEvenThroughALink(t *testing.T) {
	t.Parallel()
	path := SQLite(t)
	openAt(t, path)
	Check(os.Symlink(path, path+".link"))
	for _, name := range []string{path, path + ".link"} {
		if _, err := Open(t.Context(), name); err == nil || !strings.Contains(err.Error(), "another server") {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestDeletingShrinksTheFile(t *testing.T) {
	t.Parallel()
	s, ctx := openAt(t, SQLite(t)), t.Context()
	job := Must(s.AddJob(ctx, newJob(t, s)))
	lease := leaseOf(t, s, job.ID, time.Hour)
	Check(errors.Join(lease.SaveStep(ctx, bulkyStep(1)), lease.SaveStep(ctx, bulkyStep(2))))
	before := Must(s.size(ctx))
	Check(s.DeleteJob(ctx, job.ID))
	if before < 6<<20 || Must(s.size(ctx)) > 1<<19 {
		t.Errorf("from %d bytes to %d", before, Must(s.size(ctx)))
	}
}

func TestAWriteWithNoRoomKeepsWhatCameBefore(t *testing.T) {
	t.Parallel()
	s, ctx := openAt(t, SQLite(t)), t.Context()
	job := Must(s.AddJob(ctx, newJob(t, s)))
	lease := leaseOf(t, s, job.ID, time.Hour)
	Must(s.writer.ExecContext(ctx, `PRAGMA max_page_count = 1200`))
	Check(lease.SaveStep(ctx, bulkyStep(1)))
	if err := lease.SaveStep(ctx, bulkyStep(2)); !errors.Is(err, ErrDiskFull) {
		t.Fatal(err)
	}
	Check(lease.Fail(ctx, "full"))
	episode, content, err := lease.NewestCheckpoint(ctx, func(int) string { return "a" })
	if episode != 1 || string(content) != "a1" {
		t.Errorf("goes on from %d, %q, %v", episode, content, err)
	}
}

func contents(t *testing.T, s *Store, job Job) string {
	var all bytes.Buffer
	add := func(content []byte) error { _, err := all.Write(content); return err }
	Check(s.ReadArchive(t.Context(), job.ID, func(a Archive) error {
		return errors.Join(add([]byte(jsonText(a.Job))), add(Must(a.Checkpoint(1))), a.Results("part", 1, 9, add),
			add(Must(Must(a.Issues())[0].Read())))
	}))
	uploads, err := s.Uploads(t.Context(), job.Dataset, 2)
	return fmt.Sprint(all.String(), uploads, err, Must(s.Token(t.Context())),
		Must(s.Events(t.Context(), job.ID, 0, 99)), jsonText(Must(s.Experiments(t.Context(), Page{Limit: 9}))))
}

func TestABackupOfADatabaseInUseRestoresWhole(t *testing.T) {
	t.Parallel()
	address, backup, restored, ctx := Database(t), SQLite(t), Database(t), t.Context()
	s := openAt(t, address)
	job := Must(s.AddExperiment(ctx, "sweep", nil, []NewJob{newJob(t, s)})).Jobs[0]
	lease := leaseOf(t, s, job.ID, time.Hour)
	Check(errors.Join(lease.SaveStep(ctx, stepOf(1, "a")), s.AddIssue(ctx, job.ID, 1, []byte{0, 255})))
	Must(s.AddVersion(ctx, job.Dataset, NewVersion{Number: 2, Parent: 1}))
	want := contents(t, s, job)

	Check(Backup(ctx, address, backup))
	Check(lease.SaveStep(ctx, stepOf(2, "a")))
	Check(Restore(ctx, backup, restored))
	for what, err := range map[string]error{
		"a backup": Backup(ctx, address, backup), "a database": Restore(ctx, backup, restored),
	} {
		if fault.KindOf(err) != fault.Invalid {
			t.Errorf("overwriting %s gave %v", what, err)
		}
	}
	if mode := Must(os.Stat(backup)).Mode(); mode.Perm()&0o077 != 0 {
		t.Errorf("the backup has mode %v", mode)
	}
	for _, copied := range []string{restored, backup} {
		if got := contents(t, openAt(t, copied), job); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestBackupsKnowEveryTable(t *testing.T) {
	t.Parallel()
	s := openAt(t, SQLite(t))
	all := Must(list(s.read(t.Context()), single[string], `SELECT name FROM sqlite_schema WHERE type = 'table'
		AND name NOT LIKE 'river%' AND name NOT LIKE 'goose%' AND name NOT LIKE 'sqlite%' ORDER BY name`))
	leftOut := []string{"subtasks", "helpers"}
	if !slices.Equal(all, slices.Sorted(slices.Values(slices.Concat(tables, leftOut)))) {
		t.Errorf("the tables are %v", all)
	}
}
