package engine

import (
	"maps"
	"math"
	"slices"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/table"
)

// WithFuture returns the job as it would be if the known covariates took the given values, one for
// each lead, after the newest observation of a series, or of every series if the name is empty.
func (j *Job) WithFuture(series string, future map[string][]float64) (*Job, error) {
	a, err := j.assimilation()
	if err != nil || len(future) == 0 {
		return j, err
	}
	var changes []table.Change
	horizon := j.Settings.Horizon
	for _, name := range slices.Sorted(maps.Keys(future)) {
		if !slices.Contains(j.Settings.Known, name) {
			return nil, fault.Invalidf("future: %s is not among the job's known covariates, which are: %s", fault.Quote(name), fault.List(j.Settings.Known))
		}
		if len(future[name]) != horizon || slices.ContainsFunc(future[name], math.IsNaN) {
			return nil, fault.Invalidf("future: %s needs %d numbers, one for each time step ahead", fault.Quote(name), horizon)
		}
		column, _ := j.inputs.Column(name) // A known covariate is a column.
		for i, id := range j.inputs.SeriesNames() {
			if series == "" || series == id {
				changes = append(changes, table.Change{Series: i, Column: column, Values: table.Values{Start: a.Origin(i), Data: future[name]}})
			}
		}
	}
	return NewJob(j.Settings, Inputs{Table: j.inputs.With(changes...)}, j.pool)
}
