package dataset

import (
	"math"
	"slices"
)

// Summary says how a file was read. It counts rows as they stand in the file, before gaps are filled.
type Summary struct {
	Rows    int             `json:"rows"`
	Steps   int             `json:"steps" doc:"Time steps from the first row to the last, gaps included."`
	Time    *TimeSummary    `json:"time,omitempty"`
	Series  *SeriesSummary  `json:"series,omitempty"`
	Grid    *Grid           `json:"grid,omitempty"`
	Columns []ColumnSummary `json:"columns"`
	Notes   []string        `json:"notes" doc:"Every decision that was taken in reading the file."`
}

// TimeSummary describes the timeline.
type TimeSummary struct {
	Columns []string `json:"columns"`
	First   string   `json:"first"`
	Last    string   `json:"last"`
	Step    string   `json:"step" doc:"An ISO 8601 duration, or a number for a column that counts steps."`
}

func (t *Table) timeSummary(columns []string) *TimeSummary {
	return &TimeSummary{columns, t.Timeline.Label(0), t.Timeline.Label(t.Steps - 1), t.Timeline.Step()}
}

// SeriesSummary describes the series of a long file.
type SeriesSummary struct {
	Columns []string `json:"columns"`
	Names   []string `json:"names"`
}

// ColumnSummary describes a column other than time.
type ColumnSummary struct {
	Name    string   `json:"name"`
	Type    string   `json:"type" enum:"number,id,time,text,empty" doc:"Columns of type id and time hold numbers too, but are used only if given a role."`
	Missing int      `json:"missing"`
	Min     *float64 `json:"min,omitempty"`
	Mean    *float64 `json:"mean,omitempty"`
	Max     *float64 `json:"max,omitempty"`
}

// column returns the zero value if there is none of that name.
func (s Summary) column(name string) ColumnSummary {
	if i := slices.IndexFunc(s.Columns, func(c ColumnSummary) bool { return c.Name == name }); i >= 0 {
		return s.Columns[i]
	}
	return ColumnSummary{}
}

// IsMeasured reports whether a column holds numbers that measure something.
func (s Summary) IsMeasured(name string) bool { return s.column(name).Type == "number" }

// Varies reports whether a column is measured, and has more than one value.
func (s Summary) Varies(name string) bool {
	c := s.column(name)
	return s.IsMeasured(name) && *c.Min < *c.Max
}

// summarise takes a column's values in one slice or several.
func summarise(name, kind string, rows int, parts ...[]float64) ColumnSummary {
	s := ColumnSummary{Name: name, Type: "empty", Missing: rows}
	low, high, sum := math.Inf(1), math.Inf(-1), 0.0
	for _, values := range parts {
		for _, v := range values {
			if !math.IsNaN(v) {
				low, high, sum, s.Missing = min(low, v), max(high, v), sum+v, s.Missing-1
			}
		}
	}
	if n := rows - s.Missing; n > 0 {
		s.Type, s.Min, s.Mean, s.Max = kind, &low, new(min(max(sum/float64(n), low), high)), &high
	}
	return s
}
