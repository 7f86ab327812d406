// Package score holds the scoring rules that serve as losses, with their gradients.
package score

import (
	"math"

	"github.com/prequel/prequel/engine/internal/nn"
	"github.com/prequel/prequel/engine/internal/simd"
)

// Rule returns the weighted sum, over the rows of observed, of the score of that row's draws.
// Row i*observed.Rows+r of draws is draw i for row r, and is overwritten with its error. Components
// observed as NaN are left out, with an error of zero. Unless grad is nil, the rule writes the gradient of draws there.
type Rule func(s *nn.Scratch, draws, observed simd.Matrix, weights, grad []float32) float64

// Squared is half the squared error, summed over components, of a single draw.
func Squared(_ *nn.Scratch, draws, observed simd.Matrix, weights, grad []float32) float64 {
	toErrors(draws, observed)
	var total float64
	for r, weight := range weights {
		for i := r * draws.Cols; i < (r+1)*draws.Cols; i++ {
			miss := draws.Data[i]
			total += float64(weight) * float64(miss) * float64(miss) / 2
			if grad != nil {
				grad[i] = weight * miss
			}
		}
	}
	return total
}

// toErrors subtracts the observations from each draw, and zeroes the unobserved components.
func toErrors(draws, observed simd.Matrix) {
	size := len(observed.Data)
	for start := 0; start < len(draws.Data); start += size {
		x := draws.Data[start : start+size]
		simd.Sub(x, x, observed.Data)
	}
	for k, y := range observed.Data {
		if math.IsNaN(float64(y)) {
			for ; k < len(draws.Data); k += size {
				draws.Data[k] = 0
			}
		}
	}
}

// Log is minus the log density of a normal forecast. It takes two draws that are
// not random: the mean, and the mean plus one standard deviation.
func Log(_ *nn.Scratch, draws, observed simd.Matrix, weights, grad []float32) (total float64) {
	toErrors(draws, observed)
	clear(grad)
	for k, y := range observed.Data {
		if math.IsNaN(float64(y)) {
			continue
		}
		weight := float64(weights[k/observed.Cols])
		sd := float64(draws.Data[len(observed.Data)+k] - draws.Data[k])
		z := float64(draws.Data[k]) / sd
		total += weight * (math.Log(sd*math.Sqrt2*math.SqrtPi) + z*z/2)
		if grad != nil {
			dSD := weight * (1 - z*z) / sd
			grad[k] = float32(weight*z/sd - dSD)
			grad[len(observed.Data)+k] = float32(dSD)
		}
	}
	return total
}
