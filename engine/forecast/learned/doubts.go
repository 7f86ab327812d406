package learned

import (
	"maps"
	"math"
	"slices"

	"github.com/prequel/prequel/engine/forecast/internal/outlier"
	"github.com/prequel/prequel/engine/table"
)

// doubt is a reading that is far wilder than any that the network was trained on.
type doubt struct {
	step         int
	before, size float64 // the value that it jumps from, and how far
	chance       float64
	// believed is the step of the next reading that is at least half as far out.
	believed int
	// fallen is the step of the next that is not. It is 0 unless the jump's second reading is level with its first,
	// and for a jump to zero, which has a chance of its own.
	fallen int
}

// doubtsOf spares a reading whose like has been seen before.
func doubtsOf(values table.Values) (doubts []doubt) {
	clean, chances := outlier.Remove(values.Data, 0)
	for _, i := range slices.Sorted(maps.Keys(chances)) {
		last := i - 1
		for !table.Observed(clean[last]) {
			last--
		}
		reading, later := values.Data[i], values.Data[i+1:]
		d := doubt{step: values.Start + i, before: clean[last], size: reading - clean[last], chance: chances[i]}
		isAsFar := func(v float64) bool { return (v-d.before)/d.size > 0.5 }
		if slices.ContainsFunc(values.Data[:i], isAsFar) {
			continue
		}
		nextStep := func(meets func(float64) bool) int {
			if k := slices.IndexFunc(later, meets); k >= 0 {
				return d.step + 1 + k
			}
			return math.MaxInt
		}
		d.believed = nextStep(isAsFar)
		isLevel := func(v float64) bool { return math.Abs((v-reading)/d.size) < 0.1 }
		if reading != 0 && nextStep(isLevel) == nextStep(table.Observed) {
			d.fallen = nextStep(func(v float64) bool { return table.Observed(v) && !isAsFar(v) })
		}
		doubts = append(doubts, d)
	}
	return doubts
}

// amend returns the values from some step on, as they are believed at the last of them. The reading is passed over
// until it is believed. While a jump lasts, all before it is brought to the new level.
func (d *doubt) amend(values []float64, from int) []float64 {
	to := from + len(values)
	switch {
	case to <= d.believed:
		values = slices.Clone(values)
		values[d.step-from] = math.NaN()
	case to <= d.fallen:
		values = slices.Clone(values)
		d.raise(values[:d.step-from])
	}
	return values
}

// raise multiplies amounts that are well clear of zero, and adds to all else.
func (d *doubt) raise(values []float64) {
	const mostFactor = 10
	factor := 1 + d.size/d.before
	isAmount := factor > 0 && factor < mostFactor && !slices.ContainsFunc(values, func(v float64) bool { return v < 0 })
	keepsWhole := isWhole(values) && isWhole([]float64{d.size})
	for i, v := range values {
		values[i] = v + d.size
		if isAmount {
			values[i] = v * factor
		}
		if keepsWhole {
			values[i] = math.Round(values[i])
		}
	}
}

func isWhole(values []float64) bool {
	return !slices.ContainsFunc(values, func(v float64) bool { return v > math.Floor(v) })
}
