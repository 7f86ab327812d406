package smc

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/prequel/prequel/engine/random"
)

func equalLogWeights(n int) []float64 { return slices.Repeat([]float64{-math.Log(float64(n))}, n) }

// reweighted returns logWeights - step*losses. A loss that is not finite gives weight zero.
func reweighted(logWeights, losses []float64, step float64) []float64 {
	next := make([]float64, len(losses))
	for i, loss := range losses {
		next[i] = math.Inf(-1)
		if finite(loss) {
			next[i] = logWeights[i] - step*loss
		}
	}
	return next
}

// normalised returns weights that sum to 1.
func normalised(logWeights []float64) []float64 {
	top := floats.Max(logWeights)
	weights := make([]float64, len(logWeights))
	for i, w := range logWeights {
		weights[i] = math.Exp(w - top)
	}
	floats.Scale(1/floats.Sum(weights), weights)
	return weights
}

// effectiveSize is the ESS, 1 / sum w^2 of the normalised weights.
func effectiveSize(logWeights []float64) float64 {
	w := normalised(logWeights)
	return 1 / floats.Dot(w, w)
}

// largestStep returns the step in temperature, at most limit, at which the ESS falls to target.
func largestStep(logWeights, losses []float64, limit, target float64) float64 {
	reaches := func(step float64) bool { return effectiveSize(reweighted(logWeights, losses, step)) >= target }
	if reaches(limit) {
		return limit
	}
	// Steps span many orders of magnitude, so bisect their logarithm.
	low, high := math.Log(limit)-200, math.Log(limit)
	for range 50 {
		if middle := (low + high) / 2; reaches(math.Exp(middle)) {
			low = middle
		} else {
			high = middle
		}
	}
	return math.Exp(low)
}

// Resample returns n of the particles, each about as often as its weight says.
func Resample[P any](particles []P, logWeights []float64, n int, key random.Key) []P {
	stream := key.Stream()
	picks, draws := make([]int, n), make([]P, n)
	Systematic(picks, normalised(logWeights), stream.Float64())
	for i, pick := range picks {
		draws[i] = particles[pick]
	}
	return draws
}

// Systematic is Kitagawa's (1996) resampling. It fills picks with rising indices, so that the count of each lies
// within 1 of its weight times len(picks). The weights sum to 1, and the offset is uniform on [0, 1).
func Systematic(picks []int, weights []float64, offset float64) {
	var reach float64
	var filled, last int
	for i, w := range weights {
		if w > 0 {
			last = i
		}
		reach += w * float64(len(picks))
		for filled < len(picks) && float64(filled)+offset < reach {
			picks[filled] = i
			filled++
		}
	}
	for i := filled; i < len(picks); i++ { // Rounding left the sum short of 1.
		picks[i] = last
	}
}
