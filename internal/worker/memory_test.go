package worker

import (
	"slices"
	"strings"
	"testing"

	"github.com/prequel/prequel/engine"
	"github.com/prequel/prequel/engine/ingest"
	"github.com/prequel/prequel/engine/kind"
	"github.com/prequel/prequel/engine/note"
	"github.com/prequel/prequel/engine/parallel"
	"github.com/prequel/prequel/internal/catalog"
	. "github.com/prequel/prequel/internal/fixture"
	"github.com/prequel/prequel/store"
)

func TestAFollowingJobStopsWhenItsDatasetOutgrowsTheLimit(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	job := r.submit(Catchment(0, 200), "follow=true")
	estimate := Must(Must(r.catalog.Open(t.Context(), job, 1)).Estimate(t.Context()))
	r.catalog = catalog.New(r.store, parallel.NewPool(2), engine.Limits{MemoryBytes: estimate.MemoryBytes + 1<<20},
		kind.Registered{})
	r.start()
	for _, c := range []struct {
		from, to int
		want     store.State
	}{{200, 210, store.Succeeded}, {210, 30_000, store.Failed}} {
		_, _, err := r.catalog.Append(t.Context(), job.Dataset, ingest.Upload{File: Catchment(c.from, c.to)},
			catalog.Consent{})
		Check(err)
		job = r.await(job, ended)
		if job.State != c.want {
			t.Fatalf("%+v", job)
		}
	}
	if !strings.Contains(job.Error, "--max-memory") || job.DatasetVersion != 2 {
		t.Errorf("%+v", job)
	}
}

func TestASmallJobPassesThoseThatHoldTheMemoryOrWaitForIt(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	endless := []string{"thin=10000", "chain_length=4000"}
	first := r.submit(Catchment(0, 150), endless...)
	second := r.submit(Catchment(0, 150), endless...)
	estimate := Must(Must(r.catalog.Open(t.Context(), first, 1)).Estimate(t.Context()))
	r.catalog = catalog.New(r.store, parallel.NewPool(2), engine.Limits{MemoryBytes: estimate.MemoryBytes},
		kind.Registered{})
	r.longJobs = 2
	r.start()
	Eventually("one to wait", func() bool {
		notes := slices.Concat(Must(r.store.Job(t.Context(), first.ID)).Notes,
			Must(r.store.Job(t.Context(), second.ID)).Notes)
		return len(slices.DeleteFunc(notes, func(n note.Note) bool { return n.Code != "waiting_for_memory" })) == 1
	})
	if small := r.await(r.submit(Catchment(0, 150)), ended); small.State != store.Succeeded {
		t.Errorf("%+v", small)
	}
}
