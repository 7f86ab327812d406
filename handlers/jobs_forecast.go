package handlers

import (
	"context"
	"encoding/json"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/prequel/prequel/engine/forecasting"
	"github.com/prequel/prequel/engine/forecasting/query"
	"github.com/prequel/prequel/engine/report"
	"github.com/prequel/prequel/internal/admission"
	"github.com/prequel/prequel/internal/catalog"
	"github.com/prequel/prequel/store"
)

// Waiting is the input of a route that waits for a job to catch up with its dataset.
type Waiting struct {
	Wait float64 `query:"wait" minimum:"0" maximum:"3600" default:"60" doc:"Seconds to wait for the job to take in the newest rows. After that the answer is a 409."`
}

func (w Waiting) patience() time.Duration { return time.Duration(w.Wait * float64(time.Second)) }

func (h *Handlers) forecast(ctx context.Context, in *struct {
	ByID
	Waiting
	Body *catalog.ForecastRequest
},
) (*huma.StreamResponse, error) {
	if in.Body == nil {
		in.Body = &catalog.ForecastRequest{}
	}
	if err := ownerOnly(ctx, "keep", in.Body.Keep); err != nil {
		return nil, err
	}
	if !in.Body.Partial {
		if err := h.Catalog.Await(ctx, in.ID, in.patience()); err != nil {
			return nil, err
		}
	}
	request, err := json.Marshal(in.Body)
	if err != nil {
		return nil, err
	}
	return h.spool(ctx, in.ID, string(request), nil, func(ctx context.Context, out *admission.Draft) error {
		return h.Catalog.WriteForecast(ctx, in.ID, *in.Body, out)
	})
}

func (h *Handlers) getForecast(ctx context.Context, in *Choosing) (*reply[catalog.Forecast], error) {
	return answer(h.Catalog.ChartedForecast(ctx, in.ID, in.Series, in.Target))
}

func (h *Handlers) getChanges(ctx context.Context, in *struct {
	ByID
	Waiting
	Series  string `query:"series" doc:"Default: each one."`
	Target  string `query:"target" doc:"Default: each one."`
	Since   int    `query:"since" minimum:"0" doc:"The dataset's version whose forecast to start from. Default: that of a day before the newest."`
	Partial bool   `query:"partial" doc:"Do not wait for the job to catch up."`
},
) (*reply[catalog.Changes], error) {
	if !in.Partial {
		if err := h.Catalog.Await(ctx, in.ID, in.patience()); err != nil {
			return nil, err
		}
	}
	return answer(h.Catalog.Changes(ctx, in.ID, in.Since, in.Series, in.Target))
}

// Choosing is the input that chooses a job's series and target.
type Choosing struct {
	ByID
	Series string `query:"series" doc:"Default: the first."`
	Target string `query:"target" doc:"Default: the first."`
}

// newestView makes a route that answers with one view of a job on its dataset's newest version.
func newestView[T any](
	h *Handlers, build func(context.Context, *forecasting.Work, report.Archive, report.Selection) (T, error),
) func(context.Context, *Choosing) (*reply[T], error) {
	return func(ctx context.Context, in *Choosing) (*reply[T], error) {
		var body T
		err := h.Catalog.ReadNewest(ctx, in.ID, func(work *forecasting.Work, archive store.Archive) error {
			selection, err := work.Select(in.Series, in.Target)
			if err == nil {
				body, err = build(ctx, work, archive, selection)
			}
			return err
		})
		return answer(body, err)
	}
}

func future(_ context.Context, w *forecasting.Work, _ report.Archive, s report.Selection) (query.Future, error) {
	return w.Future(s), nil
}

func reasons(
	ctx context.Context, w *forecasting.Work, a report.Archive, s report.Selection,
) (query.Reasons, error) {
	return w.Results(a).Why(ctx, s)
}

func mapSteps(
	_ context.Context, w *forecasting.Work, a report.Archive, s report.Selection,
) (query.MapSteps, error) {
	return w.Results(a).MapSteps(s)
}

type surpriseList struct {
	Surprises []query.Surprise `json:"surprises"`
}

func surprises(ctx context.Context, w *forecasting.Work, a report.Archive, s report.Selection) (surpriseList, error) {
	s.OneSeries = true
	s.OneTarget = true
	all, err := w.Results(a).Surprises(ctx, s)
	return surpriseList{all}, err
}
