package ingest

import (
	"cmp"
	"slices"
	"strings"

	"github.com/prequel/prequel/engine/note"
	"github.com/prequel/prequel/engine/table"
)

// summarise describes the table as the files have it, before any gaps are filled.
func (a *assembly) summarise() {
	first := a.parts[0]
	a.Summary = table.Summary{Rows: first.Count, Steps: a.Steps, Columns: slices.Clone(first.summaries)}
	if len(a.parts) > 1 || first.Issues != nil {
		a.Summary.Rows += a.countRows() - len(first.Series)
		for i, s := range a.Summary.Columns {
			if column := slices.Index(a.Columns, s.Name); column >= 0 {
				columnType := cmp.Or(first.schema.Column(s.Name).Type, table.Number)
				a.Summary.Columns[i] = table.Summarise(s.Name, columnType, a.countRows(), a.Numbers(column)...)
			}
		}
	}
	for i, c := range a.Summary.Columns {
		form := first.schema.Column(c.Name)
		a.Summary.Columns[i].Unit = strings.TrimSpace(form.Unit)
		a.Summary.Columns[i].Aggregate = form.Aggregate
	}
	a.YesNo = slices.DeleteFunc(slices.Clone(a.Columns), func(name string) bool {
		return a.Grid != nil || first.schema.Column(name).YesNo == ""
	})
	if first.schema.Time.Columns != nil {
		a.Summary.Time = a.SummariseTime(first.schema.Time.Names())
	}
	if a.Keys != nil {
		a.Summary.Series = &table.SeriesSummary{Columns: a.Keys, Names: a.SeriesNames()}
	}
	a.addNotes()
	if a.Grid != nil {
		a.summariseField()
	}
}

// countRows counts once those that several files have.
func (a *assembly) countRows() (count int) {
	for _, steps := range a.occupied {
		count += countTrue(steps)
	}
	return count
}

func (a *assembly) addNotes() {
	a.notes = slices.Clone(a.parts[0].notes)
	for _, aside := range []struct{ columnType, sentence string }{
		{table.Text, "Set aside as text, unless given a role: %s."},
		{table.Empty, "Set aside as empty: %s."},
		{table.ID, "Set aside as ids, unless given a role: %s."},
		{table.Time, "Set aside as other ways to give the time, unless given a role: %s."},
	} {
		var names note.List
		for _, c := range a.Summary.Columns {
			if c.Type == aside.columnType {
				names = append(names, c.Name)
			}
		}
		// Data sets have no roles: their model says which text it has a use for.
		if names != nil && (!a.config.Sets || aside.columnType != table.Text) {
			a.notes.Add(aside.columnType+"_set_aside", aside.sentence, names)
		}
	}
	// One series has each time once, in the order of its rows.
	if len(a.Series) == 1 && a.parts[0].Issues == nil && !slices.IsSorted(a.steps[0]) {
		a.notes.Add("rows_sorted", "Sorted the rows by time.")
	}
	if a.Timeline.SkipsWeekends() {
		a.notes.Add("weekdays", "The rows are weekdays only, so weekends are not counted as gaps.")
	}
	if len(a.parts) > 1 {
		a.notes = append(a.notes, a.parts[len(a.parts)-1].notes.Within("In the newest upload")...)
	}
}

// summariseField sums up all of a grid's cells as one column.
func (a *assembly) summariseField() {
	cells := a.Series[0].Numbers[:a.Grid.Cells()]
	var masked int
	for _, values := range cells {
		if !slices.ContainsFunc(values, table.Observed) {
			masked++
		}
	}
	a.Summary.Grid = a.Grid
	a.Summary.Columns = []table.ColumnSummary{
		table.Summarise(a.Grid.Variable, table.Number, a.countRows()*len(cells), cells...),
	}
	if masked > 0 {
		a.notes.Add("cells_masked", "%d of the %d cells never have a value, and are not forecast.", masked, len(cells))
	}
}
