// Package dataset reads observation files into numeric columns on a regular timeline.
package dataset

import (
	"crypto/sha256"
	"encoding/hex"
	"math"
	"slices"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/settings"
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
	SHA256   string // of the uploads, one after another
}

// Column is one variable over time.
type Column struct {
	Name   string
	Values [][]float64 // by series and step
}

// Upload is a file, and the options that were given with it.
type Upload struct {
	File    []byte
	Options Options
}

// Read parses a file. An error names the place and the cure.
func Read(file []byte, options Options) (*Table, error) {
	return ReadAll([]Upload{{File: file}}, options)
}

// ReadAll parses a file and the rows appended to it, in order. An upload's own options add to the common ones.
func ReadAll(uploads []Upload, common Options) (*Table, error) {
	var all []*rows
	var earlier form
	hash := sha256.New()
	for _, upload := range uploads {
		if len(upload.File) > MaxBytes {
			return nil, ErrTooManyBytes
		}
		options := upload.Options.over(common)
		cells, err := readGrid(upload.File, options)
		if err != nil {
			return nil, err
		}
		r, err := typeRows(cells, options, earlier)
		if err != nil {
			return nil, err
		}
		all, earlier = append(all, r), r.form
		hash.Write(upload.File)
	}
	table, err := place(all)
	if err != nil {
		return nil, err
	}
	table.SHA256 = hex.EncodeToString(hash.Sum(nil))
	return table, nil
}

func (o Options) over(common Options) Options {
	missing := slices.Concat(common.Missing, o.Missing)
	options, _ := settings.Decode[Options](settings.Merge(settings.Encode(common), settings.Encode(o))) // Both are valid.
	options.Missing = missing
	return options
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
	} else if t.Summary.Series != nil && t.Summary.Series.Column == name {
		problem = fault.Quote(name) + " names the series"
	} else if t.Summary.column(name).Name != "" {
		problem = "column " + fault.Quote(name) + " holds no numbers"
	}
	return Column{}, fault.Invalidf("%s; the numeric columns are %s", problem, fault.List(names))
}

// Extended returns a copy of the table with missing values up to that many steps.
func (t *Table) Extended(steps int) *Table {
	longer := *t
	longer.Steps, longer.Columns = steps, nil
	for _, c := range t.Columns {
		values := make([][]float64, len(c.Values))
		for i, known := range c.Values {
			values[i] = slices.Concat(known, missing(steps-t.Steps))
		}
		longer.Columns = append(longer.Columns, Column{c.Name, values})
	}
	return &longer
}

func missing(n int) []float64 { return slices.Repeat([]float64{math.NaN()}, n) }
