package table

import (
	"slices"
	"strings"

	"github.com/prequel/prequel/engine/fault"
)

// MaxValues bounds a table's time steps times its series times its columns.
const MaxValues = 40_000_000

// MaxSteps bounds its time steps alone.
const MaxSteps = 5_000_000

// Table is some series with the same columns. Once it is shared, nothing may change it.
type Table struct {
	Timeline Timeline
	// Steps is the number from the timeline's first to the end of the series that ends last.
	Steps int
	// Series are in the order of their first rows.
	Series []Series

	// Keys name the parts of each series' key. A table of one series may have none.
	Keys []string
	// Columns name those that hold numbers.
	Columns    []string
	Categories []Category
	Attributes []string
	// YesNo names the columns whose file gave 1 and 0 as yes and no.
	YesNo []string
	// Grid is nil unless the Columns are its cells.
	Grid *Grid

	// Recorded, unless it is nil, is the same table without the zeros that stand for steps with no row.
	Recorded *Table

	Summary Summary
	// SHA256 is the hash of the files that the table was read from, one after another.
	SHA256 string
}

// Category is a column of text.
type Category struct {
	Name string
	// Levels are its values, in the order in which they first appear.
	Levels []string
}

// NoLevel is the code of a gap in a Category.
const NoLevel = -1

// Series is one thing observed over time. Each of its lists matches a list of its table.
type Series struct {
	Key []string
	// Start is its first step.
	Start int
	// Numbers has a list for each of the Columns, and Codes one for each of the Categories. All are equally
	// long. A code is a place among the Levels, or NoLevel.
	Numbers    [][]float64
	Codes      [][]int32
	Attributes []string
	// Vintages are by column, oldest first. Where a column has no reading, its Numbers have the newest one's Mean.
	Vintages map[string][]Vintage
	// Reports are by column, for those whose values get revised, in the order of CompareReports. Numbers have the last.
	Reports map[string][]Report
}

// Name joins the parts of the key. It is empty for a series with no key.
func (s *Series) Name() string {
	leading := slices.IndexFunc(s.Key, func(part string) bool { return part != "" })
	return strings.Join(s.Key[max(leading, 0):], " / ")
}

// End is the step after its last.
func (s *Series) End() int {
	switch {
	case len(s.Numbers) > 0:
		return s.Start + len(s.Numbers[0])
	case len(s.Codes) > 0:
		return s.Start + len(s.Codes[0])
	}
	return s.Start
}

// Values returns one column of numbers.
func (s *Series) Values(column int) Values { return Values{Start: s.Start, Data: s.Numbers[column]} }

// New returns a table of some series, each of which has one list of Numbers for each of the columns.
func New(timeline Timeline, keys, columns []string, series ...Series) (*Table, error) {
	t := &Table{Timeline: timeline, Keys: keys, Columns: columns, Series: series}
	if len(series) == 0 || len(columns) == 0 {
		return nil, fault.Invalidf("a table needs a series and a column")
	}
	for _, s := range series {
		isUneven := func(numbers []float64) bool { return len(numbers) != len(s.Numbers[0]) }
		if len(s.Key) != len(keys) || len(s.Numbers) != len(columns) || slices.ContainsFunc(s.Numbers, isUneven) {
			return nil, fault.Invalidf("the series %s needs a key of %s, and %s of equal length",
				fault.Quote(s.Name()), fault.Count(len(keys), "part"), fault.Count(len(columns), "column"))
		}
		if s.Start < 0 {
			return nil, fault.Invalidf("the series %s starts before the timeline", fault.Quote(s.Name()))
		}
		t.Steps = max(t.Steps, s.End())
		t.Summary.Rows += s.End() - s.Start
	}
	t.Summary.Steps = t.Steps
	for column, name := range columns {
		t.Summary.Columns = append(t.Summary.Columns, Summarise(name, Number, t.Summary.Rows, t.Numbers(column)...))
	}
	if keys != nil {
		t.Summary.Series = &SeriesSummary{Columns: keys, Names: t.SeriesNames()}
	}
	return t, nil
}

// SeriesNames lists each series' Name.
func (t *Table) SeriesNames() []string {
	names := make([]string, len(t.Series))
	for i := range t.Series {
		names[i] = t.Series[i].Name()
	}
	return names
}

// Variables are the Columns or, for a grid, the one name of all its cells.
func (t *Table) Variables() []string {
	if t.Grid != nil {
		return []string{t.Grid.Variable}
	}
	return slices.Clone(t.Columns)
}

// Column returns the place of a column of numbers. An error says what else the name stands for.
func (t *Table) Column(name string) (int, error) {
	if g := t.Grid; g != nil {
		cell := g.cellOf(name)
		if cell < 0 {
			return cell, fault.Invalidf("%s is no cell of the grid, which runs from %s to %s",
				fault.Quote(name), g.CellName(0), g.CellName(g.Cells()-1))
		}
		return cell, nil
	}
	column := slices.Index(t.Columns, name)
	if column >= 0 {
		return column, nil
	}
	var problem string
	switch {
	case t.Summary.Time != nil && slices.Contains(t.Summary.Time.Columns, name):
		problem = fault.Quote(name) + " is the time column"
	case slices.Contains(t.Keys, name):
		problem = fault.Quote(name) + " names the series"
	case t.Summary.Column(name).Name != "":
		problem = "column " + fault.Quote(name) + " holds no numbers, or too much text among them"
	default:
		problem = "there is no column " + fault.Quote(name) + fault.Suggest(name, t.Columns)
	}
	return column, fault.Invalidf("%s; the numeric columns are %s", problem, fault.List(t.Columns))
}

// Numbers returns the numbers of a column, by series.
func (t *Table) Numbers(column int) [][]float64 {
	numbers := make([][]float64, len(t.Series))
	for i, s := range t.Series {
		numbers[i] = s.Numbers[column]
	}
	return numbers
}

// With returns a table that has some other numbers. It shares all else with this one.
func (t *Table) With(changes ...Change) *Table {
	changed := *t
	changed.Series = slices.Clone(t.Series)
	for _, c := range changes {
		s := &changed.Series[c.Series]
		s.cover(c.Start, c.End())
		s.Numbers[c.Column] = slices.Clone(s.Numbers[c.Column])
		copy(s.Numbers[c.Column][c.Start-s.Start:], c.Data)
		changed.Steps = max(changed.Steps, s.End())
	}
	return &changed
}

// AsRecorded returns the table with some columns as their files have them. A covariate must be read so: a zero
// wherever a target has no row would give the target away.
func (t *Table) AsRecorded(names []string) *Table {
	if t.Recorded == nil {
		return t
	}
	changed := *t
	changed.Recorded = nil
	changed.Series = slices.Clone(t.Series)
	for i := range changed.Series {
		numbers := slices.Clone(t.Series[i].Numbers)
		for column, name := range t.Columns {
			if slices.Contains(names, name) {
				numbers[column] = t.Recorded.Series[i].Values(column).Between(t.Series[i].Start, t.Series[i].End())
			}
		}
		changed.Series[i].Numbers = numbers
	}
	return &changed
}

// Change gives one column of one series other values.
type Change struct {
	Series, Column int
	Values
}

// cover lengthens the series with gaps, to hold the steps [from, to). It leaves the old lists as they are.
func (s *Series) cover(from, to int) {
	before := max(s.Start-from, 0)
	after := max(to-s.End(), 0)
	s.Numbers = slices.Clone(s.Numbers)
	s.Codes = slices.Clone(s.Codes)
	if before+after == 0 {
		return
	}
	s.Start -= before
	for i, numbers := range s.Numbers {
		s.Numbers[i] = slices.Concat(Gaps(before), numbers, Gaps(after))
	}
	gaps := func(n int) []int32 { return slices.Repeat([]int32{NoLevel}, n) }
	for i, codes := range s.Codes {
		s.Codes[i] = slices.Concat(gaps(before), codes, gaps(after))
	}
}

// Bytes is about how much memory the table holds.
func (t *Table) Bytes() int64 {
	const listBytes, seriesBytes = 24, 250
	lists := len(t.Columns) + len(t.Categories) + len(t.Attributes)
	stepBytes := 8*len(t.Columns) + 4*len(t.Categories)
	bytes := 2 * listBytes * len(t.Columns)
	for _, s := range t.Series {
		bytes += seriesBytes + listBytes*lists + stepBytes*(s.End()-s.Start) + s.vintageBytes()
	}
	return int64(bytes)
}
