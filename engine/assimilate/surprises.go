package assimilate

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/metric"
	"github.com/prequel/prequel/engine/table"
)

// Reading sets one observation against the forecast from the step before it.
type Reading struct {
	Series, Step, Target int
	Mean                 float64
	// TailChance is that of a reading at least as far out, on its side, or else of so long a run of one value.
	TailChance float64
	IsStuck    bool
}

// NotableChance is the tail chance below which a reading is listed and marked.
const NotableChance = 0.005

// JudgeReading is false for a step with no value or no forecast. It reorders the draws.
func (p Plan) JudgeReading(at forecast.Origin, target int, paths forecast.Paths) (Reading, bool) {
	series, draws := &p.Series[at.Series], paths.Cell(0, target)
	values := series.Targets[target]
	if !table.Observed(values.At(at.Step)) || !p.HasBegun(at, target) || paths.IsClosed(0, target) {
		return Reading{}, false
	}
	below, above := metric.TailChances(draws, values.At(at.Step))
	if series.IsCensored(at.Step) {
		below = 1
	}
	r := Reading{at.Series, at.Step, target, stat.Mean(draws, nil), min(below, above), false}
	if run := chanceOfRun(values, at.Step); run < NotableChance && !series.IsCensored(at.Step) {
		r.TailChance = min(r.TailChance, run)
		r.IsStuck = true
	} else if hasRecovered(values, at.Step) {
		r.TailChance = 0.5
	}
	return r, true
}

// hasRecovered is true of a value that ends a stuck run, and is like those before. Its forecast rested on that run.
func hasRecovered(values table.Values, step int) bool {
	const history = 200
	if chanceOfRun(values, step-1) >= NotableChance {
		return false
	}
	value, earlier := values.At(step), values.Between(max(step-history, 0), step)
	return slices.ContainsFunc(earlier, func(v float64) bool { return v <= value }) &&
		slices.ContainsFunc(earlier, func(v float64) bool { return v >= value })
}

// chanceOfRun is that of a run of one value that is as long as the one up to a step, by the runs before it. It is 1
// if that value has had a run half as long, as zero has each night in sunshine.
func chanceOfRun(values table.Values, step int) float64 {
	const history, fewest = 1000, 20
	value, start := values.At(step), step
	for step-start < history && values.At(start-1) == value {
		start--
	}
	length := step - start + 1
	if length == 1 {
		return 1
	}
	earlier := slices.DeleteFunc(slices.Clone(values.Between(max(start-history, 0), start)), math.IsNaN)
	if len(earlier) < fewest {
		return 1
	}
	var runs, asLong float64
	for from, to := 0, 0; from < len(earlier); from = to {
		for to < len(earlier) && earlier[to] == earlier[from] {
			to++
		}
		if earlier[from] == value && to-from > 1 && 2*(to-from) >= length {
			return 1
		}
		runs++
		if to-from >= length {
			asLong++
		}
	}
	repeats := (float64(len(earlier)) - runs + 1) / float64(len(earlier)+1)
	return max(asLong/runs, math.Pow(repeats, float64(length-1)))
}

// findSurprises records the notable readings of an episode, if the job is to keep them all.
func (j stepper) findSurprises(ctx context.Context, before State, out *Outcome) error {
	if j.Settings.Surprises != "all" {
		return nil
	}
	from, to := j.StepsOf(out.Record.Episode)
	origins := j.Origins(max(from, j.firstOrigin()), to, 1)
	byOrigin := make([][]Reading, len(origins))
	source := forecast.SourceOf(j.Task, j.Forecaster, j.Mixture(before, j.Members()), j.Pool)
	key := j.Seed.At(surpriseStream).At(out.Record.Episode)
	err := source(ctx, origins, j.Settings.ForecastDraws, key, func(i int, paths forecast.Paths) {
		for target := range j.Targets {
			if r, ok := j.JudgeReading(origins[i], target, paths); ok && r.TailChance < NotableChance {
				byOrigin[i] = append(byOrigin[i], r)
			}
		}
	})
	out.Surprises = append([]Reading{}, slices.Concat(byOrigin...)...)
	return err
}
