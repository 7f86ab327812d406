package handlers

import (
	"context"

	"github.com/prequel/prequel/engine"
	"github.com/prequel/prequel/engine/report"
	"github.com/prequel/prequel/store"
)

// Selecting is the input that chooses a job, and what to show of it.
type Selecting struct {
	ByID
	Series  string `query:"series" doc:"For a chart: the series to show. Default: the first."`
	Target  string `query:"target" doc:"For a chart: the target to show. Default: the first."`
	Episode int    `query:"episode" minimum:"0" doc:"For a chart or the posterior: the episode. Default: the newest."`
	Source  string `query:"source" enum:"backtest,issued" default:"backtest" doc:"For scores by lead: which forecasts to score."`
	Step    int    `query:"step" minimum:"0" doc:"For a grid's maps: the time step, from 1. Default: the last held-out one, or else the first that is forecast."`
	Set     int    `query:"set" minimum:"1" default:"1" doc:"For a figure of amortized inference: the data set, by its place in the file."`
}

// selection finds what the request names in a job of any kind.
func (in Selecting) selection(job *engine.Job, archive store.Archive) (s report.Selection, err error) {
	if results, wrongKind := job.Results(archive); wrongKind == nil {
		s, err = results.Select(in.Series, in.Target, in.Episode)
	} else {
		s.Episode, err = in.Episode, report.CheckFinished(archive, in.Episode)
	}
	s.Issued, s.Set, s.Step = in.Source == "issued", in.Set-1, in.Step
	return s, err
}

// view makes a route that answers with one view of a forecasting job's results.
func view[T any](h *Handlers, build func(report.Results, report.Selection) (T, error)) func(context.Context, *Selecting) (*reply[T], error) {
	return func(ctx context.Context, in *Selecting) (*reply[T], error) {
		var body T
		err := h.Catalog.Read(ctx, in.ID, func(job *engine.Job, archive store.Archive) error {
			results, err := job.Results(archive)
			if err != nil {
				return err
			}
			selection, err := in.selection(job, archive)
			if err == nil {
				body, err = build(results, selection)
			}
			return err
		})
		return answer(body, err)
	}
}

func (h *Handlers) getInference(ctx context.Context, in *ByID) (*reply[report.InferenceView], error) {
	var view report.InferenceView
	err := h.Catalog.ReadInference(ctx, in.ID, func(r report.Inference) (err error) {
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
) (*reply[report.Replay], error) {
	var replay report.Replay
	err := h.Catalog.Read(ctx, in.ID, func(job *engine.Job, archive store.Archive) error {
		results, err := job.Control(archive)
		if err == nil {
			replay, err = results.Replay(report.Selection{Episode: in.Episode})
		}
		return err
	})
	return answer(replay, err)
}
