package handlers

import (
	"context"
	"net/http"

	"github.com/a-h/templ"

	"github.com/prequel/prequel/engine/assimilate"
	"github.com/prequel/prequel/store"
	"github.com/prequel/prequel/templates"
)

func (h *Handlers) listSeries(ctx context.Context, in *struct {
	ByID
	assimilate.ListQuery
},
) (*reply[assimilate.SeriesList], error) {
	var list assimilate.SeriesList
	err := h.Catalog.ReadNewest(ctx, in.ID, func(work *assimilate.Work, archive store.Archive) (err error) {
		list, err = work.Results(archive).List(ctx, in.ListQuery)
		return err
	})
	return answer(list, err)
}

func (h *Handlers) seriesPage(r *http.Request) (templ.Component, error) {
	page, job, err := h.openJobPage(r)
	if err != nil {
		return nil, err
	}
	work, err := job.Forecasts()
	return templates.SeriesPage(page, work), err
}
