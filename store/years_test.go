package store

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/ingest"
	. "github.com/prequel/prequel/internal/fixture"
)

// export has each series' rows together, so a new day changes it throughout.
func export(series, days int) (file []byte) {
	for s := range series {
		r := rand.New(rand.NewPCG(uint64(s), 1))
		for day := range days {
			file = fmt.Appendf(file, "s%d,%d,%.3f\n", s, day, r.NormFloat64())
		}
	}
	return file
}

func addExports(t *testing.T, s *Store, files [][]byte) Dataset {
	d := Must(s.AddDataset(t.Context(), "exports", ingest.Upload{File: files[0]}, Reading{}))
	for _, file := range files[1:] {
		next := NewVersion{Number: d.Version + 1, Parent: d.Version, Upload: ingest.Upload{File: file}}
		d = Must(s.AddVersion(t.Context(), d.ID, next))
	}
	return d
}

func TestDailyExportsTakeLittleMoreThanOneAndComeBackWhole(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ series, days, uploads int }{{10, 300, 60}, {200, 2000, 4}} { // One segment, and three.
		s := open(t)
		var files [][]byte
		for day := range c.uploads {
			files = append(files, export(c.series, c.days+day))
		}
		d := addExports(t, s, files)
		for i, upload := range Must(s.Uploads(t.Context(), d.ID, d.Version)) {
			if !bytes.Equal(upload.File, files[i]) {
				t.Fatalf("upload %d has changed", i+1)
			}
		}
		if stored := Must(s.Usage(t.Context())).Datasets[0].Uploads; int(stored) > len(files[0])*(4+c.uploads)/12 {
			t.Errorf("%d exports of %d bytes take %d", c.uploads, len(files[0]), stored)
		}
	}
}

func TestPruningSparesWhatIsYoungOrNeeded(t *testing.T) {
	t.Parallel()
	s, ctx := open(t), t.Context()
	small, large := export(2, 300), export(9, 300)
	files := [][]byte{small, export(2, 301), large, export(9, 301), export(9, 302)}
	d := addExports(t, s, files)
	job := Must(s.AddJob(ctx, NewJob{Dataset: d.ID, Plan: plan, Settings: map[string]int{}}))
	lease := leaseOf(t, s, job.ID, time.Hour)
	for episode := 1; episode <= 7; episode++ {
		Check(errors.Join(lease.SaveStep(ctx, stepOf(episode, "a")), s.AddIssue(ctx, job.ID, 1, []byte("issue"))))
	}
	// Checkpoint 2 is from before they had times, and is as young as its job.
	Must(s.writer.ExecContext(ctx, `UPDATE uploads SET created_at = 1 WHERE version < 5;
		UPDATE issues SET created_at = 1;
		UPDATE checkpoints SET created_at = CASE WHEN episode = 2 THEN 0 ELSE 1 END`))
	for i, want := range []string{"2 2 6", "2 2 6", "0 0 0"} {
		p := Pruning{Before: time.Now().Add(-time.Hour), DryRun: i == 0}
		got := fmt.Sprint(Must(s.PruneUploads(ctx, d.ID, d.Version, p)).Count, Must(s.PruneCheckpoints(ctx, p)).Count,
			Must(s.PruneIssues(ctx, p)).Count)
		if got != want {
			t.Errorf("pruning %d drops %s, not %s", i+1, got, want)
		}
	}
	for _, v := range Must(s.Versions(ctx, d, 0, 9)) {
		upload, err := s.Upload(ctx, d.ID, v.Version)
		isWhole := bytes.Equal(upload.File, files[v.Version-1])
		if v.Pruned != (v.Version%2 == 0) || v.Pruned == isWhole || v.Pruned != (fault.CodeOf(err) == "pruned") ||
			int(v.Bytes) != len(files[v.Version-1]) {
			t.Errorf("%+v: %v", v, err)
		}
	}
	if parts := Must(s.Parts(ctx, d.ID, d.Version, "any")); len(parts) != len(files) {
		t.Errorf("the dataset has %d parts", len(parts))
	}
}

func TestPruningSparesAnUploadThatCanBeRedoneAndItsBase(t *testing.T) {
	t.Parallel()
	s, ctx := open(t), t.Context()
	files := [][]byte{export(2, 300), export(9, 300), export(9, 301)}
	d := addExports(t, s, files)
	d = Must(s.AddVersion(ctx, d.ID, NewVersion{Number: 4, Parent: 2}))
	dropped := Must(s.PruneUploads(ctx, d.ID, d.Version, Pruning{Before: time.Now().Add(time.Hour)}))
	if dropped.Count > 0 || !bytes.Equal(Must(s.Upload(ctx, d.ID, 3)).File, files[2]) {
		t.Errorf("dropped %+v", dropped)
	}
}

func TestAnArchiveHoldsNoConnectionAndIsReadAgainOnlyAfterAReplay(t *testing.T) {
	t.Parallel()
	for redone, want := range map[int]string{3: "a1a2a3 1", 2: "a1b2b3b4 2"} {
		s, ctx := open(t), t.Context()
		job := Must(s.AddJob(ctx, newJob(t, s)))
		lease := leaseOf(t, s, job.ID, time.Hour)
		for episode := 1; episode <= 3; episode++ {
			Check(lease.SaveStep(ctx, stepOf(episode, "a")))
		}
		var results string
		var tries int
		Check(s.ReadArchive(ctx, job.ID, func(a Archive) error {
			tries++
			for episode := redone; episode <= 4 && tries == 1; episode++ {
				Check(lease.SaveStep(ctx, stepOf(episode, "b")))
			}
			results = ""
			return a.Results("part", 1, 9, func(content []byte) error {
				if held := s.reader.Stats().InUse + s.snapshots.Stats().InUse; held > 0 {
					t.Errorf("%d connections are held", held)
				}
				results += string(content)
				return nil
			})
		}))
		if got := fmt.Sprint(results, " ", tries); got != want {
			t.Errorf("with episode %d redone, got %s", redone, got)
		}
	}
}

func TestTheTasksOfABusyHostWaitAndOthersPass(t *testing.T) {
	t.Parallel()
	s, ctx := open(t), t.Context()
	Check(s.write(ctx, func(tx session) error { return s.schedule(tx, FetchTask, "1", "2", "3", "4") }))
	claim := func() *BackgroundTask { return Must(s.ClaimTask(ctx, FetchTask, time.Hour)) }
	first, second, third := claim(), claim(), claim()
	Check(errors.Join(first.TalkTo(ctx, "slow"), second.TalkTo(ctx, "slow")))
	if err := third.TalkTo(ctx, "slow"); !errors.Is(err, ErrHostBusy) {
		t.Fatal(err)
	}
	Check(third.Finish(ctx, -time.Second))
	Check(claim().TalkTo(ctx, "quick"))
	if Must(s.AnyTaskDue(ctx, FetchTask)) {
		t.Error("a task of the busy host is due")
	}
	Check(first.Finish(ctx, 0))
	if next := claim(); next.Subject != third.Subject || next.TalkTo(ctx, "slow") != nil {
		t.Errorf("the next is %+v", next)
	}
}

func TestOneWriteThatIsTooLargeIsNoFullDisk(t *testing.T) {
	t.Parallel()
	s, ctx := openAt(t, SQLite(t)), t.Context()
	lease := leaseOf(t, s, Must(s.AddJob(ctx, newJob(t, s))).ID, time.Hour)
	for _, c := range []struct {
		pages  int
		isFull bool
	}{{1, true}, {600, false}} {
		Must(s.writer.ExecContext(ctx, fmt.Sprint(`PRAGMA max_page_count = `, c.pages)))
		if err := lease.SaveStep(ctx, bulkyStep(1)); !errors.Is(err, ErrDiskFull) {
			t.Fatal(err)
		}
		s.disk.probed = time.Time{}
		if disk := s.Disk(ctx); (disk.State == DiskFull) != c.isFull {
			t.Errorf("with %d pages, the disk is %s", c.pages, disk.State)
		}
	}
}
