package forecast

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/prequel/prequel/engine/table"
)

// ClearPeriod is the length in steps of a clear cycle that is none of the calendar's, or 0. It looks only at the start
// of the first target, so that most of the backtest owes nothing to hindsight.
func (t *Task) ClearPeriod() float64 {
	start := func(s *Series) []float64 {
		return s.Targets[0].Between(0, min(t.Training(), max(100, t.Training()/3), 3000))
	}
	if !t.Timeline.IsCalendar() {
		return findPeriod(start(&t.Series[0]))
	}
	cycles := t.Timeline.Cycles()
	period := findPeriod(withoutCycles(start(&t.Series[0]), cycles))
	isCalendars := func(cycle float64) bool {
		times := cycle / period
		return math.Abs(times-1) < 0.05 || math.Abs(times-math.Round(times)) < 0.02 && times < 15
	}
	isMonth := t.Timeline.Step() == "P1D" && period > 28 && period < 32
	isRare := 5*period > float64(len(start(&t.Series[0])))
	if period < 3 || isMonth || isRare || slices.ContainsFunc(cycles, isCalendars) ||
		period != findPeriod(withoutCycles(start(&t.Series[len(t.Series)-1]), cycles)) {
		return 0
	}
	return period
}

// withoutCycles takes out the mean at each point of the cycles that are whole, and fit a few times.
func withoutCycles(column, cycles []float64) []float64 {
	column = slices.Clone(column)
	for _, cycle := range cycles {
		length := int(cycle)
		for phase := 0; phase < length && cycle == float64(length) && 3*length < len(column); phase++ {
			var sum, count float64
			for step := phase; step < len(column); step += length {
				if table.Observed(column[step]) {
					sum += column[step]
					count++
				}
			}
			for step := phase; step < len(column); step += length {
				column[step] -= sum / count
			}
		}
	}
	return column
}

// findPeriod returns the length of a clear cycle in a column, in steps, or 0 if it has none.
func findPeriod(column []float64) float64 {
	const longest = 400
	var changes []float64
	for step := 1; step < len(column); step++ {
		if change := column[step] - column[step-1]; table.Observed(change) {
			changes = append(changes, change)
		} else {
			changes = append(changes, 0)
		}
	}
	floats.AddConst(-stat.Mean(changes, nil), changes)
	n := len(changes)
	correlation := func(lag int) float64 {
		return floats.Dot(changes[lag:], changes[:n-lag]) / floats.Dot(changes, changes)
	}
	// A cycle is a peak that comes after a trough, and stands well clear of chance.
	best := 0
	height := max(0.25, 4/math.Sqrt(float64(n)))
	dipped := false
	for lag := 1; lag <= min(longest, n/3); lag++ {
		r := correlation(lag)
		dipped = dipped || r < 0
		if dipped && r > height && (best == 0 || lag == best+1 || r > 1.2*height) {
			best, height = lag, r
		}
	}
	if best == 0 {
		return 0
	}
	return float64(sharpenedLag(best, n/3, correlation))
}

// sharpenedLag chooses between a lag and its neighbours by the correlations at their first multiples. A long cycle's
// first peak is too flat to tell them apart, but an error of one step grows with each turn.
func sharpenedLag(lag, longest int, correlation func(lag int) float64) int {
	const mostTurns = 4
	turns := min(longest/(lag+1), mostTurns)
	strength := func(lag int) (sum float64) {
		for turn := 1; turn <= turns; turn++ {
			sum += correlation(turn * lag)
		}
		return sum
	}
	return slices.MaxFunc([]int{lag, lag - 1, lag + 1}, func(a, b int) int {
		return cmp.Compare(strength(a), strength(b))
	})
}
