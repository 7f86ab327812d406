package dataset

import (
	"fmt"
	"math"
	"slices"
)

// Summary says how a file was read. It counts rows as they stand in the file, before gaps are filled.
type Summary struct {
	Rows    int             `json:"rows"`
	Steps   int             `json:"steps" doc:"Time steps from the first row to the last, gaps included."`
	Time    *TimeSummary    `json:"time,omitempty"`
	Series  *SeriesSummary  `json:"series,omitempty"`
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

// SeriesSummary describes the series of a long file.
type SeriesSummary struct {
	Column string   `json:"column"`
	Names  []string `json:"names"`
}

// ColumnSummary describes a column other than time.
type ColumnSummary struct {
	Name    string   `json:"name"`
	Type    string   `json:"type" enum:"number,text,empty"`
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

// IsConstant reports whether a numeric column has one value throughout.
func (s Summary) IsConstant(name string) bool {
	c := s.column(name)
	return c.Type == "number" && *c.Min == *c.Max
}

func summarise(c Column, rows int) ColumnSummary {
	s := ColumnSummary{Name: c.Name, Type: "empty", Missing: rows}
	low, high, sum := math.Inf(1), math.Inf(-1), 0.0
	for _, values := range c.Values {
		for _, v := range values {
			if !math.IsNaN(v) {
				low, high, sum, s.Missing = min(low, v), max(high, v), sum+v, s.Missing-1
			}
		}
	}
	if n := rows - s.Missing; n > 0 {
		s.Type, s.Min, s.Mean, s.Max = "number", &low, new(sum/float64(n)), &high
	}
	return s
}

// notes collects the decisions taken in reading a file.
type notes []string

func (n *notes) add(format string, args ...any) { *n = append(*n, fmt.Sprintf(format, args...)) }

// count writes "1 row" or "2 rows".
func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
