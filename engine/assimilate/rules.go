package assimilate

import (
	"context"
	"math"
	"slices"

	"github.com/prequel/prequel/engine/features"
	"github.com/prequel/prequel/engine/random"
)

// naive forecasts each target's last value, plus the changes that followed some recent origin before a step.
func (j *Job) naive(before int) sampler {
	const history = 500
	horizon, targets := j.Settings.Horizon, len(j.Settings.Targets)
	return func(ctx context.Context, origins []features.Origin, draws int, key random.Key, visit func(int, paths)) error {
		return j.pool.Each(ctx, len(origins), func(_, i int) error {
			at, stream, p := origins[i], key.At(i).Stream(), newPaths(horizon, targets, draws)
			for draw := range draws {
				past := before - horizon - int(stream.Float64()*float64(min(history, max(before-horizon, 0))))
				for target := range targets {
					base, then, floor := j.Newest(at.Series, target, at.Step), j.Newest(at.Series, target, past), j.Floor(at.Series, target, at.Step)
					for lead := range horizon {
						value := base
						if change := j.Newest(at.Series, target, past+lead+1) - then; features.Observed(change) {
							value += change
						}
						p.cell(lead, target)[draw] = max(value, floor)
					}
				}
			}
			visit(i, p)
			return nil
		})
	}
}

// climatology forecasts the values, before a step, at about the same point of the longest cycle:
// within a 24th of it. Where no whole cycle has passed, any earlier values will do.
func (j *Job) climatology(before int) sampler {
	horizon, targets, period := j.Settings.Horizon, len(j.Settings.Targets), slices.Max(append([]float64{1}, j.Settings.Periods...))
	return func(ctx context.Context, origins []features.Origin, draws int, key random.Key, visit func(int, paths)) error {
		return j.pool.Each(ctx, len(origins), func(_, i int) error {
			at, stream, p := origins[i], key.At(i).Stream(), newPaths(horizon, targets, draws)
			var like []int
			for past := range max(before-horizon+1, 1) {
				if float64(before-horizon) < period || math.Abs(math.Remainder(float64(at.Step-past), period)) <= max(period/24, 0.5) {
					like = append(like, past)
				}
			}
			for draw := range draws {
				past := like[int(stream.Float64()*float64(len(like)))]
				for cell := range horizon * targets {
					value := j.Observation(at.Series, cell%targets, past+cell/targets)
					if !features.Observed(value) {
						value = j.Newest(at.Series, cell%targets, at.Step)
					}
					p.values[cell*draws+draw] = value
				}
			}
			visit(i, p)
			return nil
		})
	}
}
