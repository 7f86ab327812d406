package handlers

import (
	"cmp"
	"context"

	"github.com/prequel/prequel/engine"
	"github.com/prequel/prequel/engine/amortize"
	"github.com/prequel/prequel/engine/control"
	"github.com/prequel/prequel/engine/forecasting/query"
	"github.com/prequel/prequel/engine/report"
	"github.com/prequel/prequel/store"
)

// Selecting is the input that chooses a job, and what to show of it.
type Selecting struct {
	ByID
	Series   string  `query:"series" doc:"For a chart: the series to show. Default: the first."`
	Target   string  `query:"target" doc:"For a chart: the target to show. Default: the first."`
	Episode  int     `query:"episode" minimum:"0" doc:"For a chart or the posterior: the episode. Default: the newest."`
	Source   string  `query:"source" enum:"backtest,issued" default:"backtest" doc:"For scores by lead: which forecasts to score."`
	Step     int     `query:"step" minimum:"0" doc:"For a grid's maps: the time step, from 1. Default: the last held-out one, or else the first that is forecast."`
	LeadTime int     `query:"lead_time" minimum:"0" doc:"For totals: the time steps to sum over. Default: the job's lead_time, or else the horizon."`
	Quantile float64 `query:"quantile" minimum:"0" maximum:"0.999" doc:"For totals: a level to give besides the job's own."`
	Set      int     `query:"set" minimum:"1" default:"1" doc:"For a figure of amortized inference: the data set, by its place in the file."`
}

// selection finds what the request names in a job of any kind.
func (in Selecting) selection(job *engine.Job, archive store.Archive) (report.Selection, error) {
	s, err := job.Select(in.Series, in.Target)
	s.Episode = in.Episode
	s.Issued = in.Source == "issued"
	s.Set = in.Set - 1
	s.Step = in.Step
	s.LeadTime = in.LeadTime
	s.Quantile = in.Quantile
	return s, cmp.Or(report.CheckFinished(archive, in.Episode), err)
}

// resultsView makes a route that answers with one view of a forecasting job's results.
func resultsView[T any](
	h *Handlers, build func(query.Results, report.Selection) (T, error),
) func(context.Context, *Selecting) (*reply[T], error) {
	return func(ctx context.Context, in *Selecting) (*reply[T], error) {
		var body T
		err := h.Catalog.Read(ctx, in.ID, func(job *engine.Job, archive store.Archive) error {
			work, err := job.Forecasts()
			if err != nil {
				return err
			}
			selection, err := in.selection(job, archive)
			if err == nil {
				body, err = build(work.Results(archive), selection)
			}
			return err
		})
		return answer(body, err)
	}
}

func (h *Handlers) getInference(ctx context.Context, in *ByID) (*reply[amortize.InferenceView], error) {
	var view amortize.InferenceView
	err := h.Catalog.ReadInference(ctx, in.ID, func(r amortize.Results) (err error) {
		view, err = r.View()
		return err
	})
	return answer(view, err)
}

func (h *Handlers) getCharts(ctx context.Context, in *ByID) (*reply[map[string]report.Lines], error) {
	var charts map[string]report.Lines
	err := h.Catalog.Read(ctx, in.ID, func(job *engine.Job, archive store.Archive) (err error) {
		charts, err = job.EpisodeCharts(archive)
		return err
	})
	return answer(charts, err)
}

func (h *Handlers) getReplay(ctx context.Context, in *struct {
	ByID
	Episode int `query:"episode" minimum:"0" doc:"Default: the newest."`
},
) (*reply[control.Replay], error) {
	var replay control.Replay
	err := h.Catalog.Read(ctx, in.ID, func(job *engine.Job, archive store.Archive) error {
		work, err := job.Control()
		if err == nil {
			replay, err = work.Results(archive).Replay(report.Selection{Episode: in.Episode})
		}
		return err
	})
	return answer(replay, err)
}
