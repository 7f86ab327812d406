package ingest

import (
	"fmt"
	"time"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/table"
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
func Compare(old, grown *table.Table, targets []string, gapsMeant bool) (Growth, error) {
	g := Growth{Rows: grown.Summary.Rows - old.Summary.Rows}
	if err := checkTimes(old, grown, gapsMeant); err != nil {
		return g, err
	}
	c := comparison{old: old, grown: grown, steps: grownSteps(old, grown)}
	for series := range grown.Series {
		lastPast := -1
		if series < len(old.Series) {
			if present := old.Present(series, targets); present > 0 {
				lastPast = c.steps[present-1]
			}
		}
		for column := range grown.Columns {
			c.count(&g, series, column, lastPast)
		}
	}
	return g, nil
}

func checkTimes(old, grown *table.Table, gapsMeant bool) error {
	const settledSteps = 20 // Fewer rows may not have shown the time step yet.
	was, is := old.Timeline, grown.Timeline
	if was.Label(0) != is.Label(0) {
		return fault.Invalidf("the dataset starts at %s, and rows before that cannot be added to it; "+
			"upload the whole history as a new dataset", was.Label(0))
	}
	if old.Steps >= settledSteps && !is.HasStepsOf(was) {
		var weekdays string
		if was.SkipsWeekends() {
			weekdays = ", on weekdays only"
		}
		return fault.Invalidf("some row's time falls between the dataset's time steps, which go on %s, %s "+
			"and so on%s; "+
			"remove that row", was.Label(old.Steps), was.Label(old.Steps+1), weekdays)
	}
	from, to := longestSilence(grown, old.Steps)
	if is.IsCalendar() && !gapsMeant && to-from > 10 && is.Clock(to).Sub(is.Clock(from)) > 300*24*time.Hour {
		return fault.Invalidf("the rows jump from %s to %s; correct the date if it is mistyped, "+
			"or else send them with gaps=missing", is.Label(from), is.Label(to))
	}
	return nil
}

// longestSilence returns the two steps with values that are furthest apart with none between.
// The later is no earlier than start.
func longestSilence(t *table.Table, start int) (from, to int) {
	observed := make([]bool, t.Steps)
	for _, s := range t.Series {
		for column := range s.Numbers {
			for step := max(start, s.Start); step < s.End(); step++ {
				observed[step] = observed[step] || table.Observed(s.Values(column).At(step))
			}
		}
	}
	last := start - 1
	for step := start; step < t.Steps; step++ {
		if !observed[step] {
			continue
		}
		if step-last > to-from {
			from, to = last, step
		}
		last = step
	}
	return from, to
}

// grownSteps returns, for each step of a table, the step that it has become.
func grownSteps(old, grown *table.Table) []int {
	steps := make([]int, old.Steps)
	var step int
	for i := range steps {
		for step < grown.Steps-1 && grown.Timeline.Position(step) < old.Timeline.Position(i) {
			step++
		}
		steps[i] = step
	}
	return steps
}

type comparison struct {
	old, grown *table.Table
	steps      []int // the grownSteps
}

// before returns the old values of one of the grown table's columns, at the grown series' steps.
func (c comparison) before(series, column int) []float64 {
	s := &c.grown.Series[series]
	before := table.Gaps(s.End() - s.Start)
	oldColumn, err := c.old.Column(c.grown.Columns[column])
	if err != nil || series >= len(c.old.Series) {
		return before
	}
	old := c.old.Series[series].Values(oldColumn)
	for i, v := range old.Data {
		if step := c.steps[old.Start+i]; step >= s.Start && step < s.End() {
			before[step-s.Start] = v
		}
	}
	return before
}

// count adds the changes in one column of one series. The steps up to lastPast had happened.
func (c comparison) count(g *Growth, series, column, lastPast int) {
	s := &c.grown.Series[series]
	for i, was := range c.before(series, column) {
		is, step := s.Numbers[column][i], s.Start+i
		switch {
		case !table.Observed(is) || is == was:
		case !table.Observed(was):
			g.Filled++
		case step > lastPast:
			g.Replaced++
		case g.Revised > 0:
			g.Revised++
		default:
			g.Revised = 1
			place := fault.Quote(c.grown.Columns[column])
			if s.Name() != "" {
				place += " of " + fault.Quote(s.Name())
			}
			g.FirstRevision = fmt.Sprintf("%s at %s from %g to %g", place, c.grown.Timeline.Label(step), was, is)
		}
	}
}
