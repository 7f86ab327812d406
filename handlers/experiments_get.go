package handlers

import (
	"context"
	"net/http"

	"github.com/a-h/templ"

	"github.com/prequel/prequel/internal/view"
	"github.com/prequel/prequel/store"
	"github.com/prequel/prequel/templates"
)

func (h *Handlers) getExperiment(ctx context.Context, in *ByID) (*reply[store.Experiment], error) {
	return answer(h.Catalog.Experiment(ctx, in.ID))
}

func (h *Handlers) experimentPage(r *http.Request) (templ.Component, error) {
	e, err := h.Catalog.Experiment(r.Context(), r.PathValue("id"))
	return templates.Comparison(view.ExperimentOf(e)), err
}
