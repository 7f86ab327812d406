package query

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/prequel/prequel/engine/cycles"
	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/report"
)

// Reasons say why the newest forecast of one target of one series is what it is.
type Reasons struct {
	Series   string           `json:"series"`
	Target   string           `json:"target"`
	Times    []string         `json:"times"`
	Horizons []int            `json:"horizons" doc:"How many time steps ahead each of the times is."`
	Mean     []float64        `json:"mean"`
	Effects  []Effect         `json:"effects"`
	Rest     []float64        `json:"rest" doc:"The mean less all the effects: the level and the seasons."`
	Parts    []cycles.Part    `json:"parts" doc:"The level, each cycle, and what is left, which add up to rest."`
	Charts   []report.Lines   `json:"charts" doc:"Of the level, and of all else that adds to it."`
	Levers   []forecast.Lever `json:"levers,omitempty" doc:"The effect of each covariate that seldom changes, such as a price."`
}

// Effect is what one thing adds to a forecast's mean, with all else as it is.
type Effect struct {
	Name    string    `json:"name"`
	Kind    string    `json:"kind" enum:"known,past,holiday,together"`
	Against string    `json:"against" doc:"What it is set against, in words."`
	Adds    []float64 `json:"adds" doc:"One for each of the times."`
	Total   float64   `json:"total"`
}

// Why forecasts again without each covariate and holiday in turn, under the same noise.
func (r Results) Why(ctx context.Context, s report.Selection) (Reasons, error) {
	j := r.Job
	state, err := r.newestState()
	if err != nil {
		return Reasons{}, err
	}
	drawn, err := j.Forecast(ctx, state, s.Series)
	if err != nil {
		return Reasons{}, err
	}
	e, err := newExplainer(ctx, j, state, []int{s.Series})
	if err != nil {
		return Reasons{}, err
	}
	reasons := e.reasonsOf(drawn.At, s.Target, drawn.Forecasts())
	reasons.Levers = forecast.LeversOf(j.Forecaster, drawn.At, s.Target, reasons.Target)
	reasons.Charts = chartsOf(reasons, j.Task, drawn.At.Step)
	return reasons, nil
}

// reasonsOf explains one target among the forecasts from an origin, of a series that the explainer was made for.
func (e *explainer) reasonsOf(at forecast.Origin, target int, forecasts []forecast.Summary) Reasons {
	reasons := Reasons{Series: e.Series[at.Series].Name, Target: e.Targets[target], Effects: []Effect{}}
	var leads []int
	for _, f := range forecasts {
		if f.Target == target && f.Lead != forecast.Total {
			leads = append(leads, f.Lead-1)
			reasons.Times = append(reasons.Times, e.Timeline.Label(f.Step()))
			reasons.Horizons = append(reasons.Horizons, f.Lead)
			reasons.Mean = append(reasons.Mean, f.Mean)
		}
	}
	reasons.Rest = slices.Clone(reasons.Mean)
	for _, m := range e.measured {
		effect := m.Effect
		effect.Adds = make([]float64, len(leads))
		for _, part := range partsOf(e.Plan, at.Series) {
			for i, lead := range leads {
				effect.Adds[i] += e.of(m.adds, part.Series)[lead*len(e.Targets)+target]
			}
		}
		effect.Total = floats.Sum(effect.Adds)
		floats.Sub(reasons.Rest, effect.Adds)
		reasons.Effects = append(reasons.Effects, effect)
	}
	reasons.Parts = cycles.Split(e.Task, at, target, leads, reasons.Rest)
	return reasons
}
