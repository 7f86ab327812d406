package handlers

import (
	"bytes"
	"context"
	"net/http"

	"github.com/a-h/templ"

	"github.com/prequel/prequel/engine/experiment"
	"github.com/prequel/prequel/engine/report"
	"github.com/prequel/prequel/internal/view"
	"github.com/prequel/prequel/store"
	"github.com/prequel/prequel/templates"
)

// Comparing is the input that chooses jobs to compare.
type Comparing struct {
	Experiment string   `query:"experiment" doc:"Compare this experiment's jobs."`
	Jobs       []string `query:"job,explode" doc:"Or these jobs; repeat it for each."`
	Split      string   `query:"split" enum:"holdout,next" doc:"Default: the one on which most methods are scored."`
}

func (h *Handlers) getComparison(ctx context.Context, in *Comparing) (*reply[experiment.Comparison], error) {
	jobs, err := h.Catalog.JobsToCompare(ctx, in.Experiment, in.Jobs)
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
	jobs, err := h.Catalog.JobsToCompare(r.Context(), "", r.URL.Query()["job"])
	return templates.Comparison(view.ExperimentOf(store.Experiment{Name: "Comparison", Jobs: jobs})), err
}
