package query

import (
	"cmp"
	"context"
	"math"

	"gonum.org/v1/gonum/stat"

	"github.com/prequel/prequel/engine/assimilate"
	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/report"
)

// MapSteps are the time steps that a grid's maps are offered for, counted from 1.
type MapSteps struct {
	First   int      `json:"first"`
	Default int      `json:"default"`
	Times   []string `json:"times" doc:"One for each step from the first."`
}

// MapSteps returns the held-out steps, or else the newest that were learned from, and then the horizon.
func (r Results) MapSteps(report.Selection) (m MapSteps, err error) {
	const learned = 30
	if r.Job.Grid == nil {
		return m, fault.Invalidf("this job does not forecast a whole grid")
	}
	observed, s := r.Job.Length, r.Job.Settings
	m = MapSteps{First: max(1, observed-cmp.Or(s.Holdout, learned)) + 1, Default: observed + 1}
	if s.Holdout > 0 {
		m.Default = observed
	}
	for step := m.First; step <= observed+s.Horizon; step++ {
		m.Times = append(m.Times, r.Job.Timeline.Label(step-1))
	}
	return m, nil
}

const drawsShown = 3

// FieldForecast has a value, or NaN, for each cell in each of its fields.
type FieldForecast struct {
	Step                                 int // from 0
	Observed, Newest, Mean, Spread, Miss []float64
	Draws                                [drawsShown][]float64
}

// FieldForecast forecasts a whole grid at the selected step.
func (r Results) FieldForecast(ctx context.Context, s report.Selection) (f FieldForecast, err error) {
	steps, err := r.MapSteps(s)
	f.Step = cmp.Or(s.Step, steps.Default) - 1
	if err != nil {
		return f, err
	}
	if last := steps.First + len(steps.Times) - 1; f.Step < 1 || f.Step >= last {
		return f, fault.Invalidf("step must be from 2 to %d", last)
	}
	state, err := r.State(0)
	if err != nil {
		return f, err
	}
	cells, err := r.Job.Draws(ctx, state, f.Step)
	for cell, draws := range cells {
		if draws == nil {
			draws = []float64{math.NaN()}
		}
		mean, sd := stat.PopMeanStdDev(draws, nil)
		f.Observed = append(f.Observed, r.Job.Observation(0, cell, f.Step))
		f.Newest = append(f.Newest, r.Job.Newest(forecast.Origin{Step: f.Step}, cell))
		f.Mean = append(f.Mean, mean)
		f.Spread = append(f.Spread, sd)
		f.Miss = append(f.Miss, mean-f.Observed[cell])
		for i := range f.Draws {
			f.Draws[i] = append(f.Draws[i], draws[i*len(draws)/drawsShown])
		}
	}
	return f, err
}

// Draws are forecasts of every target of the first series at one step, by target and draw; nil for a target
// not yet observed. They come from the step before it, or from the newest observation where that is earlier.
func (j *Job) Draws(ctx context.Context, s assimilate.State, step int) ([][]float64, error) {
	at := forecast.Origin{Step: min(step, j.Length)}
	key := j.Seed.At(assimilate.ForecastStream).At(0)
	if step < j.Length {
		key = j.Seed.At(assimilate.HoldoutStream).At(-1 - step)
	}
	var paths forecast.Paths
	keep := func(_ int, drawn forecast.Paths) { paths.Set(drawn) }
	err := j.Predictive(s)(ctx, []forecast.Origin{at}, j.Settings.ForecastDraws, key, keep)
	if err != nil {
		return nil, err
	}
	draws := make([][]float64, paths.Targets)
	for target := range draws {
		if j.HasBegun(at, target) {
			draws[target] = paths.Cell(step-at.Step, target)
		}
	}
	return draws, nil
}
