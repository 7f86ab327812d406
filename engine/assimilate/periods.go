package assimilate

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/table"
)

// defaultPeriods are the seasonal cycles that fit twice in the data. To find one without a calendar, it
// looks only at the start of the first target, so that most of the backtest owes nothing to hindsight.
func defaultPeriods(task *forecast.Task) []float64 {
	training := task.Training()
	cycles := task.Timeline.Cycles()
	if !task.Timeline.IsCalendar() {
		start := task.Series[0].Targets[0].Between(0, min(training, max(100, training/3), 3000))
		cycles = []float64{findPeriod(start)}
	}
	return slices.DeleteFunc(append([]float64{}, cycles...), func(cycle float64) bool {
		return cycle < 2 || 2*cycle > float64(training) || cycle > forecast.LongestPeriod
	})
}

// findPeriod returns the length of a clear cycle in a column, in steps, or 0 if it has none.
// It is for series with no calendar to say so.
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
	return float64(best)
}
