package worker

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/prequel/prequel/engine"
	"github.com/prequel/prequel/engine/amortize"
	"github.com/prequel/prequel/engine/ingest"
	"github.com/prequel/prequel/engine/parallel"
	"github.com/prequel/prequel/engine/report"
	. "github.com/prequel/prequel/internal/fixture"
	"github.com/prequel/prequel/store"
)

// Each folder in testdata holds a database that an earlier version made, and files that it then served. See its README.
func TestStoredDatabasesOpenAndTheirJobsGoOn(t *testing.T) {
	paths := Must(filepath.Glob("testdata/*/prequel.sqlite"))
	if len(paths) == 0 {
		t.Fatal("there is no stored database")
	}
	for _, path := range paths {
		t.Run(filepath.Base(filepath.Dir(path)), func(t *testing.T) {
			r := rigFrom(t, path)
			jobs := Must(r.store.Jobs(t.Context(), "", store.Page{Limit: 99}))
			for _, job := range jobs {
				for name, content := range r.files(job) {
					if was, err := os.ReadFile(filepath.Join(filepath.Dir(path), job.Name+"-"+name)); err == nil && !bytes.Equal(was, content) {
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
	growing := map[string]string{"assimilate": "metrics.csv", "control": "returns.csv", "amortize": "losses.csv"}[job.Kind]
	before := r.files(job)[growing]
	provisional := []byte("none")
	if job.Follow {
		more, err := os.ReadFile(filepath.Join(folder, job.Name+"-more.csv"))
		if err != nil {
			more = Catchment(200, 260)
		} else {
			provisional = fmt.Append(nil, job.Progress.Episode, ",")
		}
		_, _, err = r.catalog.Append(r.Context(), job.Dataset, ingest.Upload{File: more}, false)
		Check(err)
	} else if job.State == store.Cancelled {
		Must(r.store.Resume(r.Context(), job.ID))
	}
	job = r.await(job, ended)
	after := r.files(job)[growing]
	if job.State != store.Succeeded || len(after) <= len(before) {
		r.Errorf("%+v\nhad\n%s\nand has\n%s", job, before, after)
	}
	for line := range bytes.Lines(before) {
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

func TestAStoredExperimentIsStillComparedWithItsBaselines(t *testing.T) {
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
	run := func(s engine.Settings, inputs engine.Inputs) report.Catalogue {
		job, archive := Must(engine.NewJob(s, inputs, parallel.NewPool(2))), new(engine.Memory)
		for archive.Episode() < job.Episodes() {
			Check(archive.Advance(t.Context(), job, func(engine.Event) {}))
		}
		return job.Files(archive)
	}
	for name, table := range map[string]string{
		"following": "metrics.csv", "trained": "summary.csv", "applied": "summary.csv", "seeded": "summary.csv",
	} {
		bundle := Must(engine.OpenBundle(Must(os.ReadFile("testdata/schema3/" + name + ".zip"))))
		if name == "applied" {
			bundle.Inputs.Trained = Must(amortize.ReadTrained(Must(os.ReadFile("testdata/schema3/network.json"))))
		}
		var again bytes.Buffer
		Check(Must(run(bundle.Settings, bundle.Inputs).Find(table)).Write(t.Context(), &again, report.Selection{}))
		was := Must(os.ReadFile("testdata/schema3/" + name + "-" + table))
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
