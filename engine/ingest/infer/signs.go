package infer

import (
	"math"
	"strings"
	"unicode"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/ingest/cell"
)

// currencyOf returns a cell's currency sign, or "".
func currencyOf(text string) string {
	for _, r := range text {
		if (r == '$' || r > unicode.MaxASCII) && unicode.Is(unicode.Sc, r) {
			return string(r)
		}
	}
	return ""
}

// doubtCurrency asks about a series with two currencies, and about appended rows with a new one.
func (in *inference) doubtCurrency(s *survey) error {
	if !s.hasSigns {
		return nil
	}
	var doubt error
	before, own := s.form.Currencies, make([]string, max(1, len(in.Keys)))
	for row := range in.Sheet.Rows() {
		sign, series := currencyOf(in.Sheet.Cell(row, s.column)), in.Series[row]
		if sign == "" {
			continue
		}
		usual := own[series]
		if usual == "" && int(series) < len(in.Known.Keys) {
			usual = before
		}
		if usual != "" && !strings.Contains(usual, sign) && doubt == nil {
			doubt = in.askUnit(s, row, "is in another currency than "+usual)
		}
		own[series] = sign
		if !strings.Contains(s.form.Currencies, sign) {
			s.form.Currencies += sign
		}
	}
	return doubt
}

// doubtFractions asks about a column of percentages in which some cells are written as fractions of 1.
func (in *inference) doubtFractions(s *survey) error {
	if !s.hasSigns && in.earlier == nil {
		return nil
	}
	var fractions sighting
	hasLarge := strings.Contains(s.form.Unit, "%") && extentOf(s.form).high > 2
	for row := 0; row < in.Sheet.Rows() && (hasLarge || s.hasSigns); row++ {
		text := in.Sheet.Cell(row, s.column)
		switch v := math.Abs(cell.Plain(text)); {
		case strings.HasSuffix(text, "%"):
			hasLarge = hasLarge || v > 2
		case v > 1:
			return nil
		case v > 0:
			fractions = fractions.with(row)
		}
	}
	if !hasLarge || fractions.count == 0 {
		return nil
	}
	return in.askUnit(s, fractions.first, "looks like a fraction, among percentages")
}

func (in *inference) askUnit(s *survey, row int, trouble string) error {
	return fault.Ask([]fault.Choice{fault.Answer("Leave that column out", "ignore", []string{s.form.Name})},
		"%s: %s %s; write them all alike, or leave the column out with ignore", in.Sheet.Place(row, s.column),
		fault.Quote(in.Sheet.Cell(row, s.column)), trouble)
}
