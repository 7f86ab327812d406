package worker

import (
	"archive/zip"
	"bytes"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/prequel/prequel/engine"
	"github.com/prequel/prequel/engine/ingest"
	"github.com/prequel/prequel/engine/kind"
	"github.com/prequel/prequel/engine/note"
	"github.com/prequel/prequel/engine/parallel"
	"github.com/prequel/prequel/engine/report"
	"github.com/prequel/prequel/engine/settings"
	"github.com/prequel/prequel/internal/catalog"
	. "github.com/prequel/prequel/internal/fixture"
	"github.com/prequel/prequel/store"
)

// Each folder in testdata holds a database that an earlier version made, and files that it then served. See its README.
func TestStoredDatabasesOpenAndTheirJobsGoOn(t *testing.T) {
	t.Parallel()
	Slow(t)
	paths := Must(filepath.Glob("testdata/*/prequel.sqlite"))
	if len(paths) == 0 {
		t.Fatal("there is no stored database")
	}
	for _, path := range paths {
		t.Run(filepath.Base(filepath.Dir(path)), func(t *testing.T) {
			t.Parallel()
			r := rigFrom(t, path)
			jobs := Must(r.store.Jobs(t.Context(), "", store.Page{Limit: 99}))
			for _, job := range jobs {
				for name, content := range r.files(job) {
					was, err := os.ReadFile(filepath.Join(filepath.Dir(path), job.Name+"-"+name))
					if err == nil && !bytes.Equal(was, content) {
						t.Errorf("%s of %s has changed", name, job.Name)
					}
				}
			}
			r.start()
			for _, job := range jobs {
				if job.Follow || job.State != store.Succeeded {
					r.expectToGoOn(job, filepath.Dir(path))
				}
			}
		})
	}
}

// expectToGoOn gives a stored job more to do. It must keep the rows that it had, and add more.
func (r rig) expectToGoOn(job store.Job, folder string) {
	growing := map[string]string{
		"assimilate": "metrics.csv", "control": "returns.csv", "amortize": "losses.csv",
	}[job.Kind]
	awaitsRefit := func(n note.Note) bool { return n.Code == "awaiting_refit" }
	if slices.ContainsFunc(job.Notes, awaitsRefit) { // Its scores are about to be redone.
		growing = "issued.csv"
	}
	before := r.files(job)[growing]
	provisional := []byte("none")
	if job.Follow {
		more, err := os.ReadFile(filepath.Join(folder, job.Name+"-more.csv"))
		if err != nil {
			more = Catchment(200, 260)
		} else {
			provisional = fmt.Append(nil, job.Progress.Episode, ",")
		}
		_, _, err = r.catalog.Append(r.Context(), job.Dataset, ingest.Upload{File: more}, catalog.Consent{})
		Check(err)
	} else if job.State == store.Cancelled {
		Must(r.store.Resume(r.Context(), job.ID))
	}
	job = r.await(job, ended)
	after := r.files(job)[growing]
	if job.State != store.Succeeded || len(after) <= len(before) || slices.ContainsFunc(job.Notes, awaitsRefit) {
		r.Errorf("%+v\nhad\n%s\nand has\n%s", job, before, after)
	}
	for line := range bytes.Lines(before) {
		if growing == "issued.csv" { // The last cell is the outcome, which may have come since.
			line = line[:bytes.LastIndexByte(line, ',')]
		}
		if !bytes.HasPrefix(line, provisional) && !bytes.Contains(after, line) {
			r.Errorf("%s has lost the row %s", job.Name, line)
		}
	}
}

// rigFrom opens a copy of a stored database.
func rigFrom(t *testing.T, path string) rig {
	address := Database(t)
	if store.IsShared(address) {
		Check(store.Restore(t.Context(), path, address))
	} else {
		Check(os.WriteFile(address, Must(os.ReadFile(path)), 0o600))
	}
	return rigAt(t, address)
}

func TestAStoredAdapterKeepsItsPosteriorAndItsJobStillForecasts(t *testing.T) {
	t.Parallel()
	Slow(t)
	r := rigFrom(t, "testdata/schema17/prequel.sqlite")
	jobs := Must(r.store.Jobs(t.Context(), "", store.Page{Limit: 99}))
	files := r.files(jobs[slices.IndexFunc(jobs, func(job store.Job) bool { return job.Name == "shop" })])
	bundle := Must(zip.OpenReader("testdata/schema17/shop.zip"))
	defer func() { Check(bundle.Close()) }()
	for _, name := range []string{"posterior.csv", "backtest.csv"} {
		if !bytes.Equal(files[name], Must(fs.ReadFile(bundle, "results/"+name))) {
			t.Errorf("%s has changed", name)
		}
	}
	lines := func(file []byte) int { return bytes.Count(file, []byte("\n")) }
	if lines(files["forecast.csv"]) != lines(Must(fs.ReadFile(bundle, "results/forecast.csv"))) {
		t.Errorf("the forecast is %s", files["forecast.csv"])
	}
}

func TestAStoredExperimentIsStillComparedWithItsBaselines(t *testing.T) {
	t.Parallel()
	r := rigFrom(t, "testdata/schema3/prequel.sqlite")
	jobs := Must(r.store.Experiments(t.Context(), store.Page{Limit: 1}))[0].Jobs
	for _, split := range []string{"next", "holdout"} {
		rows := Must(r.catalog.Compare(t.Context(), jobs, split)).Rows
		for _, row := range rows {
			if len(rows) != 4 || !(row.Scores["crps"].Mean > 0) {
				t.Errorf("%s has %d rows, and one is %+v", split, len(rows), row)
			}
		}
	}
}

func TestStoredBundlesAndNetworksStillRun(t *testing.T) {
	t.Parallel()
	run := func(s engine.Settings, inputs kind.Inputs) report.Catalogue {
		job, archive := Must(engine.NewJob(s, inputs, parallel.NewPool(2))), new(engine.Memory)
		for archive.Episode() < job.Episodes() {
			Check(archive.Advance(t.Context(), job, func(kind.Event) {}))
		}
		return job.Files(archive)
	}
	for name, table := range map[string]string{
		"schema3/following": "metrics.csv", "schema3/trained": "summary.csv", "schema3/applied": "summary.csv",
		"schema3/seeded": "summary.csv", "schema17/shop": "metrics.csv",
	} {
		bundle := Must(engine.OpenBundle(Must(os.ReadFile("testdata/" + name + ".zip"))))
		if name == "schema3/applied" {
			bundle.Inputs.Network = Must(os.ReadFile("testdata/schema3/network.json"))
		}
		var again bytes.Buffer
		Check(Must(run(bundle.Settings, bundle.Inputs).Find(table)).Write(t.Context(), &again, report.Selection{}))
		was := Must(os.ReadFile("testdata/" + name + "-" + table))
		if bytes.Count(again.Bytes(), []byte("\n")) != bytes.Count(was, []byte("\n")) {
			t.Errorf("%s gave\n%s\nand now gives\n%s", name, was, &again)
		}
	}
}

// files builds all of a job's files but its figures.
func (r rig) files(job store.Job) map[string][]byte {
	all := map[string][]byte{}
	Check(r.catalog.Read(r.Context(), job.ID, func(opened *engine.Job, archive store.Archive) error {
		for _, f := range opened.Files(archive).Present() {
			if !f.Figure {
				var content bytes.Buffer
				Check(f.Write(r.Context(), &content, report.Selection{}))
				all[f.Name] = content.Bytes()
			}
		}
		return nil
	}))
	return all
}

// A key that gains a default needs a migration that gives stored jobs a value for it.
func TestStoredSettingsAreComplete(t *testing.T) {
	t.Parallel()
	for _, path := range Must(filepath.Glob("testdata/*/prequel.sqlite")) {
		r := rigFrom(t, path)
		for _, job := range Must(r.store.Jobs(t.Context(), "", store.Page{Limit: 99})) {
			stored := Must(settings.Parse(job.Settings))
			for _, key := range engine.Keys(job.Kind) {
				if key.Default != "" && !stored.Has(key.Name) {
					t.Errorf("%s in %s lacks %s", job.Name, path, key.Name)
				}
			}
		}
	}
}

// The job's stored settings are changed behind its back, which gives it another forecaster as an upgrade might.
func TestAJobWhoseForecasterHasChangedKeepsItsResultsAndRefitsOnNewRows(t *testing.T) {
	t.Parallel()
	Slow(t)
	path := filepath.Join(t.TempDir(), "prequel.sqlite")
	r := rigAt(t, path)
	job := r.submit(Catchment(0, 200), "follow=true")
	stop := r.start()
	was := r.files(r.await(job, ended))
	stop()
	Check(r.store.Close())
	db := Must(sql.Open("sqlite3", path))
	Must(db.ExecContext(t.Context(), `UPDATE jobs SET settings = replace(settings, '"hidden":4', '"hidden":5')`))
	Check(db.Close())

	r = rigAt(t, path)
	read := func(name string) (string, error) {
		var content strings.Builder
		err := r.catalog.ReadFile(t.Context(), job.ID, name, 0,
			func(_ *engine.Job, _ store.Archive, f report.File) error {
				return f.Write(t.Context(), &content, report.Selection{})
			})
		return content.String(), err
	}
	for _, name := range []string{"issued.csv", "backtest.csv", "metrics.csv"} {
		if Must(read(name)) != string(was[name]) {
			t.Errorf("%s has changed", name)
		}
	}
	if _, err := read("forecast.csv"); !errors.Is(err, kind.ErrOtherForecaster) {
		t.Errorf("the old weights gave a forecast, or %v", err)
	}

	r.start()
	for _, rows := range []int{200, 210} {
		_, _, err := r.catalog.Append(t.Context(), job.Dataset, ingest.Upload{File: Catchment(rows, rows+10)},
			catalog.Consent{})
		Check(err)
		job = r.await(job, ended)
		if job.State != store.Succeeded || len(job.Notes) != 2 || job.Notes[1].Code != "refitted" {
			t.Fatalf("%+v", job)
		}
	}
	r.expectSameAsOneRun(job, Catchment(0, 220))
	if rows := strings.Count(Must(read("issued.csv")), "\n") - 1; rows != 3*2*2 {
		t.Errorf("three issues of two targets and two leads have %d rows", rows)
	}
}
