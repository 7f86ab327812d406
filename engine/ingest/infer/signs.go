package infer

import (
	"math"
	"strings"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/ingest/cell"
	"github.com/prequel/prequel/engine/table"
)

// doubtCurrency asks about a series with two currencies, and about appended rows with a new one.
func (in *inference) doubtCurrency(s *survey) error {
	if !s.hasSigns {
		return nil
	}
	var doubt error
	before, own := s.form.Currencies, make([]string, max(1, len(in.Keys)))
	for row := range in.Sheet.Rows() {
		sign, series := cell.Currency(in.Sheet.Cell(row, s.column)), in.Series[row]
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

// doubtFractions asks about a series of percentages whose other cells are all written as fractions of 1.
func (in *inference) doubtFractions(s *survey) error {
	const large = 2 // per cent
	wasLarge := strings.Contains(s.form.Unit, "%") && in.earlier != nil && extentOf(s.form).high > large
	if !s.hasSigns && !wasLarge {
		return nil
	}
	type series struct {
		fractions              sighting
		hasLarge, hasBareLarge bool
	}
	all := make([]series, max(1, len(in.Keys)))
	for row := range in.Sheet.Rows() {
		own, text := &all[in.Series[row]], in.Sheet.Cell(row, s.column)
		v := math.Abs(cell.Plain(text))
		switch {
		case strings.HasSuffix(text, "%"):
			own.hasLarge = own.hasLarge || v > large
		case v > 1:
			own.hasBareLarge = true
		case v > 0:
			own.fractions = own.fractions.with(row)
		}
	}
	for _, own := range all {
		if (own.hasLarge || wasLarge) && !own.hasBareLarge && own.fractions.count > 0 {
			return in.askUnit(s, own.fractions.first, "looks like a fraction, among percentages")
		}
	}
	return nil
}

// askUnit returns nil if the option types has said that the column holds numbers.
func (in *inference) askUnit(s *survey, row int, trouble string) error {
	if ofColumn(in.options.Types, s.form.Name) == table.Number {
		return nil
	}
	asNumbers := fault.Answer("Read the numbers as they stand", "types", map[string]string{s.form.Name: table.Number})
	return fault.Ask([]fault.Choice{asNumbers}, "%s: %s %s; write them all alike, or name the column as a number in "+
		"types to read them as they stand", in.Sheet.Place(row, s.column), fault.Quote(in.Sheet.Cell(row, s.column)),
		trouble)
}
