package handlers

import (
	"context"
	"net/http"
	"strconv"

	"github.com/a-h/templ"

	"github.com/prequel/prequel/engine/fault"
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
	src, err := h.Store.Source(r.Context(), d.ID)
	if err != nil && fault.KindOf(err) != fault.NotFound {
		return nil, err
	}
	const versionsShown = 10
	before, _ := strconv.Atoi(r.URL.Query().Get("before")) // Anything else shows the newest.
	history, err := h.versionsOf(r.Context(), d, max(before, 0), versionsShown)
	return templates.Dataset(templates.DatasetPage{
		Dataset: d, Table: table, Jobs: jobs, Versions: history.Versions, Older: history.Next,
		SourcePrefixes: h.Sources.Allowed.Prefixes(), HasSource: src.Location != "",
	}), err
}
