package ingest

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/hint"
	"github.com/prequel/prequel/engine/ingest/schema"
	"github.com/prequel/prequel/engine/table"
)

// Growth is how an upload changes a dataset.
type Growth struct {
	Rows      int `json:"rows" doc:"New rows."`
	Series    int `json:"series" doc:"New series."`
	Filled    int `json:"filled" doc:"Values where there were none, in new rows or old."`
	Replaced  int `json:"replaced" doc:"Covariates' values that had been given in advance, and were replaced."`
	Revised   int `json:"revised" doc:"Past values that were corrected."`
	Withdrawn int `json:"withdrawn" doc:"Values that were erased."`
	Texts     int `json:"texts" doc:"Old rows in which only some text changed."`
	Forecasts int `json:"forecasts" doc:"Rows of forecasts or reports that were kept as they were issued."`

	firstRevision string
	// recent counts the revised and withdrawn values that are accepted without Revise.
	recent int
}

// InWords is a sentence, such as "7 new rows and 14 new values."
func (g Growth) InWords() string {
	var parts []string
	for _, c := range []struct {
		count        int
		noun, ending string
	}{
		{g.Rows, "new row", ""}, {g.Filled, "new value", ""}, {g.Replaced, "expected value", " replaced"},
		{g.Revised, "past value", " corrected"}, {g.Withdrawn, "value", " withdrawn"}, {g.Texts, "row", " relabelled"},
		{g.Forecasts, "row", " kept as issued"},
	} {
		if c.count > 0 {
			parts = append(parts, fault.Count(c.count, c.noun)+c.ending)
		}
	}
	if g.Series > 0 {
		parts = append(parts, fmt.Sprint(g.Series, " new series"))
	}
	if parts == nil {
		return "Nothing new."
	}
	return strings.Join(parts, ", ") + "."
}

// comparison sets the values that were recorded against those after one more part.
type comparison struct {
	old, grown *Dataset
	Terms
	// steps has, for each of the old steps, the one that it has become.
	steps []int
}

func newComparison(old, grown *Dataset, terms Terms) comparison {
	c := comparison{old, grown, terms, make([]int, old.Steps)}
	var step int
	for i := range c.steps {
		for step < grown.Steps-1 && grown.Timeline.Instant(step) < old.Timeline.Instant(i) {
			step++
		}
		c.steps[i] = step
	}
	return c
}

// cellAt is one value of the old table.
type cellAt struct{ series, column, step int }

func (c comparison) growth() Growth {
	old, grown := c.old.recorded, c.grown.recorded
	g := Growth{Rows: grown.Summary.Rows - old.Summary.Rows, Series: len(grown.Series) - len(old.Series)}
	g.Filled = countValues(grown) - countValues(old)
	var changed []cellAt
	var becomes []float64
	for column, name := range old.Columns {
		place, err := grown.Column(name)
		for series, s := range old.Series {
			var now table.Values // A column may have been withdrawn whole.
			if err == nil {
				now = grown.Series[series].Values(place)
			}
			for i, was := range s.Numbers[column] {
				if is := now.At(c.steps[s.Start+i]); table.Observed(was) && is != was {
					changed = append(changed, cellAt{series, column, s.Start + i})
					becomes = append(becomes, is)
				}
			}
		}
	}
	expected := c.expectations(changed)
	part := c.grown.parts[len(c.old.parts)]
	isLowered := c.old.Schema().IsLedger() && c.old.lowersAddition(part)
	for i, at := range changed {
		wasIssued := c.old.isFilled(at.series, at.column, at.step) && !isLowered
		if wasIssued && slices.Contains(c.Targets, old.Columns[at.column]) { // A later report needs no leave.
			g.Revised++
			g.recent++
			continue
		}
		c.count(&g, at, becomes[i], expected[at] || wasIssued)
	}
	c.countTexts(&g, part)
	for _, of := range part.Issues {
		if of.IsForecast {
			g.Forecasts++
		}
	}
	if g == (Growth{}) { // Readings may have confirmed their forecasts.
		g.Replaced = len(c.old.filled) - len(c.grown.filled)
	}
	if g == (Growth{}) {
		g.Texts = len(part.Series)
	}
	return g
}

func countValues(t *table.Table) (count int) {
	for _, s := range t.Series {
		for _, values := range s.Numbers {
			count += floats.Count(table.Observed, values)
		}
	}
	return count
}

func (c comparison) count(g *Growth, at cellAt, is float64, wasExpected bool) {
	becomes := fmt.Sprint(is)
	switch {
	case !table.Observed(is):
		g.Withdrawn++
		g.Filled++ // It was counted as one value fewer.
		becomes = "nothing"
	case wasExpected:
		g.Replaced++
		return
	default:
		g.Revised++
	}
	c.noteRevision(g, at, c.old.Columns[at.column],
		fmt.Sprint(c.old.recorded.Series[at.series].Values(at.column).At(at.step)),
		becomes)
}

func (c comparison) noteRevision(g *Growth, at cellAt, name, was, is string) {
	if c.isRecent(at) {
		g.recent++
	} else if g.firstRevision == "" {
		g.firstRevision = fmt.Sprintf("%s%s at %s from %s to %s", fault.Quote(name), ofSeries(&c.old.Series[at.series]),
			c.old.Timeline.Label(at.step), was, is)
	}
}

// countTexts counts the changes to past values of text that a forecast may read. A text is past once it has come in one
// row with a target's value. Any other is a plan or a remark, and may change freely.
func (c comparison) countTexts(g *Growth, part *Part) {
	stepAt := sync.OnceValue(c.old.stepsByTime)
	for _, category := range part.Categories {
		name := category.Name
		if !slices.Contains(c.Known, name) && !hint.Has(name, hint.Promotion) {
			continue
		}
		isPast := sync.OnceValue(func() map[cellAt]bool { return c.pastTexts(name) })
		for row, series := range part.Series {
			step, isKnown := stepAt()[clockTimeAt(part.Times, int(part.timeOf[row]))]
			at := cellAt{int(series), -1, step}
			if !isKnown || !c.old.hasRow(at.series, step) {
				continue
			}
			was, is := c.old.recorded.Text(at.series, name, step), c.grown.recorded.Text(at.series, name, c.steps[step])
			if was != is && isPast()[at] {
				g.Revised++
				c.noteRevision(g, at, name, fault.Quote(was), fault.Quote(is))
			}
		}
	}
}

func (c comparison) pastTexts(name string) map[cellAt]bool {
	isPast := map[cellAt]bool{}
	for p, part := range c.old.parts {
		if !slices.ContainsFunc(part.Categories, func(c schema.Category) bool { return c.Name == name }) {
			continue
		}
		for _, column := range part.Numbers {
			for row := 0; row < len(column.Values) && slices.Contains(c.Targets, column.Name); row++ {
				if table.Observed(column.Values[row]) {
					isPast[cellAt{int(part.Series[row]), -1, int(c.old.steps[p][part.timeOf[row]])}] = true
				}
			}
		}
	}
	return isPast
}

// isRecent is true of a value within the terms' ReviseWithin of its series' newest reading.
func (c comparison) isRecent(at cellAt) bool {
	old := c.old.recorded
	if c.ReviseWithin == 0 || !old.Timeline.IsCalendar() {
		return false
	}
	newest := at.step
	for column, name := range old.Columns {
		if column == at.column && old.Grid != nil || slices.Contains(c.Targets, name) {
			_, end := old.Series[at.series].Values(column).Span()
			newest = max(newest, end-1)
		}
	}
	return old.Timeline.Instant(newest)-old.Timeline.Instant(at.step) <= c.ReviseWithin.Microseconds()
}

// expectations says which of some values were given in advance: by a file after which their series' targets had
// not reached their step. They stay so until they are replaced, whatever has been observed since.
func (c comparison) expectations(cells []cellAt) map[cellAt]bool {
	expected := map[cellAt]bool{}
	for _, at := range cells {
		if c.mayBeExpected(at) {
			expected[at] = false
		}
	}
	if len(expected) == 0 {
		return nil
	}
	present := make([]int, len(c.old.Series))
	for p, part := range c.old.parts {
		places := placesIn(c.old.recorded, part.Numbers)
		eachValue := func(visit func(cellAt)) {
			for i, column := range places {
				for row, v := range part.Numbers[i].Values {
					if column >= 0 && table.Observed(v) {
						visit(cellAt{int(part.Series[row]), column, int(c.old.steps[p][part.timeOf[row]])})
					}
				}
			}
		}
		eachValue(func(at cellAt) {
			if at.step >= present[at.series] && slices.Contains(c.Targets, c.old.Columns[at.column]) {
				present[at.series] = at.step + 1
			}
		})
		eachValue(func(at cellAt) {
			if _, isAsked := expected[at]; isAsked {
				expected[at] = at.step >= present[at.series]
			}
		})
	}
	return expected
}

// mayBeExpected is false of a target, and of a column that goes on long after the targets have ended, unless a
// known covariate does too.
func (c comparison) mayBeExpected(at cellAt) bool {
	old := c.old.recorded
	if old.Grid != nil || slices.Contains(c.Targets, old.Columns[at.column]) {
		return false
	}
	var reach, ownEnd int
	for column, name := range old.Columns {
		_, end := old.Series[at.series].Values(column).Span()
		switch {
		case slices.Contains(c.Targets, name):
			reach = max(reach, end+max(old.Steps/10, 1))
		case slices.Contains(c.Known, name):
			reach = max(reach, end)
		}
		if column == at.column {
			ownEnd = end
		}
	}
	return ownEnd <= reach
}
