package history

import (
	"math"

	"github.com/prequel/prequel/engine/table"
)

// Surprises tell how a series has moved over its last few steps, newest first, with 0 where it has not been seen to.
// The squares in each list sum to 1 or to 0, so the product of two series' lists is their correlation.
type Surprises struct {
	// Quick are changes from one step to the next, and Slow are changes that last for several.
	Quick, Slow []float32
	// Count is how many steps they rest on.
	Count int
}

// Surprises returns the surprises of some steps.
func (a *Analysis) Surprises(steps int) Surprises {
	const nearRate, farRate, settling = 0.5, 0.15, 20
	values := a.steadied()
	quick, slow := table.Gaps(steps), table.Gaps(steps)
	s := Surprises{}
	last, near, far := math.NaN(), 0.0, 0.0
	for t := max(0, a.steps-steps-settling); t < a.steps; t++ {
		v := values[t]
		if !table.Observed(v) {
			continue
		}
		if !table.Observed(last) {
			near = v
			far = v
		}
		near += nearRate * (v - near)
		far += farRate * (v - far)
		if back := a.steps - 1 - t; back < steps && table.Observed(last) {
			quick[back] = v - last
			slow[back] = near - far
			s.Count++
		}
		last = v
	}
	s.Quick = normalised(quick)
	s.Slow = normalised(slow)
	return s
}

// steadied is the adjusted series. That says nothing of zeros, so for a series with many it is the values less the
// mean of their phase.
func (a *Analysis) steadied() []float64 {
	const manyZeros, fewestCycles = 0.1, 4
	if !a.low.exists || a.low.usual < manyZeros {
		return a.adjusted
	}
	bins, count := a.indices.zeros(a.steps), 1
	for _, c := range a.cycles {
		if c.period == float64(c.lag) && fewestCycles*c.lag <= a.steps {
			bins = c.bins
			count = c.lag
		}
	}
	sums := make([]share, count)
	for t, v := range a.past.Values {
		if table.Observed(v) {
			sums[bins[t]].hits += v
			sums[bins[t]].count++
		}
	}
	values := a.floats.zeros(a.steps)
	for t, v := range a.past.Values {
		values[t] = v - ratio(sums[bins[t]].hits, sums[bins[t]].count)
	}
	return values
}

// normalised centres some values, and holds back the values that are far out.
func normalised(values []float64) []float32 {
	const farthest = 4 // sds
	var count, mean, squares float64
	for _, v := range values {
		if table.Observed(v) {
			count++
			mean += (v - mean) / count
		}
	}
	for i, v := range values {
		values[i] = orZero(v - mean)
		squares += values[i] * values[i]
	}
	limit := farthest * math.Sqrt(ratio(squares, count))
	squares = 0
	for i, v := range values {
		values[i] = clamp(v, -limit, limit)
		squares += values[i] * values[i]
	}
	result := make([]float32, len(values))
	for i, v := range values {
		result[i] = float32(ratio(v, math.Sqrt(squares)))
	}
	return result
}
