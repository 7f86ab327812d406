package history

import (
	"math"

	"github.com/prequel/prequel/engine/table"
)

// profile is an effect that depends on which of some bins a step is in.
type profile struct {
	bins []int32 // of each step, to the horizon
	// halves are the bins' mean deviations in alternate cycles, and weights what those rest on.
	halves, weights [2][]float64
	effect          []float64 // at each step
	// trust is the share of the bins' means that is kept.
	trust float64
}

// newProfile weighs recent cycles most. It is fitted twice, the second time with little weight on a step that lay far
// from the first fit, so that a strike or a storm is not expected again a cycle later.
func (a *Analysis) newProfile(bins []int32, count int, deviations []float64, lag int) profile {
	const usualMisses, fewestCycles = 2.5, 3
	p := profile{bins: bins, effect: a.floats.zeros(len(bins))}
	for half := range p.halves {
		p.halves[half] = a.floats.zeros(count)
		p.weights[half] = a.floats.zeros(count)
	}
	weights := a.floats.zeros(a.steps)
	for back, end := 0, a.steps; end > 0; back, end = back+1, end-lag {
		age := 1 + float64(back)/4
		weight := 1 / (age * math.Sqrt(age))
		for t := max(0, end-lag); t < end; t++ {
			if table.Observed(deviations[t]) {
				weights[t] = weight
			}
		}
	}
	p.average(deviations, weights, lag)
	if a.steps < fewestCycles*lag {
		return p
	}

	means := a.floats.zeros(count)
	p.merge(means, p.halves)
	var total, misses float64
	for t, weight := range weights {
		if weight > 0 {
			total += weight
			misses += weight * math.Abs(deviations[t]-means[bins[t]])
		}
	}
	farthest := usualMisses * misses / total
	for t, v := range deviations {
		if miss := v - means[bins[t]]; math.Abs(miss) > farthest {
			weights[t] *= max(farthest*farthest/(miss*miss), 0.01)
		}
	}
	p.average(deviations, weights, lag)
	return p
}

// average sets the halves. One that has no weight in a bin takes the other's mean.
func (p *profile) average(deviations, weights []float64, lag int) {
	for half := range p.halves {
		clear(p.halves[half])
		clear(p.weights[half])
	}
	for half, end := 0, len(weights); end > 0; half, end = 1-half, end-lag {
		sums, totals := p.halves[half], p.weights[half]
		for t := max(0, end-lag); t < end; t++ {
			if weights[t] > 0 {
				sums[p.bins[t]] += weights[t] * deviations[t]
				totals[p.bins[t]] += weights[t]
			}
		}
	}
	for half, sums := range p.halves {
		for bin := range sums {
			sums[bin] = ratio(sums[bin], p.weights[half][bin])
		}
	}
	for half, means := range p.halves {
		for bin := range means {
			if p.weights[half][bin] == 0 {
				means[bin] = p.halves[1-half][bin]
			}
		}
	}
}

// merge averages two halves. Their agreement tells how much of that is signal, whatever the noise is like.
func (p *profile) merge(into []float64, halves [2][]float64) (trust float64) {
	var agreed, differed, common float64
	for bin := range into {
		x, y := halves[0][bin], halves[1][bin]
		u, v := p.weights[0][bin], p.weights[1][bin]
		into[bin] = ratio(u*x+v*y, u+v)
		if u > 0 && v > 0 {
			agreed += (x + y) * (x + y)
			differed += (x - y) * (x - y)
			common++
		}
	}
	if common < 2 || agreed == 0 {
		return 0.5
	}
	return clamp(1-differed/agreed, 0, 1)
}
