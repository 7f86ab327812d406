package handlers

import (
	"context"
	"net/http"

	"github.com/a-h/templ"

	"github.com/prequel/prequel/store"
	"github.com/prequel/prequel/templates"
)

func (h *Handlers) getExperiment(ctx context.Context, in *ByID) (*reply[store.Experiment], error) {
	return answer(h.Store.Experiment(ctx, in.ID))
}

func (h *Handlers) experimentPage(r *http.Request) (templ.Component, error) {
	e, err := h.Store.Experiment(r.Context(), r.PathValue("id"))
	return templates.Comparison(e), err
}
