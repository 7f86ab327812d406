package infer

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/ingest/cell"
	"github.com/prequel/prequel/engine/note"
)

// markShown is the decimal mark of the file as a whole, or "" if it shows both or neither.
func (in *inference) markShown(surveys []*survey) string {
	var point, comma bool
	for _, s := range surveys {
		point = point || s.onlyPoint.count > 0 || s.form.Decimal == "point"
		comma = comma || s.onlyComma.count > 0 || s.form.Decimal == "comma"
	}
	switch {
	case point == comma:
		return ""
	case point:
		return "point"
	}
	return "comma"
}

// settleMark takes the decimal mark that the column, or else the file, shows.
func (in *inference) settleMark(s *survey, shown string) error {
	mark := in.options.Decimal
	if in.Sheet.Delimiter == 0 && s.onlyComma.count == 0 {
		mark = "point"
	}
	switch {
	case mark != "":
	case s.onlyPoint.count > 0 && (s.onlyComma.count == 0 || s.onlyPoint.first < s.onlyComma.first):
		mark = "point"
	case s.onlyComma.count > 0:
		mark = "comma"
	case s.either.count == 0:
		return nil
	default:
		if mark = cmp.Or(s.form.Decimal, shown, in.customaryMark(s)); mark == "" {
			return in.askMark(s, s.either.first)
		}
		// No sum of money has three decimals, though the price of a litre may.
		text := in.Sheet.Cell(s.either.first, s.column)
		isCustomary := s.form.Decimal == "" && shown == ""
		if v := cell.Plain(text); isCustomary && cell.Currency(text) != "" && v >= 10 && v < 1000 {
			in.suspect(in.askMark(s, s.either.first))
		}
	}
	s.form.Decimal = mark
	if s.either.count == 0 {
		return nil
	}
	if v, _ := in.valuesAt(s, s.either.first); math.Abs(v) >= 1000 {
		in.notes.Add("decimal_mark", "Read %s in %s as %g.",
			note.Quote(in.Sheet.Cell(s.either.first, s.column)), note.Quote(s.form.Name), v)
	}
	if in.earlier != nil && !in.given.HasOwnDecimal {
		in.suspect(in.doubtMark(s))
	}
	return nil
}

// valuesAt gives a cell under its column's decimal mark, which is a point until it is settled, and under the other.
func (in *inference) valuesAt(s *survey, row int) (v, other float64) {
	v, other, _ = s.form.Parse(in.Sheet.Cell(row, s.column), false)
	if s.form.Decimal == "comma" {
		return other, v
	}
	return v, other
}

// doubtMark asks about an appended number that lies far outside its column, and within it under the other mark.
func (in *inference) doubtMark(s *survey) error {
	const far = 10
	before := extentOf(s.form)
	for row := range in.Sheet.Rows() {
		v, other := in.valuesAt(s, row)
		if math.Abs(v) > far*before.size() && math.Abs(other) < far*before.size() ||
			math.Abs(v) < before.low/far && math.Abs(other) > before.low/far {
			return in.askMark(s, row)
		}
	}
	return nil
}

// customaryMark is for a file in which every mark has three digits after it. It is empty where
// nothing else in the file makes one reading far likelier.
func (in *inference) customaryMark(s *survey) string {
	// Decimals would be written all to three places or all as short as can be. So 950 beside 1,250
	// or 1.250 is a number too small for a separator of thousands.
	var hasTrailingZero, hasUnmarked bool
	for row := range in.Sheet.Rows() {
		if point, comma := in.valuesAt(s, row); point == comma {
			hasUnmarked = hasUnmarked || math.Abs(point) >= 10 && !isSentinel(point)
		} else {
			hasTrailingZero = hasTrailingZero || strings.HasSuffix(in.Sheet.Cell(row, s.column), "0")
		}
	}
	var hasDottedDates bool // which suggest that dots separate thousands too
	if time := in.Schema.Time; time.DateOrder != "" {
		hasDottedDates = strings.Count(in.Sheet.Cell(0, in.Sheet.Column(time.Columns[0].Name)), ".") >= 2
	}
	text := in.Sheet.Cell(s.either.first, s.column)
	switch hasComma := strings.Contains(text, ","); {
	case in.Sheet.Delimiter == ';' || hasDottedDates:
	case hasComma && (hasTrailingZero && hasUnmarked || strings.ContainsAny(text, "$£")), !hasComma && !hasUnmarked:
		return "point"
	}
	return ""
}

func (in *inference) askMark(s *survey, row int) error {
	text := in.Sheet.Cell(row, s.column)
	point, comma, _ := s.form.Parse(text, false)
	choices := []fault.Choice{
		fault.Answer("It is "+describe(point), "decimal", "point"),
		fault.Answer("It is "+describe(comma), "decimal", "comma"),
	}
	if in.Sheet.Delimiter == ';' { // Its writer most likely keeps the comma for decimals.
		slices.Reverse(choices)
	}
	return fault.Ask(choices, "%s: is the mark in %s a decimal one, or does it separate thousands? "+
		"Set decimal=point for %s, or decimal=comma for %s",
		in.Sheet.Place(row, s.column), fault.Quote(text), cell.Format(point), cell.Format(comma))
}

// describe writes a number so that it reads the same in every country.
func describe(v float64) string {
	if v == math.Trunc(v) {
		return cell.Format(v)
	}
	return "between " + cell.Format(math.Floor(v)) + " and " + cell.Format(math.Ceil(v))
}
