package schema

import (
	"math"
	"slices"
	"strings"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/ingest/cell"
	"github.com/prequel/prequel/engine/table"
)

// Manner is how a cell gives its number.
type Manner int

// The manners. A flag marks a value as estimated or the like, and a bound is such as <0.5.
const (
	NoNumber Manner = iota
	Plainly
	WithFlag
	AsBound
)

// Parse gives a cell's value under each decimal mark, or NaN. In a workbook, a duration looks like a time of day in a
// file that has none of over a day, so inHours reads those too.
func (c *ColumnForm) Parse(text string, inHours bool) (point, comma float64, manner Manner) {
	truth, isTruth := 0.0, text == "" && c.YesNo == Ticks
	if c.YesNo == Ticks && cell.IsTick(text) {
		truth, isTruth = 1, true
	} else if c.YesNo == YesNo {
		truth, isTruth = cell.Truth(text)
	}
	if isTruth {
		return truth, truth, Plainly
	}
	bare := strings.TrimSuffix(text, c.Unit)
	if point, comma = cell.Number(bare); !math.IsNaN(point) || !math.IsNaN(comma) {
		return point, comma, Plainly
	}
	if !cell.HasDigit(text) {
		return point, comma, NoNumber
	}
	if point, comma = cell.Number(cell.Unflagged(text)); !math.IsNaN(point) || !math.IsNaN(comma) {
		return point, comma, WithFlag
	}
	if point, comma = cell.Bound(bare); !math.IsNaN(point) || !math.IsNaN(comma) {
		return point, comma, AsBound
	}
	if clock, isClock := cell.ParseClock(text); isClock && inHours {
		return clock.Since.Hours(), clock.Since.Hours(), Plainly
	}
	return point, comma, NoNumber
}

// ReadNumbers reads one of the sheet's columns in some form.
func (r *Reader) ReadNumbers(column int, form ColumnForm) ([]float64, error) {
	isWord, codes := map[string]bool{}, []float64{}
	for _, text := range form.Missing {
		if code := cell.Plain(text); math.IsNaN(code) {
			isWord[text] = true
		} else {
			codes = append(codes, code)
		}
	}
	values := make([]float64, r.Sheet.Rows())
	for row := range values {
		text := r.Sheet.Cell(row, column)
		v, comma, manner := form.Parse(text, r.Sheet.Delimiter == 0)
		if form.Decimal == "comma" && (r.Sheet.Delimiter != 0 || math.IsNaN(v)) {
			v = comma
		}
		switch {
		case manner != Plainly && (text == "" || isWord[text]), manner == NoNumber && form.IsLenient:
			v = math.NaN()
		case manner == NoNumber:
			return nil, r.misfit(row, column, "%s is not a number; correct it, or set missing", fault.Quote(text))
		case math.IsNaN(v):
			return nil, r.misfit(row, column, "%s does not fit the decimal %s of the other numbers; correct it, or "+
				"set decimal", fault.Quote(text), form.Decimal)
		case slices.Contains(codes, v):
			v = math.NaN()
		}
		values[row] = v
	}
	return values, nil
}

func (r *Reader) readValues() error {
	for _, form := range r.Schema.Columns {
		column := r.Sheet.Column(form.Name)
		switch {
		case column < 0:
		case form.HoldsNumbers():
			values, err := r.ReadNumbers(column, form)
			if err != nil {
				return err
			}
			r.Numbers = append(r.Numbers, Numbers{form.Name, values})
		case form.Type == table.Text:
			r.Categories = append(r.Categories, r.readCategory(column, form))
		}
	}
	if r.Schema.Empty == "zero" {
		r.zeroEmpties()
	}
	return nil
}

// zeroEmpties passes over the blanks after a column's newest value, which may be still to come. A pivot table has none
// such.
func (r *Reader) zeroEmpties() {
	isPivot := r.Sheet.IsPivot()
	for _, c := range r.Numbers {
		if !r.Schema.Column(c.Name).IsCounted {
			continue
		}
		newest := int64(math.MinInt64)
		for row, v := range c.Values {
			if table.Observed(v) || isPivot {
				newest = max(newest, r.Times.Shown[row])
			}
		}
		column := r.Sheet.Column(c.Name)
		for row := range c.Values {
			text := r.Sheet.Cell(row, column)
			isToCome := text == "" && r.Times.Shown[row] > newest || IssueAt(r.Issues, row).IsForecast
			if cell.IsEmpty(text) && !isToCome {
				c.Values[row] = 0
			}
		}
	}
}

func (r *Reader) readCategory(column int, form ColumnForm) Category {
	coded := r.Sheet.Code(column, r.Sheet.Rows())
	c := Category{Name: form.Name, Codes: make([]int32, len(coded.Codes))}
	codes := make([]int32, len(coded.Levels))
	for i, level := range coded.Levels {
		codes[i] = table.NoLevel
		if level != "" && !slices.Contains(form.Missing, level) { // "none" and "NA" may well be levels.
			codes[i] = int32(len(c.Levels))
			c.Levels = append(c.Levels, strings.Clone(level))
		}
	}
	for row, code := range coded.Codes {
		c.Codes[row] = codes[code]
	}
	return c
}
