package handlers

import (
	"context"
	"net/http"

	"github.com/a-h/templ"

	"github.com/prequel/prequel/store"
	"github.com/prequel/prequel/templates"
)

func (h *Handlers) getJob(ctx context.Context, in *ByID) (*reply[store.Job], error) {
	return answer(h.Catalog.Job(ctx, in.ID))
}

func (h *Handlers) jobPage(r *http.Request) (templ.Component, error) {
	page, err := h.pages().Job(r.Context(), r.PathValue("id"))
	page.IsDemo = h.Demo != nil && page.Job.ID == h.Demo.Job.ID
	switch {
	case page.Inference != nil:
		return templates.InferenceJob(page), err
	case page.Control != nil:
		return templates.ControlJob(page), err
	}
	return templates.ForecastJob(page), err
}
