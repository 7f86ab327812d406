package assimilate

import (
	"maps"
	"math"
	"slices"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/table"
)

// WithFuture returns the job as it would be if the known covariates took the given values, one for
// each lead, after the newest observation of a series, or of every series if the name is empty.
func (w *Work) WithFuture(series string, future map[string][]float64) (*Job, error) {
	if len(future) == 0 {
		return w.Job, nil
	}
	var changes []table.Change
	for _, name := range slices.Sorted(maps.Keys(future)) {
		if !slices.Contains(w.Known, name) {
			return nil, fault.Invalidf("future: %s is not among the job's known covariates, which are: %s",
				fault.Quote(name), fault.List(w.Known))
		}
		if len(future[name]) != w.Horizon || slices.ContainsFunc(future[name], math.IsNaN) {
			return nil, fault.Invalidf("future: %s needs %d numbers, one for each time step ahead",
				fault.Quote(name), w.Horizon)
		}
		column, _ := w.data.Column(name) // A known covariate is a column.
		for i, s := range w.Series {
			if series == "" || series == s.Name {
				values := table.Values{Start: s.End, Data: future[name]}
				changes = append(changes, table.Change{Series: i, Column: column, Values: values})
			}
		}
	}
	return New(w.Settings, w.seed, w.data.With(changes...), w.pool)
}
