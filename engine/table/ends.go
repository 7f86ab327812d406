package table

import "slices"

// Present is the number of a series' steps that have happened. That is up to the newest observation of some
// targets or, with no targets, up to the end of the column that ends first. Later values are expectations.
func (t *Table) Present(series int, targets []string) int {
	earliest, newestTarget := t.Steps, 0
	for column, name := range t.Columns {
		_, end := t.Series[series].Values(column).Span()
		if t.Grid != nil || slices.Contains(targets, name) {
			newestTarget = max(newestTarget, end)
		} else if end > 0 {
			earliest = min(earliest, end)
		}
	}
	if t.Grid == nil && len(targets) == 0 {
		return earliest
	}
	return newestTarget
}

// RunningAhead picks those of some columns that, in most series, go on for a few steps after another
// of them has ended, as a covariate that is known in advance does.
func (t *Table) RunningAhead(names []string) (ahead []string) {
	if len(names) < 2 {
		return nil
	}
	votes := make([]int, len(names))
	ends := make([]int, len(names))
	for series := range t.Series {
		earliest := t.Steps
		for i, name := range names {
			ends[i] = t.Present(series, []string{name})
			if ends[i] > 0 {
				earliest = min(earliest, ends[i])
			}
		}
		for i, end := range ends {
			if end > earliest && end-earliest <= t.Steps/10 {
				votes[i]++
			}
		}
	}
	for i, name := range names {
		if 2*votes[i] > len(t.Series) {
			ahead = append(ahead, name)
		}
	}
	return ahead
}
