package table

import (
	"math"
	"slices"

	"github.com/prequel/prequel/engine/note"
)

// Summary says how a file was read. It counts rows as they stand in the file, and describes columns once the rows of
// each time are combined, before gaps are filled.
type Summary struct {
	Rows    int             `json:"rows"`
	Steps   int             `json:"steps" doc:"Time steps from the first row to the last, gaps included."`
	Time    *TimeSummary    `json:"time,omitempty"`
	Series  *SeriesSummary  `json:"series,omitempty"`
	Grid    *Grid           `json:"grid,omitempty"`
	Columns []ColumnSummary `json:"columns"`
	note.Published
}

// TimeSummary describes the timeline.
type TimeSummary struct {
	Columns []string `json:"columns"`
	First   string   `json:"first"`
	Last    string   `json:"last"`
	Step    string   `json:"step" doc:"An ISO 8601 duration, or a number for a column that counts steps."`
}

// SummariseTime describes the timeline, which was read from some columns.
func (t *Table) SummariseTime(columns []string) *TimeSummary {
	return &TimeSummary{columns, t.Timeline.Label(0), t.Timeline.Label(t.Steps - 1), t.Timeline.Step()}
}

// SeriesSummary describes the series of a long file.
type SeriesSummary struct {
	Columns []string `json:"columns"`
	Names   []string `json:"names"`
}

// ColumnSummary describes a column other than time.
type ColumnSummary struct {
	Name      string   `json:"name"`
	Type      string   `json:"type" enum:"number,id,time,text,empty" doc:"Columns of type id and time hold numbers too, but are used only if given a role."`
	Unit      string   `json:"unit,omitempty" doc:"What the file wrote after each number, such as % or mm."`
	Aggregate string   `json:"aggregate,omitempty" doc:"How the rows of one time were combined, if any were to be."`
	Missing   int      `json:"missing"`
	Min       *float64 `json:"min,omitempty"`
	Mean      *float64 `json:"mean,omitempty"`
	Max       *float64 `json:"max,omitempty"`
}

// The types of a column.
const (
	Number = "number" // It measures something.
	ID     = "id"
	Time   = "time"
	Text   = "text"
	Empty  = "empty"
)

// Column returns the zero value if there is none of that name.
func (s Summary) Column(name string) ColumnSummary {
	if i := slices.IndexFunc(s.Columns, func(c ColumnSummary) bool { return c.Name == name }); i >= 0 {
		return s.Columns[i]
	}
	return ColumnSummary{}
}

// IsMeasured reports whether a column holds numbers that measure something.
func (s Summary) IsMeasured(name string) bool { return s.Column(name).Type == Number }

// IsSummed is true of a column whose rows of one time were added up.
func (s Summary) IsSummed(name string) bool { return s.Column(name).Aggregate == "sum" }

// Varies reports whether a column is measured, and has more than one value.
func (s Summary) Varies(name string) bool {
	c := s.Column(name)
	return s.IsMeasured(name) && *c.Min < *c.Max
}

// Summarise describes a column with that many rows, whose values come in one slice or several.
func Summarise(name, columnType string, rows int, parts ...[]float64) ColumnSummary {
	low, high := math.Inf(1), math.Inf(-1)
	var sum float64
	var count int
	for _, values := range parts {
		for _, v := range values {
			if Observed(v) {
				low = min(low, v)
				high = max(high, v)
				sum += v
				count++
			}
		}
	}
	if count == 0 {
		return ColumnSummary{Name: name, Type: Empty, Missing: rows}
	}
	mean := min(max(sum/float64(count), low), high)
	return ColumnSummary{Name: name, Type: columnType, Missing: rows - count, Min: &low, Mean: &mean, Max: &high}
}
