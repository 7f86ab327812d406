package features

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// FindPeriod returns the length of a clear cycle in a column, in steps, or 0 if it has none.
// It is for series with no calendar to say so.
func FindPeriod(column []float64) float64 {
	const longest = 400
	var changes []float64
	for step := 1; step < len(column); step++ {
		if change := column[step] - column[step-1]; Observed(change) {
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
	best, height, dipped := 0, max(0.25, 4/math.Sqrt(float64(n))), false
	for lag := 1; lag <= min(longest, n/3); lag++ {
		r := correlation(lag)
		if dipped = dipped || r < 0; dipped && r > height && (best == 0 || lag == best+1 || r > 1.2*height) {
			best, height = lag, r
		}
	}
	return float64(best)
}
