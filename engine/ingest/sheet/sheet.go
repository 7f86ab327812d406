// Package sheet finds the table in a file, whatever its format and whatever stands around it, and
// gives it as text.
package sheet

import (
	"fmt"
	"slices"
	"strings"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/note"
)

// The limits on what is read.
const (
	MaxBytes = 1 << 30 // of a file, and of what a compressed one expands to
	// MaxNestedBytes is for JSON and for the values in NetCDF, which take several times more memory to read.
	MaxNestedBytes = 256 << 20
	MaxRows        = 32_000_000
	MaxColumns     = 5000
	MaxCells       = 100_000_000
)

// ErrTooManyBytes refuses a file beyond MaxBytes.
var ErrTooManyBytes = fault.New(fault.TooLarge, "the file is, or expands to, more than the limit of %d MiB; "+
	"keep fewer rows or columns", MaxBytes>>20)

func checkSize(rows, columns, cells int64) error {
	if rows > MaxRows || columns > MaxColumns || cells > MaxCells {
		return fault.New(fault.TooLarge, "the file is beyond the limit of %d rows, %d columns or %d values; "+
			"keep fewer rows or columns", MaxRows, MaxColumns, MaxCells)
	}
	return nil
}

// The layouts of a table: time runs down its rows, or across its columns.
const (
	Down   = "down"
	Across = "across"
)

// Position says where a file's table is.
type Position struct {
	File      string `json:"file,omitempty" doc:"The file within a zip."`
	Sheet     string `json:"sheet,omitempty"`
	Path      string `json:"path,omitempty" doc:"Where JSON has its rows."`
	Delimiter string `json:"delimiter,omitempty"`
	Header    int    `json:"header,omitempty" doc:"The line that names the columns."`
	FirstLine int    `json:"first_line,omitempty"`
	LastLine  int    `json:"last_line,omitempty"`
	Layout    string `json:"layout,omitempty" enum:"down,across" doc:"Which way time runs."`
	Headings  bool   `json:"headings,omitempty" doc:"A line of one cell is a heading, which holds for the rows beneath it."`
}

// Options are the reading options that this package takes. Empty means "work it out".
type Options struct {
	// Position is as far as it is known. Its first and last line are always worked out.
	Position
	Encoding string
	// Earlier is nil unless the file is appended to others.
	Earlier *Earlier
	// Timeless says that no column is to be the time.
	Timeless bool
	// Words name the columns whose cells are names, whatever they look like.
	Words []string
	// SkipExtraRows passes over rows of numbers around the table, and those that are named like totals.
	SkipExtraRows bool
	// Fractions gives a workbook's percentages as it stores them, and not as it shows them.
	Fractions bool
}

// Earlier is what a dataset's files so far tell about the next.
type Earlier struct {
	Names []string
	// Keys name their series, whose rows are never totals.
	Keys    [][]string
	HasTime bool
}

// Sheet is a table of trimmed text.
type Sheet struct {
	Position Position
	Names    []string // all different
	// Unnamed says that the file has no header, so that the names are made up.
	Unnamed bool
	// Delimiter is 0 where the format keeps numbers as numbers, and so writes them with a decimal point.
	Delimiter rune
	// Notes are the decisions taken in reading it.
	Notes note.Notes
	// Doubt is a question that only a new upload is asked.
	Doubt error

	records []record
	// fields says which of a record's fields each column is.
	fields []int
	// headings, if there are any, are by record.
	headings []string
	// periods, where time runs across, each make a row of every record.
	periods []period
	coded   map[int]*Coded // by field
}

// The fields of the columns that are not in the records.
const (
	headingField = -1 - iota
	periodField
	valueField
)

// Rows is the number of rows of data.
func (s *Sheet) Rows() int { return len(s.records) * s.RowsOfALine() }

// IsPivot is true of a spreadsheet's pivot table, whose last column adds up the others.
func (s *Sheet) IsPivot() bool { return strings.EqualFold(s.Names[len(s.Names)-1], "Grand Total") }

// RowsOfALine is 1 unless time runs across the columns.
func (s *Sheet) RowsOfALine() int { return max(1, len(s.periods)) }

// Line is where a row stands in the file, from 1.
func (s *Sheet) Line(row int) int { return s.records[row/s.RowsOfALine()].line }

// Cell returns one cell.
func (s *Sheet) Cell(row, column int) string {
	field := s.fields[column]
	if s.periods != nil {
		p := s.periods[row%len(s.periods)]
		row /= len(s.periods)
		switch field {
		case periodField:
			return p.time
		case valueField:
			field = p.field
		}
	}
	if field == headingField {
		return s.headings[row]
	}
	return s.records[row].at(field)
}

// Column returns the place of a name, or -1.
func (s *Sheet) Column(name string) int { return slices.Index(s.Names, name) }

// Place names a cell for a message.
func (s *Sheet) Place(row, column int) string {
	return fmt.Sprintf("line %d, column %s", s.Line(row), fault.Quote(s.Names[column]))
}

// SampleRows are a few hundred, spread over the table's length.
func (s *Sheet) SampleRows() []int { return spread(s.Rows()) }

// Sample returns a column's cells in the SampleRows, but for those that are empty.
func (s *Sheet) Sample(column int) (cells []string) {
	for _, row := range s.SampleRows() {
		cells = append(cells, s.Cell(row, column))
	}
	return slices.DeleteFunc(cells, isEmpty)
}

// All reports whether every cell of a column meets a test.
func (s *Sheet) All(column int, meets func(string) bool) bool {
	for row := range s.Rows() {
		if !meets(s.Cell(row, column)) {
			return false
		}
	}
	return true
}

// Coded is a column as places among its different cells. It must not be changed.
type Coded struct {
	// Levels are in the order in which they first appear.
	Levels []string
	Codes  []int32
}

// Code returns nil if a column has more than some different cells.
func (s *Sheet) Code(column, most int) *Coded {
	c := s.coded[s.fields[column]]
	if c == nil {
		c = &Coded{Codes: make([]int32, s.Rows())}
		codes := map[string]int32{}
		for row := 0; row < len(c.Codes) && len(c.Levels) <= most; row++ {
			text := s.Cell(row, column)
			code, isSeen := codes[text]
			if !isSeen {
				code = int32(len(c.Levels))
				codes[text] = code
				c.Levels = append(c.Levels, text)
			}
			c.Codes[row] = code
		}
	}
	if len(c.Levels) > most {
		return nil
	}
	s.coded[s.fields[column]] = c
	return c
}

// Drop takes out the columns that have some names.
func (s *Sheet) Drop(names []string) {
	s.dropWhere(func(column int) bool { return slices.Contains(names, s.Names[column]) })
}

// DropRows takes some out of a table whose time runs down, and says how many.
func (s *Sheet) DropRows(isDropped func(row int) bool) int {
	var records []record
	var headings []string
	for row, r := range s.records {
		if isDropped(row) {
			continue
		}
		records = append(records, r)
		if s.headings != nil {
			headings = append(headings, s.headings[row])
		}
	}
	dropped := len(s.records) - len(records)
	s.records, s.headings = records, headings
	clear(s.coded)
	return dropped
}

func (s *Sheet) dropWhere(isDropped func(column int) bool) {
	var names []string
	var fields []int
	for column, name := range s.Names {
		if !isDropped(column) {
			names = append(names, name)
			fields = append(fields, s.fields[column])
		}
	}
	s.Names, s.fields = names, fields
}
