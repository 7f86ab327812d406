package metric

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// TailChances returns the chances of a value at or below y, and at or above it. It reorders the draws.
func TailChances(draws []float64, y float64) (below, above float64) {
	slices.Sort(draws)
	above = upperTail(draws, y)
	floats.Scale(-1, draws)
	slices.Reverse(draws)
	below = upperTail(draws, -y)
	floats.Scale(-1, draws)
	return below, above
}

// upperTail counts some sorted draws while there are enough. Beyond that it follows a generalized Pareto distribution
// through the highest draws. Its shape is heavier than a normal tail's, so that it errs toward no surprise.
func upperTail(sorted []float64, y float64) float64 {
	const enough, fitted, shape = 8, 32, 0.15
	first, _ := slices.BinarySearch(sorted, y)
	total, reached := float64(len(sorted)), len(sorted)-first
	if reached >= enough {
		return float64(reached) / total
	}
	edge := sorted[max(len(sorted)-1-fitted, 0)]
	var count, excess float64
	for _, v := range sorted {
		if v > edge {
			count++
			excess += v - edge
		}
	}
	if count == 0 {
		return 0.5 / total
	}
	scale := excess / count * (1 - shape)
	return count / total * math.Pow(1+shape*(y-edge)/scale, -1/shape)
}
