// Package dataset reads observation files into numeric columns on a regular timeline.
package dataset

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"

	"github.com/prequel/prequel/engine/fault"
)

// The limits on what is read.
const (
	MaxBytes   = 256 << 20
	MaxRows    = 5_000_000
	MaxColumns = 2000
	MaxCells   = 50_000_000 // time steps by series by numeric columns, once gaps are filled
)

// Options answer what a file leaves open. Their zero values mean "work it out".
type Options struct {
	Time      string   `json:"time,omitempty" doc:"The time column, or \"none\" to take the rows in order." auto:"the first column of dates, or one that counts steps"`
	Series    string   `json:"series,omitempty" doc:"In a long file, the column that says which series a row belongs to." auto:"the column that makes repeated times unique"`
	Delimiter string   `json:"delimiter,omitempty" doc:"What separates fields: one character, or \"tab\"." auto:"comma, semicolon, tab or bar, whichever fits"`
	Decimal   string   `json:"decimal,omitempty" enum:"point,comma" doc:"The decimal mark." auto:"whichever fits"`
	DateOrder string   `json:"date_order,omitempty" enum:"dmy,mdy" doc:"Whether 01/02/2024 has its day or its month first." auto:"whichever fits the whole column"`
	Missing   []string `json:"missing,omitempty" doc:"More words or numbers that stand for a missing value."`
}

// Table holds a file's numeric columns. Every column has a value, perhaps NaN, at every step.
type Table struct {
	Timeline Timeline
	Steps    int
	Series   []string // in the order of their first rows; a file of one series has one empty name
	Columns  []Column
	Summary  Summary
	SHA256   string // of the file
}

// Column is one variable over time.
type Column struct {
	Name   string
	Values [][]float64 // by series and step
}

// Read parses a file. An error names the place and the cure.
func Read(file []byte, options Options) (*Table, error) {
	if len(file) > MaxBytes {
		return nil, ErrTooManyBytes
	}
	cells, err := readGrid(file, options)
	if err != nil {
		return nil, err
	}
	rows, err := typeRows(cells, options)
	if err != nil {
		return nil, err
	}
	table, err := place(rows)
	if err != nil {
		return nil, err
	}
	sum := sha256.Sum256(file)
	table.SHA256 = hex.EncodeToString(sum[:])
	return table, nil
}

// ErrTooManyBytes refuses a file beyond MaxBytes.
var ErrTooManyBytes = fault.New(fault.TooLarge, "the file is larger than the limit of %d MiB; keep fewer rows or columns", MaxBytes>>20)

// Names lists the numeric columns.
func (t *Table) Names() []string {
	names := make([]string, len(t.Columns))
	for i, c := range t.Columns {
		names[i] = c.Name
	}
	return names
}

// Column returns the numeric column of that name.
func (t *Table) Column(name string) (Column, error) {
	names := t.Names()
	if i := slices.Index(names, name); i >= 0 {
		return t.Columns[i], nil
	}
	problem := "there is no column " + fault.Quote(name) + fault.Suggest(name, names)
	if t.Summary.Time != nil && slices.Contains(t.Summary.Time.Columns, name) {
		problem = fault.Quote(name) + " is the time column"
	} else if slices.ContainsFunc(t.Summary.Columns, func(c ColumnSummary) bool { return c.Name == name }) {
		problem = "column " + fault.Quote(name) + " holds no numbers"
	}
	return Column{}, fault.Invalidf("%s; the numeric columns are %s", problem, fault.List(names))
}
