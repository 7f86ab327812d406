package handlers

import (
	"context"
	"net/http"

	"github.com/a-h/templ"

	"github.com/prequel/prequel/catalog"
	"github.com/prequel/prequel/engine"
	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/report"
	"github.com/prequel/prequel/store"
	"github.com/prequel/prequel/templates"
)

func (h *Handlers) getJob(ctx context.Context, in *ByID) (*reply[store.Job], error) {
	return answer(h.Store.Job(ctx, in.ID))
}

func (h *Handlers) jobPage(r *http.Request) (templ.Component, error) {
	job, err := h.Store.Job(r.Context(), r.PathValue("id"))
	if err != nil {
		return nil, err
	}
	settings, err := catalog.Settings(job)
	if err != nil || job.Kind == engine.Control {
		return templates.ControlJob(job, settings), err
	}
	d, err := h.Store.Dataset(r.Context(), job.Dataset)
	if err != nil || job.Kind == engine.Assimilate {
		return templates.Job(job, settings, d), err
	}
	trainer, err := h.Store.Job(r.Context(), settings.FromJob)
	if err != nil && fault.KindOf(err) != fault.NotFound {
		return nil, err
	}
	var page templ.Component
	err = h.Catalog.ReadInference(r.Context(), job.ID, func(inference report.Inference) error {
		page = templates.InferenceJob(job, settings, d, inference.Job, trainer.ID)
		return nil
	})
	return page, err
}
