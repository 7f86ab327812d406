package dataset

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/prequel/prequel/engine/fault"
)

// Growth is how appended rows have changed a table.
type Growth struct {
	Rows     int `json:"rows" doc:"New rows."`
	Filled   int `json:"filled" doc:"Values where there were none, in new rows or old."`
	Replaced int `json:"replaced" doc:"Covariates' values beyond the newest observation that were replaced."`
	Revised  int `json:"revised" doc:"Past values that were corrected."`

	// FirstRevision describes one of the revised values.
	FirstRevision string `json:"-"`
}

// Compare says how a table has grown into another. Values after the newest observation of the
// targets are expectations, which may change; with no targets, the column that ends first stands in.
// Unless gapsMeant is set, rows that start most of a year after the last are taken for a slip.
func Compare(old, grown *Table, targets []string, gapsMeant bool) (Growth, error) {
	g := Growth{Rows: grown.Summary.Rows - old.Summary.Rows}
	// A few rows may not have shown the time step yet.
	const settledSteps = 20
	was, is := old.Timeline, grown.Timeline
	if was.Label(0) != is.Label(0) {
		return g, fault.Invalidf("the dataset starts at %s, and rows before that cannot be added to it; upload the whole history as a new dataset", was.Label(0))
	} else if old.Steps >= settledSteps && (was.unit != is.unit || was.stride != is.stride) {
		return g, fault.Invalidf("some row's time falls between the dataset's time steps, which go on %s, %s and so on%s; remove that row",
			was.Label(old.Steps), was.Label(old.Steps+1), map[unit]string{weekdays: ", on weekdays only"}[was.unit])
	}
	if from, to := grown.longestSilence(old.Steps); is.calendar && !gapsMeant && to-from > 10 && is.Clock(to).Sub(is.Clock(from)) > 300*24*time.Hour {
		return g, fault.Invalidf("the rows jump from %s to %s; correct the date if it is mistyped, or else send them with gaps=missing", is.Label(from), is.Label(to))
	}
	steps := grown.stepsOf(old)
	for series := range grown.Series {
		present := old.present(series, targets)
		for _, column := range grown.Columns {
			before := missing(grown.Steps)
			if c, err := old.Column(column.Name); err == nil && series < len(old.Series) {
				for step, v := range c.Values[series] {
					before[steps[step]] = v
				}
			}
			for step, v := range column.Values[series] {
				switch {
				case math.IsNaN(v) || v == before[step]:
				case math.IsNaN(before[step]):
					g.Filled++
				case present == 0 || step > steps[present-1]:
					g.Replaced++
				default:
					if g.Revised++; g.Revised == 1 {
						g.FirstRevision = fmt.Sprintf("%s%s at %s from %g to %g", fault.Quote(column.Name), grown.ofSeries(series), is.Label(step), before[step], v)
					}
				}
			}
		}
	}
	return g, nil
}

// longestSilence returns the two steps with values, the later no earlier than start, that are furthest apart with none between.
func (t *Table) longestSilence(start int) (from, to int) {
	last := start - 1
	for step := start; step < t.Steps; step++ {
		if slices.ContainsFunc(t.Columns, func(c Column) bool {
			return slices.ContainsFunc(c.Values, func(values []float64) bool { return !math.IsNaN(values[step]) })
		}) {
			if step-last > to-from {
				from, to = last, step
			}
			last = step
		}
	}
	return from, to
}

// stepsOf returns, for each step of a table that this one has grown from, the step that it has become.
func (t *Table) stepsOf(old *Table) []int {
	steps, step := make([]int, old.Steps), 0
	for i := range steps {
		for step < t.Steps-1 && t.Timeline.Position(step) < old.Timeline.Position(i) {
			step++
		}
		steps[i] = step
	}
	return steps
}

// present is the number of a series' steps that have happened.
func (t *Table) present(series int, targets []string) int {
	if series >= len(t.Series) {
		return 0
	}
	earliest, newestTarget := t.Steps, 0
	for _, c := range t.Columns {
		end := t.Steps
		for end > 0 && math.IsNaN(c.Values[series][end-1]) {
			end--
		}
		if t.Grid != nil || slices.Contains(targets, c.Name) {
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
			ends[i] = t.present(series, []string{name})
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

func (t *Table) ofSeries(series int) string {
	if t.Series[series] == "" {
		return ""
	}
	return " of " + fault.Quote(t.Series[series])
}
