package handlers

import (
	"context"
	"net/http"

	"github.com/a-h/templ"

	"github.com/prequel/prequel/engine/overview"
	"github.com/prequel/prequel/internal/catalog"
	"github.com/prequel/prequel/templates"
)

func (h *Handlers) listSeries(ctx context.Context, in *struct {
	ByID
	overview.Query
},
) (*reply[overview.SeriesPage], error) {
	job, err := h.Store.Job(ctx, in.ID)
	if err != nil {
		return nil, err
	}
	all, err := h.Catalog.Overview(ctx, job)
	if err != nil {
		return nil, err
	}
	return answer(all.List(in.Query))
}

// seriesPage does not open the job, which takes long for many series.
func (h *Handlers) seriesPage(r *http.Request) (templ.Component, error) {
	job, err := h.Store.Job(r.Context(), r.PathValue("id"))
	if err != nil {
		return nil, err
	}
	s, err := catalog.ForecastSettings(job)
	if err != nil {
		return nil, err
	}
	d, err := h.Store.Dataset(r.Context(), job.Dataset)
	return templates.SeriesPage(job, s, d.Summary), err
}
