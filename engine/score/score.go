// Package score holds the scoring rules that serve as losses, with their gradients.
package score

import (
	"math"

	"github.com/prequel/prequel/engine/simd"
)

// Rule returns the weighted sum, over the rows of observed, of the score of that row's draws.
// Row i*observed.Rows+r of draws is draw i for row r, and is overwritten with its error. Components
// observed as NaN are left out, with an error of zero. Unless grad is nil, the rule writes the gradient of draws there.
type Rule func(draws, observed simd.Matrix, weights, grad []float32) float64

// Squared is half the squared error, summed over components, of a single draw.
func Squared(draws, observed simd.Matrix, weights, grad []float32) float64 {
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

// Energy is the unbiased estimate of the energy score from m >= 2 draws:
//
//	(2/m) sum_i |x_i - y|  -  1/(m(m-1)) sum_{i != j} |x_i - x_j|
func Energy(draws, observed simd.Matrix, weights, grad []float32) float64 {
	toErrors(draws, observed)
	clear(grad)
	distances := euclidean
	if draws.Cols == 1 {
		distances = absolute
	}
	m, size := draws.Rows/observed.Rows, len(observed.Data)
	block := func(all []float32, i int) []float32 {
		if all == nil {
			return nil
		}
		return all[i*size : (i+1)*size]
	}
	var total float64
	for i := range m {
		x, dx := block(draws.Data, i), block(grad, i)
		total += lengths(x, dx, weights, 2/float32(m))
		for j := range i {
			total += distances(x, block(draws.Data, j), dx, block(grad, j), weights, -2/float32(m*(m-1)))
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

// tiny keeps the gradient of a zero length at zero.
const tiny = 1e-20

// lengths returns factor * sum_r weights[r] |x_r|, and adds its gradient to dx unless that is nil.
func lengths(x, dx, weights []float32, factor float32) float64 {
	d := len(x) / len(weights)
	var total float64
	for r, weight := range weights {
		row := x[r*d : (r+1)*d]
		var square float32
		for _, v := range row {
			square += v * v
		}
		length := float32(math.Sqrt(float64(square)))
		total += float64(weight * length)
		if dx != nil {
			pull, dRow := factor*weight/(length+tiny), dx[r*d:][:len(row)]
			for k, v := range row {
				dRow[k] += pull * v
			}
		}
	}
	return float64(factor) * total
}

// euclidean returns factor * sum_r weights[r] |x_r - y_r|, and adds its gradients to dx and dy
// unless they are nil.
func euclidean(x, y, dx, dy, weights []float32, factor float32) float64 {
	d := len(x) / len(weights)
	var total float64
	for r, weight := range weights {
		a := x[r*d : (r+1)*d]
		b := y[r*d:][:len(a)]
		var square float32
		for k, v := range a {
			square += (v - b[k]) * (v - b[k])
		}
		length := float32(math.Sqrt(float64(square)))
		total += float64(weight * length)
		if dx != nil {
			pull, da, db := factor*weight/(length+tiny), dx[r*d:][:len(a)], dy[r*d:][:len(a)]
			for k, v := range a {
				g := pull * (v - b[k])
				da[k] += g
				db[k] -= g
			}
		}
	}
	return float64(factor) * total
}

// absolute is euclidean for rows of one component.
func absolute(x, y, dx, dy, weights []float32, factor float32) float64 {
	const signBit = 1 << 31
	x, y = x[:len(weights)], y[:len(weights)]
	var total float64
	for r, weight := range weights {
		gap := x[r] - y[r]
		signed := math.Float32frombits(math.Float32bits(weight) ^ math.Float32bits(gap)&signBit)
		total += float64(signed * gap)
		if dx != nil && gap != 0 {
			dx[r] += factor * signed
			dy[r] -= factor * signed
		}
	}
	return float64(factor) * total
}

// Log is minus the log density of a normal forecast. It takes two draws that are
// not random: the mean, and the mean plus one standard deviation.
func Log(draws, observed simd.Matrix, weights, grad []float32) (total float64) {
	toErrors(draws, observed)
	clear(grad)
	for k, y := range observed.Data {
		if math.IsNaN(float64(y)) {
			continue
		}
		weight, sd := float64(weights[k/observed.Cols]), float64(draws.Data[len(observed.Data)+k]-draws.Data[k])
		z := float64(draws.Data[k]) / sd
		if total += weight * (math.Log(sd*math.Sqrt2*math.SqrtPi) + z*z/2); grad != nil {
			dSD := weight * (1 - z*z) / sd
			grad[k], grad[len(observed.Data)+k] = float32(weight*z/sd-dSD), float32(dSD)
		}
	}
	return total
}
