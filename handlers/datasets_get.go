package handlers

import (
	"context"
	"net/http"
	"strconv"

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
	if err != nil {
		return nil, err
	}
	const versionsShown = 10
	before, _ := strconv.Atoi(r.URL.Query().Get("before")) // Anything else shows the newest.
	history, err := h.versionsOf(r.Context(), d, max(before, 0), versionsShown)
	return templates.Dataset(d, table, jobs, history.Versions, history.Next), err
}
