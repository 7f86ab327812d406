// Package csv writes result tables: numbers in full, and users' text so that it stays text in a spreadsheet.
package csv

import (
	"encoding/csv"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/prequel/prequel/engine/metric"
)

// Writer writes a CSV file cell by cell. Its first error stays until Close returns it.
type Writer struct {
	out   *csv.Writer
	cells []string
}

// NewWriter writes the header.
func NewWriter(file io.Writer, header ...string) *Writer {
	w := &Writer{out: csv.NewWriter(file)}
	w.Text(header...).EndRow()
	return w
}

// Text adds cells that a spreadsheet will not take for formulas.
func (w *Writer) Text(cells ...string) *Writer {
	for _, cell := range cells {
		if cell != "" && strings.ContainsRune("=+-@\t\r", rune(cell[0])) {
			cell = "'" + cell
		}
		w.cells = append(w.cells, cell)
	}
	return w
}

// Plain adds a cell that the program itself has formatted.
func (w *Writer) Plain(cell string) *Writer {
	w.cells = append(w.cells, cell)
	return w
}

// Integers adds whole numbers.
func (w *Writer) Integers(values ...int) *Writer {
	for _, v := range values {
		w.Plain(strconv.Itoa(v))
	}
	return w
}

// Numbers adds values in full precision, and NaN as an empty cell.
func (w *Writer) Numbers(values ...float64) *Writer {
	for _, v := range values {
		if math.IsNaN(v) {
			w.Plain("")
		} else {
			w.Plain(strconv.FormatFloat(v, 'g', -1, 64))
		}
	}
	return w
}

// Values adds scores, as Numbers does.
func (w *Writer) Values(values ...metric.Value) *Writer {
	for _, v := range values {
		w.Numbers(float64(v))
	}
	return w
}

// EndRow writes the cells that have been added.
func (w *Writer) EndRow() {
	_ = w.out.Write(w.cells) // Kept by the writer.
	w.cells = w.cells[:0]
}

// Err is the first error so far.
func (w *Writer) Err() error { return w.out.Error() }

// Close writes what is still buffered.
func (w *Writer) Close() error {
	w.out.Flush()
	return w.out.Error()
}

// CloseAfter closes the writer, unless filling it has failed.
func (w *Writer) CloseAfter(err error) error {
	if err != nil {
		return err
	}
	return w.Close()
}

// Weight adds a value in no more digits than a float32 has.
func (w *Writer) Weight(v float32) *Writer {
	return w.Plain(strconv.FormatFloat(float64(v), 'g', -1, 32))
}
