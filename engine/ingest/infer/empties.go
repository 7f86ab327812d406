package infer

import (
	"math"
	"slices"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/ingest/cell"
)

// LookLikeZeros reports whether some runs of gaps may be zeros that were not written, by the values of one series that
// is never zero: they come close to it.
func LookLikeZeros(gaps int, values []float64, areSums bool) bool {
	const fewestGaps = 5
	if gaps < fewestGaps {
		return false
	}
	values = slices.Sorted(slices.Values(slices.DeleteFunc(slices.Clone(values), math.IsNaN)))
	isFraction := func(v float64) bool { return v != math.Floor(v) }
	if len(values) == 0 || values[len(values)/10] < 0 || !areSums && slices.ContainsFunc(values, isFraction) {
		return false
	}
	isSmall := values[len(values)/10] <= 2 || areSums
	isLumpy := 2*values[0] <= values[len(values)/2]
	return isSmall && 30*gaps >= len(values) || isLumpy && 4*gaps >= len(values)
}

// doubtEmpties asks if a counted column that is never zero has a blank or a dash in its place, as a pivot table has.
func (in *inference) doubtEmpties(s *survey, values []float64) error {
	if !s.form.IsCounted || in.options.Empty != "" || in.earlier != nil || in.Issues != nil ||
		s.numbers == len(values) || slices.Contains(values, 0) {
		return nil
	}
	type series struct {
		values  []float64
		gaps    sighting
		isInGap bool
		ones    int
	}
	all := make([]series, max(1, len(in.Keys)))
	for row, v := range values {
		own, text := &all[in.Series[row]], in.Sheet.Cell(row, s.column)
		isEmpty := cell.IsEmpty(text) && !slices.Contains(in.options.Missing, text)
		if isEmpty && !own.isInGap {
			own.gaps = own.gaps.with(row)
		}
		own.values, own.isInGap = append(own.values, v), isEmpty
		if v == 1 {
			own.ones++
		}
	}
	areSums := in.Sheet.IsPivot()
	for _, own := range all {
		hasDash := in.Sheet.Cell(own.gaps.first, s.column) != ""
		isOftenOne := 12*own.ones >= len(own.values)
		// An instrument leaves blanks too, so those need a further sign.
		if (areSums || hasDash || isOftenOne) && LookLikeZeros(own.gaps.count, own.values, areSums) {
			return fault.Ask([]fault.Choice{
				fault.Answer("There was none: they are zero", "empty", "zero"),
				fault.Answer("They were not recorded: they are missing", "empty", "missing"),
			}, "%s: the column is never zero, and many cells are empty like this one. Was there none, or was it not "+
				"recorded? Set empty=zero or empty=missing", in.Sheet.Place(own.gaps.first, s.column))
		}
	}
	return nil
}
