package table

import "slices"

// RunningAhead picks those of some columns that, in most series, go on after another of them has ended, as a
// covariate that is known in advance does. It takes at least some steps, since a column may merely lag, and at
// most a tenth of all, since one may have been given up.
func (t *Table) RunningAhead(names []string, fewestSteps int) (ahead []string) {
	if len(names) < 2 {
		return nil
	}
	votes := make([]int, len(names))
	ends := make([]int, len(names))
	for _, s := range t.Series {
		for i, name := range names {
			_, ends[i] = s.Values(slices.Index(t.Columns, name)).Span()
		}
		for i, end := range ends {
			isBehind := func(other int) bool {
				return other > 0 && end-other >= fewestSteps && end-other <= max(t.Steps/10, fewestSteps)
			}
			if slices.ContainsFunc(ends, isBehind) {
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
