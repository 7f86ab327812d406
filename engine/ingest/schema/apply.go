package schema

import (
	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/ingest/sheet"
	"github.com/prequel/prequel/engine/table"
)

// Rows are one file as times and values, in the file's order.
type Rows struct {
	// Count is that of the file's rows, before any are combined.
	Count int
	Times table.Times
	// Keys name the series of the earlier files, and then those of this one. Series has each row's place among them.
	Keys       [][]string
	Series     []int32
	Numbers    []Numbers
	Categories []Category
	// Issues are nil where no row is a forecast.
	Issues []Issue
}

// Numbers is a column of them, with NaN where one is missing.
type Numbers struct {
	Name   string
	Values []float64
}

// Category is a column of text, as places among its levels.
type Category struct {
	Name   string
	Levels []string
	Codes  []int32
}

// Known is what earlier files hold.
type Known struct {
	Keys [][]string
	// Steps has the number of each series' last row, where rows have no time. NewSteps is that of any other series.
	Steps    []int
	NewSteps int
	// Lateness has that of each column, over all those files.
	Lateness map[string]int
}

// Reader applies a schema to a sheet. Its steps are exported so that a schema can be tried before it is whole.
type Reader struct {
	Sheet  *sheet.Sheet
	Schema *Schema
	Known  Known
	Rows
}

// Apply reads a sheet as a schema says. It passes over a column that only one of them has.
func Apply(s *sheet.Sheet, schema *Schema, known Known) (*Rows, error) {
	r := &Reader{Sheet: s, Schema: schema, Known: known, Rows: Rows{Count: s.Rows()}}
	for _, step := range []func() error{r.ReadTimes, r.ReadSeries, r.ReadIssues, r.ApplyZone, r.readValues} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	r.dateIssues()
	if err := r.checkReports(); err != nil {
		return nil, err
	}
	r.Round(schema.Time.Rounding)
	r.Combine(schema)
	if schema.Series.AreColumns {
		if err := r.stackColumns(); err != nil {
			return nil, err
		}
	}
	rows := r.Rows // A copy, so that the sheet can be freed.
	return &rows, nil
}

// Misfit is a cell that does not fit the schema.
type Misfit struct {
	Row, Column int
	error
}

func (m *Misfit) Unwrap() error { return m.error }

// misfit starts its message with the cell's place.
func (r *Reader) misfit(row, column int, format string, args ...any) error {
	return &Misfit{row, column, fault.Invalidf("%s: "+format, append([]any{r.Sheet.Place(row, column)}, args...)...)}
}
