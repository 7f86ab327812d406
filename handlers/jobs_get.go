package handlers

import (
	"context"
	"net/http"

	"github.com/a-h/templ"

	"github.com/prequel/prequel/engine"
	"github.com/prequel/prequel/engine/amortize"
	"github.com/prequel/prequel/engine/control"
	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/forecasting"
	"github.com/prequel/prequel/store"
	"github.com/prequel/prequel/templates"
)

func (h *Handlers) getJob(ctx context.Context, in *ByID) (*reply[store.Job], error) {
	return answer(h.Store.Job(ctx, in.ID))
}

// jobPages has each kind's.
var jobPages = map[string]func(templates.JobPage, *engine.Job) (templ.Component, error){
	forecasting.Kind.Name: func(page templates.JobPage, job *engine.Job) (templ.Component, error) {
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
	page, job, err := h.openJobPage(r)
	if err != nil {
		return nil, err
	}
	return jobPages[page.Job.Kind](page, job)
}

func (h *Handlers) openJobPage(r *http.Request) (page templates.JobPage, job *engine.Job, err error) {
	ctx := r.Context()
	page.Job, err = h.Store.Job(ctx, r.PathValue("id"))
	if err != nil {
		return page, nil, err
	}
	job, err = h.Catalog.Open(ctx, page.Job, page.Job.DatasetVersion)
	if err != nil {
		return page, nil, err
	}
	page.Settings = job.Settings
	page.IsDemo = h.Demo != nil && page.Job.ID == h.Demo.Job.ID
	page.Channels = templates.Channels{WebhookPrefixes: h.Alerts.Allowed.Prefixes(), HasMail: h.Alerts.Mailer != nil}
	if page.Job.Dataset != "" {
		page.Dataset, err = h.Store.Dataset(ctx, page.Job.Dataset)
		if err != nil {
			return page, nil, err
		}
		page.Dataset.Summary = job.Summary() // The dataset may be read in another way by now.
	}
	trainer, err := h.Store.Job(ctx, job.Settings.Links().FromJob)
	if err != nil && fault.KindOf(err) != fault.NotFound {
		return page, nil, err
	}
	page.Trainer = trainer.ID
	return page, job, nil
}
