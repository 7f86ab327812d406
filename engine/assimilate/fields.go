package assimilate

import (
	"cmp"
	"context"
	"slices"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/features"
	"github.com/prequel/prequel/engine/internal/simd"
	"github.com/prequel/prequel/engine/model"
	"github.com/prequel/prequel/engine/random"
	"github.com/prequel/prequel/engine/table"
)

// chooseModel returns the table's grid if all of it is to be forecast, and then makes every cell a target.
func (s *Settings) chooseModel(data *table.Table) (*table.Grid, error) {
	grid := data.Grid
	if grid == nil || len(s.Targets) > 0 && !slices.Equal(s.Targets, []string{grid.Variable}) {
		if s.Model = cmp.Or(s.Model, "gru"); s.Model == "unet" || s.Patch > 0 {
			return nil, fault.Invalidf("model unet and patch are for a whole grid: a NetCDF file, or a table with columns time, lat, lon and a value")
		}
		return nil, s.chooseRoles(data)
	}
	s.Targets, s.Model = data.Columns, cmp.Or(s.Model, "unet")
	switch {
	case len(s.Known)+len(s.Past) > 0:
		return nil, fault.Invalidf("known and past: a grid has no covariates")
	case s.Model == "unet" && s.Features != "auto":
		return nil, fault.Invalidf("features: model unet has its own, which are auto")
	case s.Patch > 0 && (s.Score != "energy" || s.Beta != 1):
		return nil, fault.Invalidf("patch is for the energy score, with beta 1")
	}
	return grid, nil
}

// fitField fills in the defaults that differ for a U-net. With so many weights one particle takes
// nearly all the weight at each stage, so the work goes into one long chain and not into several.
func (s *Settings) fitField(data *table.Table, steps int) {
	training := max(steps-s.Holdout, FewestSteps)
	s.Window, s.Horizon, s.Episode = cmp.Or(s.Window, 3), cmp.Or(s.Horizon, DefaultHorizon(data, training)), cmp.Or(s.Episode, min(365, max(10, (training+4)/5)))
	s.Chains, s.Thin, s.Batch, s.Draws = cmp.Or(s.Chains, 1), cmp.Or(s.Thin, min(50, max(5, s.Episode/7))), cmp.Or(s.Batch, 8), cmp.Or(s.Draws, 2)
	s.ChainLength, s.MaxStages, s.ForecastDraws = cmp.Or(s.ChainLength, 8), cmp.Or(s.MaxStages, 6), cmp.Or(s.ForecastDraws, 256)
	s.BacktestEvery = cmp.Or(s.BacktestEvery, max(s.Horizon, training*len(s.Targets)*s.Horizon/250_000)|1)
	if cycles := data.Timeline.Cycles(); s.Periods == nil {
		// Weather knows the year, and the day if the steps are shorter, but not the week.
		s.Periods = slices.DeleteFunc(append([]float64{}, cycles...), func(cycle float64) bool {
			days := 365.25 * cycle / cycles[len(cycles)-1]
			return days < 0.9 || days > 1.1 && days < 365 || cycle > float64(training)
		})
	}
}

// trainedLeads is how far the forecaster sees by itself. A U-net gets further by feeding its draws back in.
func (j *Job) trainedLeads() int {
	if j.Settings.Model == "unet" {
		return 1
	}
	return j.Settings.Horizon
}

// rollOut is Runner.Sample for one origin of a field, over the whole horizon.
func (j *Job) rollOut(ctx context.Context, runner *model.Runner, mix model.Mixture, at features.Origin, each int, key random.Key) (simd.Matrix, error) {
	cells, draws := len(j.Settings.Targets), each*len(mix.Members)
	all := simd.Matrix{Rows: j.Settings.Horizon * cells, Cols: draws, Data: make([]float32, j.Settings.Horizon*cells*draws)}
	paths := j.examples.Encoder.(*features.Field).Rollout(at, draws)
	for path := range draws {
		member := model.Mixture{Members: mix.Members[path/each:][:1], ExtraNoise: mix.ExtraNoise}
		for lead := range j.Settings.Horizon {
			change := runner.Sample(member, paths, []int{path}, 1, key.At(lead)).Data
			paths.Extend(path, func(cell int) float32 { return change[cell] })
			for cell, v := range change {
				if lead > 0 {
					v += all.Row((lead-1)*cells + cell)[path]
				}
				all.Row(lead*cells + cell)[path] = v
			}
		}
		if err := ctx.Err(); err != nil {
			return all, err
		}
	}
	return all, nil
}

// Draws are forecasts of every target at one step, by target and draw; nil for a target not yet
// observed. They come from the step before it, or from the newest observation where that is earlier.
func (j *Job) Draws(ctx context.Context, s State, step int) (draws [][]float64, err error) {
	at, key := features.Origin{Step: min(step, j.length)}, j.seed.At(forecastStream).At(0)
	if step < j.length {
		key = j.seed.At(holdoutStream).At(-1 - step)
	}
	draws = make([][]float64, len(j.Settings.Targets))
	err = j.sample(ctx, j.predictive(s), []features.Origin{at}, j.Settings.ForecastDraws, key, func(_ int, p paths) {
		for target := range draws {
			if at.Step > j.series[0].firsts[target] {
				draws[target] = slices.Clone(p.cell(step-at.Step, target))
			}
		}
	})
	return draws, err
}
