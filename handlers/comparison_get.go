package handlers

import (
	"bytes"
	"context"
	"net/http"

	"github.com/a-h/templ"

	"github.com/prequel/prequel/engine/experiment"
	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/report"
	"github.com/prequel/prequel/store"
	"github.com/prequel/prequel/templates"
)

// Comparing is the input that chooses jobs to compare.
type Comparing struct {
	Experiment string   `query:"experiment" doc:"Compare this experiment's jobs."`
	Jobs       []string `query:"job,explode" doc:"Or these jobs; repeat it for each."`
	Split      string   `query:"split" enum:"holdout,next" doc:"Default: the one on which most methods are scored."`
}

func (h *Handlers) jobsToCompare(ctx context.Context, in Comparing) (jobs []store.Job, err error) {
	if in.Experiment != "" {
		e, err := h.Store.Experiment(ctx, in.Experiment)
		return e.Jobs, err
	}
	if len(in.Jobs) == 0 || len(in.Jobs) > experiment.MostRuns {
		return nil, fault.Invalidf("pick from 1 to %d jobs to compare, or name an experiment", experiment.MostRuns)
	}
	jobs = make([]store.Job, len(in.Jobs))
	for i := 0; i < len(jobs) && err == nil; i++ {
		jobs[i], err = h.Store.Job(ctx, in.Jobs[i])
	}
	return jobs, err
}

func (h *Handlers) getComparison(ctx context.Context, in *Comparing) (*reply[experiment.Comparison], error) {
	jobs, err := h.jobsToCompare(ctx, *in)
	if err != nil {
		return nil, err
	}
	return answer(h.Catalog.Compare(ctx, jobs, in.Split))
}

func (h *Handlers) getComparisonFile(ctx context.Context, in *struct {
	Comparing
	Name string `path:"name"`
},
) (*attachment, error) {
	comparison, err := h.getComparison(ctx, &in.Comparing)
	if err != nil {
		return nil, err
	}
	var file bytes.Buffer
	err = comparison.Body.Write(&file, in.Name) // It refuses any name but its own.
	return attach(in.Name, report.ContentType(in.Name), file.Bytes()), err
}

func (h *Handlers) comparisonPage(r *http.Request) (templ.Component, error) {
	jobs, err := h.jobsToCompare(r.Context(), Comparing{Jobs: r.URL.Query()["job"]})
	return templates.Comparison(store.Experiment{Name: "Comparison", Jobs: jobs}), err
}
