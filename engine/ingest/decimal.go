package ingest

import (
	"cmp"
	"math"
	"strings"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/note"
)

// chooseMark returns the values under the decimal mark that the column, or else the file, shows.
func (r *reader) chooseMark(s *survey, shown string) ([]float64, error) {
	mark := r.options.Decimal
	if r.Delimiter == 0 && s.onlyComma < 0 {
		mark = "point"
	}
	switch {
	case mark != "":
	case s.onlyPoint >= 0 && (s.onlyComma < 0 || s.onlyPoint < s.onlyComma):
		mark = "point"
	case s.onlyComma >= 0:
		mark = "comma"
	case s.either < 0:
		return s.point, nil
	default:
		mark = cmp.Or(s.decimal, shown, r.customaryMark(s))
		if mark == "" {
			return nil, r.askMark(s)
		}
	}
	values, misfit := s.point, s.onlyComma
	if mark == "comma" {
		values, misfit = s.comma, s.onlyPoint
	}
	if misfit >= 0 {
		return nil, fault.Invalidf("%s: %s does not fit the decimal %s of the other numbers; "+
			"correct it, or set decimal", r.Place(misfit, s.column), fault.Quote(r.Cell(misfit, s.column)), mark)
	}
	s.decimal = mark
	if r.form.settled() && r.doubt == nil {
		r.doubt = r.doubtMark(s, values)
	}
	if s.either >= 0 && math.Abs(values[s.either]) >= 1000 {
		r.Notes.Add("decimal_mark", "Read %s in %s as %g.",
			note.Quote(r.Cell(s.either, s.column)), note.Quote(r.Names[s.column]), values[s.either])
	}
	return values, nil
}

// doubtMark asks about an appended number that lies far outside its column, and within it under the other mark.
func (r *reader) doubtMark(s *survey, values []float64) error {
	const far = 10
	largest := max(s.high, -s.low)
	for row, v := range values {
		other := s.point[row] + s.comma[row] - v
		isFar := math.Abs(v) > far*largest && math.Abs(other) < far*largest ||
			math.Abs(v) < s.low/far && math.Abs(other) > s.low/far
		if isFar && r.ownDecimal == "" {
			doubted := *s
			doubted.either = row
			return r.askMark(&doubted)
		}
	}
	return nil
}

// customaryMark is for a file in which every mark has three digits after it. It is empty where
// nothing else in the file makes one reading far likelier.
func (r *reader) customaryMark(s *survey) string {
	// Decimals would be written all to three places or all as short as can be. So 950 beside 1,250
	// or 1.250 is a number too small for a separator of thousands.
	var trailingZero, unmarked bool
	for row, point := range s.point {
		if point == s.comma[row] {
			unmarked = unmarked || math.Abs(point) >= 10 && !isSentinel(point)
		} else {
			trailingZero = trailingZero || strings.HasSuffix(r.Cell(row, s.column), "0")
		}
	}
	text := r.Cell(s.either, s.column)
	switch hasComma := strings.Contains(text, ","); {
	case r.Delimiter == ';' || r.dottedDates:
		return ""
	case hasComma && (trailingZero && unmarked || strings.ContainsAny(text, "$£")), !hasComma && !unmarked:
		return "point"
	}
	return ""
}

func (r *reader) askMark(s *survey) error {
	point := formatNumber(s.point[s.either])
	comma := formatNumber(s.comma[s.either])
	return fault.Ask([]fault.Choice{
		fault.Answer("It is "+describe(s.point[s.either]), "decimal", "point"),
		fault.Answer("It is "+describe(s.comma[s.either]), "decimal", "comma"),
	},
		"%s: is the mark in %s a decimal one, or does it separate thousands? Set decimal=point for %s, or "+
			"decimal=comma for %s",
		r.Place(s.either, s.column), fault.Quote(r.Cell(s.either, s.column)), point, comma)
}

// describe writes a number so that it reads the same in every country.
func describe(v float64) string {
	if v == math.Trunc(v) {
		return formatNumber(v)
	}
	return "between " + formatNumber(math.Floor(v)) + " and " + formatNumber(math.Ceil(v))
}
