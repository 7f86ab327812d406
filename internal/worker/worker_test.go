package worker

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"
	"go.uber.org/goleak"
	"golang.org/x/sync/semaphore"

	"github.com/prequel/prequel/engine"
	"github.com/prequel/prequel/engine/ingest"
	"github.com/prequel/prequel/engine/kind"
	"github.com/prequel/prequel/engine/parallel"
	"github.com/prequel/prequel/engine/report"
	"github.com/prequel/prequel/internal/alert"
	"github.com/prequel/prequel/internal/catalog"
	. "github.com/prequel/prequel/internal/fixture"
	"github.com/prequel/prequel/internal/gym"
	"github.com/prequel/prequel/internal/source"
	"github.com/prequel/prequel/store"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type rig struct {
	*testing.T
	store    *store.Store
	catalog  *catalog.Catalog
	longJobs int
	mailer   *alert.Mailer
}

func newRig(t *testing.T) rig { return rigAt(t, Database(t)) }

func rigAt(t *testing.T, address string) rig {
	s := Must(store.Open(t.Context(), address))
	t.Cleanup(func() { Check(s.Close()) })
	return rig{t, s, catalog.New(s, parallel.NewPool(2), engine.Limits{},
		kind.Registered{Environments: gym.NewRegistry(nil, "", 0)}), 1, nil}
}

// start runs a worker that takes one job at a time in each lane, until stop is called or the test ends.
func (r rig) start() (stop func()) {
	ctx, cancel := context.WithCancel(r.Context())
	done := make(chan struct{})
	go func() {
		defer close(done)
		log := slog.New(slog.DiscardHandler)
		services := Services{
			Store: r.store, Catalog: r.catalog, Log: log, Sources: source.Sources{Store: r.store, Catalog: r.catalog},
			Alerts: alert.Alerts{Store: r.store, Catalog: r.catalog, Log: log, Mailer: r.mailer},
		}
		Check(Run(ctx, services, Config{LongJobs: r.longJobs, ShortJobs: 1, LeaseTerm: 3 * time.Second}))
	}()
	stop = func() { cancel(); <-done }
	r.Cleanup(stop)
	return stop
}

func (r rig) submit(file []byte, overrides ...string) store.Job {
	d := Must(r.catalog.AddDataset(r.Context(), "", ingest.Upload{File: file}, false))
	return Must(r.catalog.Submit(r.Context(), Quick(append(overrides, "dataset="+d.ID)...), ""))
}

func (r rig) await(job store.Job, reached func(store.Job) bool) store.Job {
	Eventually("job "+job.ID, func() bool {
		job = Must(r.store.Job(r.Context(), job.ID))
		return reached(job) || !job.State.Active()
	})
	return job
}

func ended(store.Job) bool { return false }

func pastEpisode(n int) func(store.Job) bool {
	return func(job store.Job) bool { return job.Progress.Episode > n }
}

// expectSameAsOneRun compares a job's tables with those of an uninterrupted run on a file.
func (r rig) expectSameAsOneRun(job store.Job, file []byte) {
	r.Helper()
	tables := func(files report.Catalogue) map[string]string {
		all := map[string]string{}
		for _, f := range files.Present() {
			// What was issued on the way, and which checkpoints are left, depend on how the rows arrived.
			ofTheWay := []string{"issued.csv", "skill.csv", "surprises.csv"}
			if strings.HasSuffix(f.Name, ".csv") && !slices.Contains(ofTheWay, f.Name) {
				var content bytes.Buffer
				Check(f.Write(r.Context(), &content, report.Selection{}))
				all[f.Name] = content.String()
			}
		}
		return all
	}
	s := Must(catalog.Settings(job))
	data := Must(s.ReadConfig(kind.Attachment{}).Read(ingest.Upload{File: file}))
	direct := Must(engine.NewJob(s, kind.Inputs{Table: data},
		parallel.NewPool(1)))
	memory := new(engine.Memory)
	for range direct.Episodes() {
		Check(memory.Advance(r.Context(), direct, func(kind.Event) {}))
	}
	Check(r.catalog.Read(r.Context(), job.ID, func(opened *engine.Job, archive store.Archive) error {
		stored := tables(opened.Files(archive))
		for name, want := range tables(direct.Files(memory)) {
			if stored[name] != want {
				r.Errorf("%s differs on version %d", name, job.DatasetVersion)
			}
		}
		return nil
	}))
}

func TestInterruptionsChangeNoResult(t *testing.T) {
	t.Parallel()
	Slow(t)
	r, file := newRig(t), Catchment(0, 1000)
	job := r.submit(file)
	stop := r.start()
	r.await(job, pastEpisode(1))
	stop()
	Must(r.store.Cancel(t.Context(), job.ID))
	Must(r.store.Resume(t.Context(), job.ID))
	r.start()
	job = r.await(job, ended)
	if job.State != store.Succeeded {
		t.Fatalf("%+v", job)
	}
	r.expectSameAsOneRun(job, file)

	var episodes, stages int
	for _, event := range Must(r.store.Events(t.Context(), job.ID, 0, 10000)) {
		episodes += bytes.Count(event, []byte(`"type":"episode"`))
		stages += bytes.Count(event, []byte(`"island":1,"stage":1,`))
	}
	if episodes != 20 || stages != 20 {
		t.Errorf("%d episode events and %d first stages, want 20 of each", episodes, stages)
	}
}

func TestAnInterruptedTrainingGivesTheSameBytes(t *testing.T) {
	t.Parallel()
	Slow(t)
	r, file := newRig(t), []byte("a,b,c\n0.5,1.5,2.1\n")
	d := Must(r.catalog.AddDataset(t.Context(), "", ingest.Upload{File: file}, false))
	job := Must(r.catalog.Submit(t.Context(), QuickInference("dataset="+d.ID, "epochs=120", "warm_up=0.1"), ""))
	for _, episode := range []int{2, 12} {
		stop := r.start()
		r.await(job, pastEpisode(episode))
		stop()
	}
	r.start()
	r.expectSameAsOneRun(r.await(job, ended), file)
}

func TestJobsTakeTurnsInALane(t *testing.T) {
	t.Parallel()
	Slow(t)
	r := newRig(t)
	first := r.submit(Catchment(0, 30000), "thin=20")
	second := r.submit(Catchment(0, 30000), "thin=20")
	r.start()
	r.await(second, pastEpisode(2))
	first = r.await(first, pastEpisode(2))
	if first.State != store.Running {
		t.Errorf("%+v", first)
	}
}

func TestAShortJobPassesAnEndlessStageWhichCanThenBeCancelled(t *testing.T) {
	t.Parallel()
	Slow(t)
	r := newRig(t)
	endless := r.submit(Catchment(0, 150), "thin=10000", "chain_length=4000")
	next := r.submit(Catchment(0, 90000), "thin=20")
	r.start()
	r.await(endless, func(job store.Job) bool { return job.State == store.Running })
	if short := r.await(r.submit(Catchment(0, 150)), ended); short.State != store.Succeeded {
		t.Errorf("%+v", short)
	}
	Must(r.store.Cancel(t.Context(), endless.ID))
	r.await(next, pastEpisode(0))
}

// die leaves a job as that many workers would that died at its very start.
func (r rig) die(job store.Job, ticket int64, times int) {
	for range times {
		Check(Must(r.store.Lease(r.Context(), job.ID, ticket, -time.Second)).Begin(r.Context()))
	}
}

func TestAJobThatKeepsKillingWorkersFailsUntilItIsResumed(t *testing.T) {
	t.Parallel()
	Slow(t)
	r, file := newRig(t), Catchment(0, 150)
	killer, bystander := r.submit(file), r.submit(file)
	r.die(killer, 1, mostCrashes)
	r.die(bystander, 2, suspectCrashes)
	r.start()
	killer, bystander = r.await(killer, ended), r.await(bystander, ended)
	if !strings.Contains(killer.Error, "died 6 times") || bystander.State != store.Succeeded {
		t.Fatalf("%+v\n%+v", killer, bystander)
	}
	r.expectSameAsOneRun(r.await(Must(r.store.Resume(t.Context(), killer.ID)), ended), file)
}

func TestAPanicFailsOneJobInPlainWords(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	job := r.submit(Catchment(0, 150))
	// It lacks a catalog.
	w := &worker{
		Config: DefaultConfig(1), room: semaphore.NewWeighted(wholeRoom), store: r.store,
		log: slog.New(slog.DiscardHandler),
	}
	Check(w.Work(t.Context(), &river.Job[store.Ticket]{
		JobRow: &rivertype.JobRow{ID: 1}, Args: store.Ticket{Job: job.ID},
	}))
	job = Must(r.store.Job(t.Context(), job.ID))
	if !strings.HasPrefix(job.Error, "a bug in Prequel") || strings.Contains(job.Error, "goroutine") {
		t.Errorf("%+v", job)
	}
	r.start()
	job = r.await(Must(r.store.Resume(t.Context(), job.ID)), ended)
	if job.State != store.Succeeded {
		t.Errorf("%+v", job)
	}
}

func TestAFailedJobSaysWhyAndKeepsItsEpisodes(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	job := r.submit(append(Catchment(0, 119), "2020-04-29,1e60,0\n"...), "features=none", "keep=1e60")
	r.start()
	job = r.await(job, ended)
	if job.State != store.Failed || job.Progress.Episode != 2 || !strings.Contains(job.Error, "episode 3") {
		t.Errorf("%+v", job)
	}
}

func TestAFollowingJobGivesTheBytesOfOneWholeUpload(t *testing.T) {
	t.Parallel()
	Slow(t)
	r := newRig(t)
	// The last rows give the rain that is expected, which later rows replace.
	upTo := func(from, to int) []byte {
		file := Catchment(from, to)
		for day := to; day < to+2; day++ {
			file = fmt.Appendf(file, "%s,,1.5\n", Day(day))
		}
		return file
	}
	job := r.submit(upTo(0, 149), "follow=true", "known=rain")
	add := func(file []byte, revise bool) {
		_, _, err := r.catalog.Append(t.Context(), job.Dataset, ingest.Upload{File: file},
			catalog.Consent{Revise: revise})
		Check(err)
	}
	r.start()
	r.await(job, ended)
	add(upTo(149, 150), false)
	r.await(job, ended)
	add(upTo(140, 420), false)
	r.await(job, pastEpisode(4))
	add(upTo(420, 433), false) // while the job is still at work, if it is slow enough
	r.expectSameAsOneRun(r.await(job, ended), upTo(0, 433))

	was := bytes.Fields(Catchment(270, 271))[1]
	corrected := []byte(Day(270) + ",77,0")
	add(append([]byte(Header), corrected...), true)
	r.expectSameAsOneRun(r.await(job, ended), bytes.Replace(upTo(0, 433), was, corrected, 1))

	for version, want := range []int{0, 2} { // Undo the correction, and then all but the first append.
		Must(r.catalog.RollBack(t.Context(), job.Dataset, want, 0))
		r.expectSameAsOneRun(r.await(job, ended), upTo(0, []int{433, 150}[version]))
	}
}
