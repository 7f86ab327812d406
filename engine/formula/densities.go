package formula

import (
	"math"

	"github.com/prequel/prequel/engine/internal/simd"
)

// quickDensity sets the log density of a value under each member's arguments, which have been drawn from. It is false
// if it does not suit them.
type quickDensity func(out []float64, a [][]float64, value float64) bool

var quickDensities = map[string]quickDensity{
	"normal": normalDensities,
	"lognormal": func(out []float64, a [][]float64, value float64) bool {
		suits := normalDensities(out, a, math.Log(value))
		simd.Affine64(out, out, 1, -math.Log(value))
		return suits
	},
	"poisson": func(out []float64, a [][]float64, count float64) bool {
		if count == 0 {
			simd.Affine64(out, a[0], -1, 0)
			return true
		}
		simd.Clamp64(out, a[0], 0, math.MaxFloat64)
		simd.Log64(out, out)
		simd.Affine64(out, out, count, -logGamma(count+1))
		simd.Sub64(out, out, a[0])
		return true
	},
}

func normalDensities(out []float64, a [][]float64, value float64) bool {
	sd := a[1][0]
	if len(a[1]) > 1 || sd <= 0 {
		return false
	}
	simd.Affine64(out, a[0], -1, value)
	simd.Affine64(out, out, 1/sd, 0)
	simd.Mul64(out, out, out)
	simd.Affine64(out, out, -0.5, -math.Log(sd*math.Sqrt(2*math.Pi)))
	return true
}
