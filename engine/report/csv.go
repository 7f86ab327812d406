package report

import (
	"encoding/csv"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/prequel/prequel/engine/metric"
)

// sheet writes a CSV file cell by cell. Its first error stays until close returns it.
type sheet struct {
	out   *csv.Writer
	cells []string
}

func newSheet(w io.Writer, header ...string) *sheet {
	s := &sheet{out: csv.NewWriter(w)}
	s.text(header...).endRow()
	return s
}

// text adds cells that a spreadsheet will not take for formulas.
func (s *sheet) text(cells ...string) *sheet {
	for _, cell := range cells {
		if cell != "" && strings.ContainsRune("=+-@\t\r", rune(cell[0])) {
			cell = "'" + cell
		}
		s.cells = append(s.cells, cell)
	}
	return s
}

// plain adds a cell that the program itself has formatted.
func (s *sheet) plain(cell string) *sheet {
	s.cells = append(s.cells, cell)
	return s
}

func (s *sheet) integers(values ...int) *sheet {
	for _, v := range values {
		s.plain(strconv.Itoa(v))
	}
	return s
}

// numbers adds values in full precision, and NaN as an empty cell.
func (s *sheet) numbers(values ...float64) *sheet {
	for _, v := range values {
		if math.IsNaN(v) {
			s.plain("")
		} else {
			s.plain(strconv.FormatFloat(v, 'g', -1, 64))
		}
	}
	return s
}

func (s *sheet) values(values ...metric.Value) *sheet {
	for _, v := range values {
		s.numbers(float64(v))
	}
	return s
}

func (s *sheet) endRow() {
	_ = s.out.Write(s.cells) // Kept by the writer.
	s.cells = s.cells[:0]
}

func (s *sheet) close() error {
	s.out.Flush()
	return s.out.Error()
}

// closeAfter closes the sheet, unless filling it has failed.
func (s *sheet) closeAfter(err error) error {
	if err != nil {
		return err
	}
	return s.close()
}

// weight adds a value in no more digits than a float32 has.
func (s *sheet) weight(v float32) *sheet {
	return s.plain(strconv.FormatFloat(float64(v), 'g', -1, 32))
}

// WriteTable writes a CSV file. A cell is a string, an int, a float64 or a metric.Value.
func WriteTable(w io.Writer, header []string, rows int, row func(i int) []any) error {
	s := newSheet(w, header...)
	for i := range rows {
		for _, cell := range row(i) {
			switch cell := cell.(type) {
			case string:
				s.text(cell)
			case int:
				s.integers(cell)
			case metric.Value:
				s.values(cell)
			default:
				s.numbers(cell.(float64))
			}
		}
		s.endRow()
	}
	return s.close()
}
