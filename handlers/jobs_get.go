package handlers

import (
	"context"
	"net/http"

	"github.com/a-h/templ"

	"github.com/prequel/prequel/catalog"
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
	d, err := h.Store.Dataset(r.Context(), job.Dataset)
	if err != nil {
		return nil, err
	}
	settings, err := catalog.Settings(job)
	return templates.Job(job, settings, d), err
}
