package simd

import "math"

// portable runs on any processor, and is the reference that the vector kernels are tested against.
var portable = kernels{
	name: "portable",
	add: func(dst, x, y []float32) {
		for i := range dst {
			dst[i] = x[i] + y[i]
		}
	},
	sub: func(dst, x, y []float32) {
		for i := range dst {
			dst[i] = x[i] - y[i]
		}
	},
	mul: func(dst, x, y []float32) {
		for i := range dst {
			dst[i] = x[i] * y[i]
		}
	},
	mulAdd: func(dst, x, y, z []float32) {
		for i := range dst {
			dst[i] = x[i]*y[i] + z[i]
		}
	},
	scale: func(dst, x []float32, a float32) {
		for i := range dst {
			dst[i] = x[i] * a
		}
	},
	addScaled: func(dst, x, y []float32, a float32) {
		for i := range dst {
			dst[i] = x[i] + y[i]*a
		}
	},
	clamp: func(dst, x []float32, low, high float32) {
		for i := range dst {
			dst[i] = min(max(x[i], low), high)
		}
	},
	relu: func(dst, x []float32) {
		for i := range dst {
			dst[i] = max(x[i], 0)
		}
	},
	sigmoid:         inFloat64(func(x float64) float64 { return 1 / (1 + math.Exp(-x)) }),
	tanh:            inFloat64(math.Tanh),
	softplus:        inFloat64(func(x float64) float64 { return max(x, 0) + math.Log1p(math.Exp(-math.Abs(x))) }),
	uniformToNormal: inFloat64(func(x float64) float64 { return math.Sqrt2 * math.Erfinv(x) }),
	exp:             inFloat64(func(x float64) float64 { return math.Exp(min(max(x, -40), 40)) }),
	silu:            inFloat64(func(x float64) float64 { return x / (1 + math.Exp(-x)) }),
	siluBackward: func(dst, dy, x []float32) {
		for i := range dst {
			gate := float32(1 / (1 + math.Exp(-float64(x[i]))))
			dst[i] = dy[i] * gate * (1 + x[i]*(1-gate))
		}
	},
	reluBackward: func(dst, dy, y []float32) {
		for i := range dst {
			if y[i] > 0 {
				dst[i] = dy[i]
			} else {
				dst[i] = 0
			}
		}
	},
	sigmoidBackward: func(dst, dy, y []float32) {
		for i := range dst {
			dst[i] = dy[i] * y[i] * (1 - y[i])
		}
	},
	tanhBackward: func(dst, dy, y []float32) {
		for i := range dst {
			dst[i] = dy[i] * (1 - y[i]*y[i])
		}
	},
	multiply: multiplyPortable,
}

func inFloat64(f func(float64) float64) func(dst, x []float32) {
	return func(dst, x []float32) {
		for i := range dst {
			dst[i] = float32(f(float64(x[i])))
		}
	}
}

func multiplyPortable(p product) {
	for i := range p.c.Rows {
		sum := p.c.Row(i)
		copy(sum, p.base[i*p.baseRow:])
		for k := range p.b.Rows {
			left, right := p.a[i*p.aRow+k*p.aCol], p.b.Row(k)[:len(sum)]
			for j := range sum {
				sum[j] += left * right[j]
			}
		}
	}
}
