package worker

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/prequel/prequel/engine"
	"github.com/prequel/prequel/engine/dataset"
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
			address := Database(t)
			if store.IsShared(address) {
				Check(store.Restore(t.Context(), path, address))
			} else {
				Check(os.WriteFile(address, Must(os.ReadFile(path)), 0o600))
			}
			r := rigAt(t, address)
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
				before := r.files(job)["metrics.csv"]
				if job.Follow {
					_, _, err := r.catalog.Append(t.Context(), job.Dataset, dataset.Upload{File: Catchment(200, 260)}, false)
					Check(err)
				} else if job.State == store.Cancelled {
					Must(r.store.Resume(t.Context(), job.ID))
				}
				job = r.await(job, ended)
				if after := r.files(job)["metrics.csv"]; job.State != store.Succeeded || len(after) <= len(before) || !bytes.HasPrefix(after, before) {
					t.Errorf("%+v\nhad\n%s\nand has\n%s", job, before, after)
				}
			}
		})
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
