package dataset

import (
	"math"
	"slices"
	"strings"

	"github.com/prequel/prequel/engine/dataset/sheet"
	"github.com/prequel/prequel/engine/fault"
)

// place puts the rows of some uploads in time order on a regular timeline, with NaN in the gaps.
// Where uploads overlap, a later value replaces an earlier one, and a blank replaces nothing.
func place(uploads []*rows, gaps string) (*Table, error) {
	first, newest := uploads[0], uploads[len(uploads)-1]
	all := stamps{calendar: first.stamps.calendar, zone: first.stamps.zone}
	for _, r := range uploads {
		all.shown, all.offsets = append(all.shown, r.stamps.shown...), append(all.offsets, r.stamps.offsets...)
	}
	if all.offsets != nil && len(all.offsets) != len(all.shown) {
		return nil, fault.Invalidf("the rows' times must have a time zone if the dataset's do, and not otherwise; leave out timezone")
	}
	timeline, stepOf := fitTimeline(all)
	table := &Table{Timeline: timeline, Steps: int(slices.Max(stepOf) + 1), Series: newest.form.series, Grid: first.form.grid}
	if table.Grid != nil {
		table.Series = []string{""}
	}
	if err := checkSpacing(table, stepOf, len(first.columns), gaps); err != nil {
		return nil, err
	}
	for _, c := range first.columns {
		column := Column{Name: c.name}
		for range table.Series {
			column.Values = append(column.Values, missing(table.Steps))
		}
		table.Columns = append(table.Columns, column)
	}

	occupied, before := make([]bool, len(table.Series)*table.Steps), 0 // by series and step
	for _, r := range uploads {
		if err := r.fill(table, stepOf[before:], occupied); err != nil {
			return nil, err
		}
		before += len(r.lines)
	}
	table.describe(uploads, occupied, stepOf[:len(first.lines)])
	if table.Grid != nil {
		table.describeField(occupied)
	}
	table.Columns = slices.DeleteFunc(table.Columns, func(c Column) bool { return table.Summary.column(c.Name).Type == "empty" })
	table.fillGaps(occupied, gaps)
	if !slices.ContainsFunc(table.Variables(), table.Summary.IsMeasured) {
		return nil, fault.Invalidf("no column holds numbers to forecast; the columns are %s. %s", fault.List(first.form.names), strings.Join(table.Summary.Notes[:min(5, len(table.Summary.Notes))], " "))
	}
	return table, nil
}

func (r *rows) fill(table *Table, stepOf []int64, occupied []bool) error {
	for row := range r.lines {
		occupied[r.series[row]*table.Steps+int(stepOf[row])] = true
	}
	for _, c := range r.columns {
		column, err := table.Column(c.name)
		if err != nil {
			return err
		}
		for row, v := range c.values {
			if !math.IsNaN(v) {
				column.Values[r.series[row]][stepOf[row]] = v
			}
		}
	}
	return nil
}

// describe writes the summary. It takes the steps of the first upload's rows.
func (t *Table) describe(uploads []*rows, occupied []bool, steps []int64) {
	first, notes := uploads[0], sheet.Notes{}
	t.Summary = Summary{Rows: first.count, Steps: t.Steps, Columns: slices.Clone(first.summaries)}
	if len(uploads) > 1 { // Overlapping rows count once.
		t.Summary.Rows = len(slices.DeleteFunc(slices.Clone(occupied), func(is bool) bool { return !is }))
		for i, s := range t.Summary.Columns {
			if c, err := t.Column(s.Name); err == nil {
				t.Summary.Columns[i] = summarise(c.Name, first.form.columns[c.Name].kind, t.Summary.Rows, c.Values...)
			}
		}
	}
	notes = append(notes, first.notes...)
	for _, aside := range [][2]string{
		{"text", "as text"}, {"empty", "as empty"},
		{"id", "as ids, unless given a role"}, {"time", "as other ways to give the time, unless given a role"},
	} {
		var names []string
		for _, c := range t.Summary.Columns {
			if c.Type == aside[0] {
				names = append(names, c.Name)
			}
		}
		if names != nil {
			notes.Add("Set aside %s: %s.", aside[1], fault.List(names))
		}
	}
	if !slices.IsSorted(steps) && len(t.Series) == 1 {
		notes.Add("Sorted the rows by time.")
	}
	if t.Timeline.unit == weekdays {
		notes.Add("The rows are weekdays only, so weekends are not counted as gaps.")
	}
	if newest := uploads[len(uploads)-1]; newest != first {
		for _, note := range newest.notes {
			notes.Add("In the newest upload: %s", note)
		}
	}
	t.Summary.Notes = notes
	if first.form.time != nil {
		t.Summary.Time = t.timeSummary(first.form.timeNames())
	}
	if first.form.seriesColumns != nil {
		t.Summary.Series = &SeriesSummary{first.form.seriesColumns, t.Series}
	}
}
