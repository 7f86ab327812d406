package handlers

import (
	"context"
	"net/http"

	"github.com/a-h/templ"

	"github.com/prequel/prequel/engine/overview"
	"github.com/prequel/prequel/templates"
)

func (h *Handlers) listSeries(ctx context.Context, in *struct {
	ByID
	overview.Query
},
) (*reply[overview.SeriesPage], error) {
	return answer(h.Catalog.ListSeries(ctx, in.ID, in.Query))
}

func (h *Handlers) seriesPage(r *http.Request) (templ.Component, error) {
	page, err := h.pages().Series(r.Context(), r.PathValue("id"))
	return templates.SeriesPage(page), err
}
