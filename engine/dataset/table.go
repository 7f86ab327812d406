// Package dataset reads observation files into numeric columns on a regular timeline.
package dataset

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"math"
	"slices"

	"github.com/prequel/prequel/engine/dataset/sheet"
	"github.com/prequel/prequel/engine/fault"
)

// The limits on what is read. MaxCells also bounds time steps by series by columns, once gaps are filled.
const (
	MaxBytes = sheet.MaxBytes
	MaxRows  = sheet.MaxRows
	MaxCells = sheet.MaxCells
)

// ErrTooManyBytes refuses a file beyond MaxBytes.
var ErrTooManyBytes = sheet.ErrTooManyBytes

// Table holds a file's numeric columns. Every column has a value, perhaps NaN, at every step.
type Table struct {
	Timeline Timeline
	Steps    int
	Series   []string // in the order of their first rows; a file of one series has one empty name
	Columns  []Column
	Grid     *Grid // nil unless the columns are its cells
	Summary  Summary
	Uploads  []Upload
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
	hash, gaps := sha256.New(), common.Gaps
	for _, upload := range uploads {
		r, err := readRows(upload, common, earlier)
		if err != nil {
			return nil, err
		}
		all, earlier = append(all, r), r.form
		hash.Write(upload.File)
		gaps = cmp.Or(gaps, upload.Options.Gaps)
	}
	table, err := place(all, gaps)
	if err != nil {
		return nil, err
	}
	table.Uploads, table.SHA256 = uploads, hex.EncodeToString(hash.Sum(nil))
	return table, nil
}

// Names lists the columns that hold numbers, ids and parts of dates among them.
func (t *Table) Names() []string {
	names := make([]string, len(t.Columns))
	for i, c := range t.Columns {
		names[i] = c.Name
	}
	return names
}

// Variables are the Names, or for a grid the one name of all its cells.
func (t *Table) Variables() []string {
	if t.Grid != nil {
		return []string{t.Grid.Variable}
	}
	return t.Names()
}

// Column returns the numeric column of that name.
func (t *Table) Column(name string) (Column, error) {
	if g := t.Grid; g != nil {
		if cell := g.cellOf(name); cell >= 0 {
			return t.Columns[cell], nil
		}
		return Column{}, fault.Invalidf("%s is no cell of the grid, which runs from %s to %s", fault.Quote(name), g.CellName(0), g.CellName(g.Cells()-1))
	}
	names := t.Names()
	if i := slices.Index(names, name); i >= 0 {
		return t.Columns[i], nil
	}
	problem := "there is no column " + fault.Quote(name) + fault.Suggest(name, names)
	if t.Summary.Time != nil && slices.Contains(t.Summary.Time.Columns, name) {
		problem = fault.Quote(name) + " is the time column"
	} else if t.Summary.Series != nil && slices.Contains(t.Summary.Series.Columns, name) {
		problem = fault.Quote(name) + " names the series"
	} else if t.Summary.column(name).Name != "" {
		problem = "column " + fault.Quote(name) + " holds no numbers, or too much text among them"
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
