package handlers

import (
	"context"

	"github.com/prequel/prequel/engine/forecasting/query"
	"github.com/prequel/prequel/engine/report"
)

func (h *Handlers) simulatePrior(ctx context.Context, in *struct {
	Raw
	Series string `query:"series" doc:"Default: the first."`
},
) (*reply[[]query.Simulations], error) {
	values, err := readSettings(in.request)
	if err != nil {
		return nil, err
	}
	job, err := h.Catalog.Try(ctx, values)
	if err != nil {
		return nil, err
	}
	work, err := job.Forecasts()
	if err != nil {
		return nil, err
	}
	selection, err := work.Select(in.Series, "")
	if err != nil {
		return nil, err
	}
	return answer(work.SimulatePrior(ctx, selection))
}

func (h *Handlers) getStates(isSmoothed bool) func(context.Context, *Selecting) (*reply[[]report.Fan], error) {
	return func(ctx context.Context, in *Selecting) (*reply[[]report.Fan], error) {
		states := func(r query.Results, s report.Selection) ([]report.Fan, error) {
			return r.States(ctx, s, isSmoothed)
		}
		return resultsView(h, states)(ctx, in)
	}
}
