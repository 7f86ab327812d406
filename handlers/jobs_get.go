package handlers

import (
	"cmp"
	"context"
	"errors"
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
	case page.Forecast != nil:
		return templates.ForecastJob(page), err
	case page.Inference != nil:
		return templates.InferenceJob(page), err
	case page.Control != nil:
		return templates.ControlJob(page), err
	}
	return nil, cmp.Or(err, errors.New("this kind of job has no page"))
}
