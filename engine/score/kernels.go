package score

import (
	"math"

	"github.com/prequel/prequel/engine/internal/nn"
	"github.com/prequel/prequel/engine/internal/simd"
)

// EnergyPower is the energy score with each distance raised to beta, for 0 < beta < 2.
func EnergyPower(beta float64) Rule {
	if beta == 1 {
		return Energy
	}
	return ofDistance(func(square float64) (float64, float64) {
		if square == 0 {
			return 0, 0
		}
		v := math.Pow(square, beta/2)
		return v, beta / 2 * v / square
	})
}

// Kernel is the energy score with 1 - exp(-d^2 / 2 bandwidth^2) in place of each distance d. It is
// bounded, so that no one observation can weigh much.
func Kernel(bandwidth float64) Rule {
	rate := 1 / (2 * bandwidth * bandwidth)
	return ofDistance(func(square float64) (float64, float64) {
		near := math.Exp(-rate * square)
		return 1 - near, rate * near
	})
}

// ofDistance makes a rule like Energy from a function of the squared distance, which also gives its derivative.
func ofDistance(f func(square float64) (value, slope float64)) Rule {
	return func(_ *nn.Scratch, draws, observed simd.Matrix, weights, grad []float32) (total float64) {
		toErrors(draws, observed)
		clear(grad)
		m, d := draws.Rows/observed.Rows, draws.Cols
		// add scores the distance between two rows of draws; row -1 is the observation.
		add := func(a, b int, factor float64) {
			gap := func(k int) float32 {
				if b < 0 {
					return draws.Data[a*d+k]
				}
				return draws.Data[a*d+k] - draws.Data[b*d+k]
			}
			var square float64
			for k := range d {
				square += float64(gap(k)) * float64(gap(k))
			}
			value, slope := f(square)
			total += factor * value
			for k := 0; k < d && grad != nil; k++ {
				g := float32(2*factor*slope) * gap(k)
				grad[a*d+k] += g
				if b >= 0 {
					grad[b*d+k] -= g
				}
			}
		}
		for r, weight := range weights {
			for i := range m {
				add(i*observed.Rows+r, -1, 2*float64(weight)/float64(m))
				for j := range i {
					add(i*observed.Rows+r, j*observed.Rows+r, -2*float64(weight)/float64(m*(m-1)))
				}
			}
		}
		return total
	}
}
