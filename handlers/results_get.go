package handlers

import (
	"context"

	"github.com/prequel/prequel/engine/report"
)

// Selecting is the input that chooses a job, and what to show of it.
type Selecting struct {
	ByID
	Series  string `query:"series" doc:"For a chart: the series to show. Default: the first."`
	Target  string `query:"target" doc:"For a chart: the target to show. Default: the first."`
	Episode int    `query:"episode" minimum:"0" doc:"For a chart or the posterior: the episode. Default: the newest."`
	Source  string `query:"source" enum:"backtest,issued" default:"backtest" doc:"For scores by lead: which forecasts to score."`
}

func (h *Handlers) readSelected(ctx context.Context, in Selecting, use func(report.Results, report.Selection) error) error {
	return h.Catalog.ReadResults(ctx, in.ID, func(results report.Results) error {
		selection, err := results.Select(in.Series, in.Target, in.Episode)
		if err != nil {
			return err
		}
		selection.Issued = in.Source == "issued"
		return use(results, selection)
	})
}

// view makes a route that answers with one view of a job's results.
func view[T any](h *Handlers, build func(report.Results, report.Selection) (T, error)) func(context.Context, *Selecting) (*reply[T], error) {
	return func(ctx context.Context, in *Selecting) (*reply[T], error) {
		var body T
		err := h.readSelected(ctx, *in, func(results report.Results, selection report.Selection) (err error) {
			body, err = build(results, selection)
			return err
		})
		return answer(body, err)
	}
}
