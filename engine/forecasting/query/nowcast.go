package query

import (
	"slices"

	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/table"
)

// Nowcast summarises what a target's open values will become, in the order of their steps. Each is given as the first
// lead from its own step.
func (j *Job) Nowcast(series, target int) (all []forecast.Summary) {
	for step := j.Length - j.OpenSteps; step < j.Length; step++ {
		s := forecast.Summary{Series: series, Origin: step, Lead: 1, Target: target}
		draws := slices.Repeat([]float64{j.Outcome(s)}, j.DrawsFor(j.Settings.Quantiles))
		if table.Observed(draws[0]) && j.AddNowcastErrors(draws, series, target, step) {
			all = append(all, j.Summary(s, draws, j.Settings.Quantiles))
		}
	}
	return all
}
