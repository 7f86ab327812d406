package simd

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// doubles is one implementation of the operations in double precision. They treat NaN and the infinities as Go does.
type doubles struct {
	add, sub, mul, div, min, max, addSquaredGap func(dst, x, y []float64)

	sqrt, exp, log func(dst, x []float64)
	affine, clamp  func(dst, x []float64, a, b float64)
	addScaled      func(dst, x, y []float64, a float64)
	fill           func(dst []float64, a float64)
	dot            func(x, y []float64) float64
	extremes       func(x []float64) (low, high float64)
}

// Add64 sets dst = x + y.
func Add64(dst, x, y []float64) { active.doubles.add(dst, x[:len(dst)], y[:len(dst)]) }

// Sub64 sets dst = x - y.
func Sub64(dst, x, y []float64) { active.doubles.sub(dst, x[:len(dst)], y[:len(dst)]) }

// Mul64 sets dst = x * y.
func Mul64(dst, x, y []float64) { active.doubles.mul(dst, x[:len(dst)], y[:len(dst)]) }

// Div64 sets dst = x / y.
func Div64(dst, x, y []float64) { active.doubles.div(dst, x[:len(dst)], y[:len(dst)]) }

// Min64 sets dst = min(x, y).
func Min64(dst, x, y []float64) { active.doubles.min(dst, x[:len(dst)], y[:len(dst)]) }

// Max64 sets dst = max(x, y).
func Max64(dst, x, y []float64) { active.doubles.max(dst, x[:len(dst)], y[:len(dst)]) }

// AddSquaredGap64 adds (x - y)^2 to sum.
func AddSquaredGap64(sum, x, y []float64) {
	active.doubles.addSquaredGap(sum, x[:len(sum)], y[:len(sum)])
}

// Sqrt64 sets dst = sqrt(x).
func Sqrt64(dst, x []float64) { active.doubles.sqrt(dst, x[:len(dst)]) }

// Exp64 sets dst = exp(x).
func Exp64(dst, x []float64) { active.doubles.exp(dst, x[:len(dst)]) }

// Log64 sets dst = log(x).
func Log64(dst, x []float64) { active.doubles.log(dst, x[:len(dst)]) }

// Affine64 sets dst = a*x + b.
func Affine64(dst, x []float64, a, b float64) { active.doubles.affine(dst, x[:len(dst)], a, b) }

// Clamp64 sets dst = min(max(x, low), high).
func Clamp64(dst, x []float64, low, high float64) { active.doubles.clamp(dst, x[:len(dst)], low, high) }

// AddScaled64 sets dst = x + a*y.
func AddScaled64(dst, x, y []float64, a float64) {
	active.doubles.addScaled(dst, x[:len(dst)], y[:len(dst)], a)
}

// Fill64 sets every element to a.
func Fill64(dst []float64, a float64) { active.doubles.fill(dst, a) }

// Dot64 reads as many values of y as x has.
func Dot64(x, y []float64) float64 { return active.doubles.dot(x, y[:len(x)]) }

// Extremes64 takes one value or more, none of which is NaN.
func Extremes64(x []float64) (low, high float64) {
	const widestVector = 8
	if len(x) < widestVector {
		return portableDoubles.extremes(x)
	}
	return active.doubles.extremes(x)
}

var portableDoubles = doubles{
	add: func(dst, x, y []float64) { floats.AddTo(dst, x, y) },
	sub: func(dst, x, y []float64) { floats.SubTo(dst, x, y) },
	mul: func(dst, x, y []float64) { floats.MulTo(dst, x, y) },
	div: func(dst, x, y []float64) { floats.DivTo(dst, x, y) },
	min: func(dst, x, y []float64) {
		for i := range dst {
			dst[i] = min(x[i], y[i])
		}
	},
	max: func(dst, x, y []float64) {
		for i := range dst {
			dst[i] = max(x[i], y[i])
		}
	},
	addSquaredGap: func(sum, x, y []float64) {
		for i := range sum {
			sum[i] += (x[i] - y[i]) * (x[i] - y[i])
		}
	},
	sqrt: Each64(math.Sqrt),
	exp:  Each64(math.Exp),
	log:  Each64(math.Log),
	affine: func(dst, x []float64, a, b float64) {
		for i := range dst {
			dst[i] = a*x[i] + b
		}
	},
	clamp: func(dst, x []float64, low, high float64) {
		for i := range dst {
			dst[i] = min(max(x[i], low), high)
		}
	},
	addScaled: func(dst, x, y []float64, a float64) { floats.AddScaledTo(dst, x, a, y) },
	fill: func(dst []float64, a float64) {
		for i := range dst {
			dst[i] = a
		}
	},
	dot:      floats.Dot,
	extremes: func(x []float64) (low, high float64) { return floats.Min(x), floats.Max(x) },
}

// Each64 makes an elementwise function of one that has no kernel.
func Each64(f func(float64) float64) func(dst, x []float64) {
	return func(dst, x []float64) {
		for i := range dst {
			dst[i] = f(x[i])
		}
	}
}
