package engine

import (
	"maps"
	"slices"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/features"
)

// WithFuture returns the job as it would be if the known covariates took the given values, one for
// each lead, after the newest observation of a series, or of every series if the name is empty.
func (j *Job) WithFuture(series string, future map[string][]float64) (*Job, error) {
	a, err := j.assimilation()
	if err != nil || len(future) == 0 {
		return j, err
	}
	horizon, steps := j.Settings.Horizon, j.inputs.Steps
	for i := range j.inputs.Series {
		steps = max(steps, a.Origin(i)+horizon)
	}
	table := j.inputs.Extended(steps)
	for _, name := range slices.Sorted(maps.Keys(future)) {
		if !slices.Contains(j.Settings.Known, name) {
			return nil, fault.Invalidf("future: %s is not among the job's known covariates, which are: %s", fault.Quote(name), fault.List(j.Settings.Known))
		}
		if len(future[name]) != horizon || slices.ContainsFunc(future[name], func(v float64) bool { return !features.Observed(v) }) {
			return nil, fault.Invalidf("future: %s needs %d numbers, one for each time step ahead", fault.Quote(name), horizon)
		}
		column, _ := table.Column(name) // A known covariate is a column.
		for i, id := range table.Series {
			if series == "" || series == id {
				copy(column.Values[i][a.Origin(i):], future[name])
			}
		}
	}
	return NewJob(j.Settings, Inputs{Table: table}, j.pool)
}
