package handlers

import (
	"context"
	"net/http"

	"github.com/a-h/templ"

	"github.com/prequel/prequel/internal/view"
	"github.com/prequel/prequel/store"
	"github.com/prequel/prequel/templates"
)

type experimentList struct {
	Experiments []store.Experiment `json:"experiments"`
	Next        string             `json:"next,omitempty" doc:"Pass it as before to get the next page."`
}

func (h *Handlers) listExperiments(ctx context.Context, in *Paging) (*reply[experimentList], error) {
	fetch := func(page store.Page) ([]store.Experiment, error) { return h.Catalog.Experiments(ctx, page) }
	experiments, next, err := paged(store.Page(*in), fetch, func(e store.Experiment) string { return e.ID })
	return answer(experimentList{experiments, next}, err)
}

func (h *Handlers) experimentsPage(r *http.Request) (templ.Component, error) {
	list, err := h.listExperiments(r.Context(), new(pagingOf(r)))
	if err != nil {
		return nil, err
	}
	datasets, err := h.Catalog.Datasets(r.Context(), store.Page{Limit: view.PageLength})
	return templates.Experiments(view.Experiments(list.Body.Experiments), list.Body.Next, view.Datasets(datasets)), err
}
