package handlers

import (
	"context"
	"net/http"

	"github.com/a-h/templ"

	"github.com/prequel/prequel/store"
	"github.com/prequel/prequel/templates"
)

func (h *Handlers) getDataset(ctx context.Context, in *ByID) (*reply[store.Dataset], error) {
	return answer(h.Store.Dataset(ctx, in.ID))
}

func (h *Handlers) datasetPage(r *http.Request) (templ.Component, error) {
	d, err := h.Store.Dataset(r.Context(), r.PathValue("id"))
	if err != nil {
		return nil, err
	}
	if d.Question != nil {
		return templates.DraftDataset(d), nil
	}
	table, err := h.Catalog.Table(r.Context(), d)
	if err != nil {
		return nil, err
	}
	jobs, err := h.Store.Jobs(r.Context(), d.ID, store.Page{Limit: pageLength})
	return templates.Dataset(d, table, jobs), err
}
