package metric

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// SquaredMMD is the unbiased estimate of the squared maximum mean discrepancy (Gretton et al. 2012) between two
// samples, under the mean of inverse multiquadric kernels of five widths, from 0.03 to 2.43.
func SquaredMMD(a, b [][]float64) float64 {
	mean := func(x, y [][]float64, same bool) float64 {
		var sum, pairs float64
		for i, p := range x {
			if same {
				y = x[:i]
			}
			for _, q := range y {
				var square float64
				for k, v := range p {
					square += (v - q[k]) * (v - q[k])
				}
				for width := 0.03; width < 3; width *= 3 {
					sum, pairs = sum+width*width/(width*width+square), pairs+1
				}
			}
		}
		return sum / pairs
	}
	return mean(a, a, true) + mean(b, b, true) - 2*mean(a, b, false)
}

// Uniformity compares some ranks, each from 0 to 1, with the uniform ones of a calibrated posterior.
type Uniformity struct {
	// At each level, the share of ranks below it less the level, and how far that may be from 0.
	Levels, Gaps, Band []float64
	// Error is the median gap between central intervals' coverage and their level.
	Error  float64
	Inside bool
}

// CheckRanks gives a band that uniform ranks stay within, at all levels at once, about 99 times in 100.
func CheckRanks(ranks []float64) Uniformity {
	const levels, width = 50, 3.45
	u := Uniformity{Inside: true}
	n := float64(len(ranks))
	sorted := slices.Sorted(slices.Values(ranks))
	for _, level := range floats.Span(make([]float64, levels+1), 0, 1) {
		below, _ := slices.BinarySearch(sorted, level+1e-12)
		gap := float64(below)/n - level
		band := width*math.Sqrt(level*(1-level)/n) + 0.5/n
		u.Levels = append(u.Levels, level)
		u.Gaps = append(u.Gaps, gap)
		u.Band = append(u.Band, band)
		u.Inside = u.Inside && math.Abs(gap) <= band
	}
	var misses []float64
	for i := 1; i < levels/2; i++ {
		misses = append(misses, math.Abs(u.Gaps[levels-i]-u.Gaps[i]))
	}
	slices.Sort(misses)
	u.Error = Quantile(misses, 0.5)
	return u
}
