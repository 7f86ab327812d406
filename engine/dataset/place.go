package dataset

import (
	"math"
	"slices"

	"github.com/prequel/prequel/engine/fault"
)

// place puts the rows of some uploads in time order on a regular timeline, with NaN in the gaps.
// Where uploads overlap, a later value replaces an earlier one, and a blank replaces nothing.
func place(uploads []*rows) (*Table, error) {
	first, newest := uploads[0], uploads[len(uploads)-1]
	all := stamps{calendar: first.stamps.calendar}
	for _, r := range uploads {
		all.shown, all.offsets = append(all.shown, r.stamps.shown...), append(all.offsets, r.stamps.offsets...)
	}
	timeline, stepOf := fitTimeline(all)
	table := &Table{Timeline: timeline, Steps: int(slices.Max(stepOf) + 1), Series: newest.form.series}
	if err := checkSpacing(table, len(stepOf), len(first.columns)); err != nil {
		return nil, err
	}
	for _, c := range first.columns {
		column := Column{Name: c.name}
		for range table.Series {
			column.Values = append(column.Values, missing(table.Steps))
		}
		table.Columns = append(table.Columns, column)
	}

	// owners says which row, counted over all uploads from 1, last filled each step of each series.
	owners, before := make([]int32, len(table.Series)*table.Steps), 0
	for _, r := range uploads {
		if err := r.fill(table, stepOf[before:], owners, before); err != nil {
			return nil, err
		}
		before += len(r.lines)
	}
	table.describe(first, owners, slices.IsSorted(stepOf[:len(first.lines)]))
	table.Columns = slices.DeleteFunc(table.Columns, func(c Column) bool { return table.Summary.column(c.Name).Type != "number" })
	if len(table.Columns) == 0 {
		return nil, fault.Invalidf("no column holds numbers to forecast; the columns are %s. If they are split wrongly, set delimiter", fault.List(first.form.names))
	}
	return table, nil
}

func (r *rows) fill(table *Table, stepOf []int64, owners []int32, before int) error {
	for row, line := range r.lines {
		owner := &owners[r.series[row]*table.Steps+int(stepOf[row])]
		if other := int(*owner) - 1 - before; other >= 0 {
			return fault.Invalidf("lines %d and %d have the same time, %s; keep one row for each time, set series to the column that tells them apart, or set time=none to take the rows in order",
				r.lines[other], line, table.Timeline.Label(int(stepOf[row])))
		}
		*owner = int32(before + row + 1)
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

// describe writes the summary.
func (t *Table) describe(first *rows, owners []int32, sorted bool) {
	notes, occupied, gaps := slices.Clone(first.notes), 0, 0
	for series := range slices.Chunk(owners, t.Steps) {
		last := -1
		for step, owner := range series {
			if owner != 0 && last >= 0 {
				gaps += step - last - 1
			}
			if owner != 0 {
				occupied, last = occupied+1, step
			}
		}
	}
	t.Summary = Summary{Rows: occupied, Steps: t.Steps, Columns: []ColumnSummary{}}
	for _, name := range first.form.names {
		if slices.Contains(first.form.time, name) || name == first.form.seriesColumn {
			continue
		}
		summary := ColumnSummary{Name: name, Type: "text"}
		if i := slices.Index(t.Names(), name); i >= 0 {
			summary = summarise(t.Columns[i], occupied)
		}
		if t.Summary.Columns = append(t.Summary.Columns, summary); summary.Type != "number" {
			notes.add("Set aside %s, which holds no numbers.", fault.Quote(name))
		}
	}
	if !sorted && len(t.Series) == 1 {
		notes.add("Sorted the rows by time.")
	}
	if t.Timeline.unit == weekdays {
		notes.add("The rows are weekdays only, so weekends are not counted as gaps.")
	}
	if gaps > 0 {
		notes.add("Treated %s with no row as missing.", count(gaps, "time step"))
	}
	t.Summary.Notes = append([]string{}, notes...)
	if first.form.time != nil {
		t.Summary.Time = &TimeSummary{first.form.time, t.Timeline.Label(0), t.Timeline.Label(t.Steps - 1), t.Timeline.Step()}
	}
	if first.form.seriesColumn != "" {
		t.Summary.Series = &SeriesSummary{first.form.seriesColumn, t.Series}
	}
}

// checkSpacing refuses a timeline that would be nearly all gaps, or too large to hold.
func checkSpacing(t *Table, rows, columns int) error {
	const sparsest = 10 // steps for each row
	if t.Steps > sparsest*rows {
		return fault.Invalidf("the times are not evenly spaced: %s would need %d steps of %s between %s and %s; "+
			"correct any mistyped time, round the times to a regular step, or set time=none to take the rows in order",
			count(rows, "row"), t.Steps, t.Timeline.Step(), t.Timeline.Label(0), t.Timeline.Label(t.Steps-1))
	}
	if float64(t.Steps)*float64(len(t.Series))*float64(max(columns, 1)) > MaxCells {
		return fault.New(fault.TooLarge, "%d time steps of %d series and %s are more than the limit of %d values; keep fewer rows, series or columns",
			t.Steps, len(t.Series), count(columns, "column"), MaxCells)
	}
	return nil
}
