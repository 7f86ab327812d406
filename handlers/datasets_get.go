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
	return answer(h.Catalog.Dataset(ctx, in.ID))
}

func (h *Handlers) datasetPage(r *http.Request) (templ.Component, error) {
	before, _ := strconv.Atoi(r.URL.Query().Get("before")) // Anything else shows the newest.
	page, err := h.pages().Dataset(r.Context(), r.PathValue("id"), max(before, 0))
	if page.Dataset.Question != "" {
		return templates.DraftDataset(page.Dataset), err
	}
	return templates.Dataset(page), err
}
