package handlers

import (
	"context"
	"net/http"

	"github.com/a-h/templ"

	"github.com/prequel/prequel/engine"
	"github.com/prequel/prequel/engine/amortize"
	"github.com/prequel/prequel/engine/assimilate"
	"github.com/prequel/prequel/engine/control"
	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/store"
	"github.com/prequel/prequel/templates"
)

func (h *Handlers) getJob(ctx context.Context, in *ByID) (*reply[store.Job], error) {
	return answer(h.Store.Job(ctx, in.ID))
}

// jobPages has each kind's.
var jobPages = map[string]func(templates.JobPage, *engine.Job) (templ.Component, error){
	assimilate.Kind.Name: func(page templates.JobPage, job *engine.Job) (templ.Component, error) {
		work, err := job.Forecasts()
		return templates.ForecastJob(page, work), err
	},
	amortize.Kind.Name:      inferenceJobPage,
	amortize.InferKind.Name: inferenceJobPage,
	control.Kind.Name: func(page templates.JobPage, job *engine.Job) (templ.Component, error) {
		work, err := job.Control()
		return templates.ControlJob(page, work), err
	},
}

func inferenceJobPage(page templates.JobPage, job *engine.Job) (templ.Component, error) {
	work, err := job.Inference()
	return templates.InferenceJob(page, work), err
}

func (h *Handlers) jobPage(r *http.Request) (templ.Component, error) {
	ctx := r.Context()
	stored, err := h.Store.Job(ctx, r.PathValue("id"))
	if err != nil {
		return nil, err
	}
	job, err := h.Catalog.Open(ctx, stored, stored.DatasetVersion)
	if err != nil {
		return nil, err
	}
	page := templates.JobPage{Job: stored, Settings: job.Settings}
	if stored.Dataset != "" {
		page.Dataset, err = h.Store.Dataset(ctx, stored.Dataset)
		if err != nil {
			return nil, err
		}
		page.Dataset.Summary = job.Summary() // The dataset may be read in another way by now.
	}
	trainer, err := h.Store.Job(ctx, job.Settings.Links().FromJob)
	if err != nil && fault.KindOf(err) != fault.NotFound {
		return nil, err
	}
	page.Trainer = trainer.ID
	return jobPages[stored.Kind](page, job)
}
