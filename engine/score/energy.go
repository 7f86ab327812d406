package score

import (
	"math"

	"github.com/prequel/prequel/engine/internal/nn"
	"github.com/prequel/prequel/engine/internal/simd"
)

// Energy is the unbiased estimate of the energy score (Gneiting and Raftery 2007) from m >= 2 draws:
//
//	(2/m) sum_i |x_i - y|  -  1/(m(m-1)) sum_{i != j} |x_i - x_j|
func Energy(s *nn.Scratch, draws, observed simd.Matrix, weights, grad []float32) float64 {
	toErrors(draws, observed)
	defer s.Release(s.Mark())
	if draws.Cols > draws.Rows {
		return alongRows(s, draws, weights, grad)
	}
	return acrossRows(s, draws, weights, grad)
}

// factorOf weighs the distances between draws that are a number apart. At 0 they are those from the observation.
func factorOf(apart, m int) float32 {
	if apart == 0 {
		return 2 / float32(m)
	}
	return -2 / float32(m*(m-1))
}

// acrossRows takes one component of all the rows at a time. The pairs of draws that are a number
// apart are then two long stretches of one vector.
func acrossRows(s *nn.Scratch, errors simd.Matrix, weights, grad []float32) (total float64) {
	n, all := len(weights), errors.Rows
	x := s.Transposed(errors)
	dx := s.Zeros(errors.Cols, all)
	zeros := s.Zeros(1, all).Data
	sums := s.Zeros(1, all).Data
	shares := nn.Tile(s, simd.Matrix{Rows: 1, Cols: n, Data: weights}, all/n).Data
	lengths := s.Vector(all)
	for apart := range all / n {
		pulls := lengths[:all-apart*n]
		pair := func(k int) (later, earlier []float32) {
			if apart == 0 {
				return x.Row(k), zeros
			}
			return x.Row(k)[apart*n:], x.Row(k)
		}
		clear(pulls)
		for k := range x.Rows {
			later, earlier := pair(k)
			simd.AddSquaredGap(pulls, later, earlier)
		}
		simd.AddRoot(sums[:len(pulls)], pulls, shares, factorOf(apart, all/n))
		for k := 0; k < x.Rows && grad != nil; k++ {
			later, earlier := pair(k)
			simd.AddWeightedGap(dx.Row(k)[apart*n:], later, earlier, pulls)
			if apart > 0 {
				simd.AddWeightedGap(dx.Row(k)[:len(pulls)], earlier, later, pulls)
			}
		}
	}
	if grad != nil {
		simd.Transpose(simd.Matrix{Rows: all, Cols: errors.Cols, Data: grad}, dx)
	}
	for _, v := range sums {
		total += float64(v)
	}
	return total
}

// tiny keeps the gradient of a zero length at zero.
const tiny = 1e-20

// alongRows takes one pair of long rows at a time.
func alongRows(s *nn.Scratch, errors simd.Matrix, weights, grad []float32) (total float64) {
	clear(grad)
	n := len(weights)
	gap := s.Vector(errors.Cols)
	dx := simd.Matrix{Cols: errors.Cols, Data: grad}
	for later := range errors.Rows {
		for earlier := later; earlier >= 0; earlier -= n {
			copy(gap, errors.Row(later))
			if earlier < later {
				simd.Sub(gap, gap, errors.Row(earlier))
			}
			var square float32
			for _, v := range gap {
				square += v * v
			}
			weight := weights[later%n] * factorOf((later-earlier)/n, errors.Rows/n)
			length := float32(math.Sqrt(float64(square)))
			total += float64(weight * length)
			if grad == nil {
				continue
			}
			simd.AddScaled(dx.Row(later), dx.Row(later), gap, weight/(length+tiny))
			if earlier < later {
				simd.AddScaled(dx.Row(earlier), dx.Row(earlier), gap, -weight/(length+tiny))
			}
		}
	}
	return total
}
