package quantity

import (
	"cmp"
	"math"
	"slices"

	"github.com/prequel/prequel/engine/table"
)

// leastElasticity is the least noiseElasticity of what heeds zero as a floor. A count's is 0.5.
const leastElasticity = 0.3

// IgnoresZero is true of a series that has never been negative, but may well be, like a temperature in autumn.
// It has come down towards zero with its noise undiminished, and has not lingered there.
func IgnoresZero(values []float64) bool {
	const recent, fewest, longestStay = 12, 30, 15
	var newer, older struct{ level, noise, count float64 }
	next := math.NaN()
	for t := len(values) - 1; t >= 0; t-- {
		v := values[t]
		if !table.Observed(v) {
			continue
		}
		part := &older
		if newer.count < recent {
			part = &newer
		}
		if table.Observed(next) {
			part.level += v
			part.noise += math.Abs(v - next)
			part.count++
		}
		next = v
	}
	hasFallen := newer.level/newer.count < older.level/older.count/2
	if older.count < fewest || !hasFallen {
		return false
	}
	var near int
	for _, v := range values {
		if v < newer.noise/newer.count {
			near++
		}
	}
	return near < longestStay && noiseElasticity(values) < leastElasticity
}

// noiseElasticity is about the power of the level by which the size of a change grows. It sets the lowest third of the
// levels against the rest. No value may be negative.
func noiseElasticity(values []float64) float64 {
	type change struct{ level, size float64 }
	var changes []change
	for t := 1; t < len(values); t++ {
		if level := values[t] + values[t-1]; level > 0 {
			changes = append(changes, change{level, math.Abs(values[t] - values[t-1])})
		}
	}
	slices.SortFunc(changes, func(a, b change) int { return cmp.Compare(a.level, b.level) })
	meanOf := func(some []change) (mean change) {
		for _, c := range some {
			mean.level += c.level / float64(len(some))
			mean.size += c.size / float64(len(some))
		}
		return mean
	}
	low, rest := meanOf(changes[:len(changes)/3]), meanOf(changes[len(changes)/3:])
	return math.Log(rest.size/low.size) / math.Log(rest.level/low.level)
}
