package handlers

import (
	"context"
	"net/http"

	"github.com/a-h/templ"

	"github.com/prequel/prequel/internal/view"
	"github.com/prequel/prequel/store"
	"github.com/prequel/prequel/templates"
)

type datasetList struct {
	Datasets []store.Dataset `json:"datasets"`
	Next     string          `json:"next,omitempty" doc:"Pass it as before to get the next page."`
}

func (h *Handlers) listDatasets(ctx context.Context, in *Paging) (*reply[datasetList], error) {
	fetch := func(page store.Page) ([]store.Dataset, error) { return h.Catalog.Datasets(ctx, page) }
	datasets, next, err := paged(store.Page(*in), fetch, func(d store.Dataset) string { return d.ID })
	return answer(datasetList{datasets, next}, err)
}

func (h *Handlers) datasetsPage(r *http.Request) (templ.Component, error) {
	list, err := h.listDatasets(r.Context(), new(pagingOf(r)))
	return templates.Datasets(view.Datasets(list.Body.Datasets), list.Body.Next), err
}
