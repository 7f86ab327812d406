package simd

import "math"

// portable runs on any processor, and is the reference that the vector kernels are tested against.
var portable = kernels{
	name:    "portable",
	doubles: portableDoubles,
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
	sigmoid:         sigmoidPortable,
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
	uniforms: func(dst []float32, low, high float32) {
		// MurmurHash3's finalizer, but for its last shift, which only changes low bits
		scramble := func(x uint32) uint32 {
			x = (x ^ x>>16) * 0x85ebca6b
			return (x ^ x>>13) * 0xc2b2ae35
		}
		for i := range dst {
			hash := scramble(scramble(uint32(i)+math.Float32bits(low)) ^ math.Float32bits(high))
			dst[i] = float32(int32(hash)>>8|1) * 0x1p-23
		}
	},
	gates: func(r, k []float32) {
		sigmoidPortable(r, r)
		sigmoidPortable(k, k)
	},
	blend: func(c, next, r, k, recall, h []float32) {
		for i := range c {
			c[i] = float32(math.Tanh(float64(c[i] + r[i]*recall[i])))
			next[i] = c[i] + k[i]*(h[i]-c[i])
		}
	},
	gruBackward: func(r, k, c, recall, dh, h []float32) {
		for i := range r {
			dc := dh[i] * (1 - k[i]) * (1 - c[i]*c[i])
			r[i], k[i], c[i], recall[i], dh[i] = dc*recall[i]*r[i]*(1-r[i]), dh[i]*(h[i]-c[i])*k[i]*(1-k[i]), dc,
				dc*r[i], dh[i]*k[i]
		}
	},
	addSquaredGap: func(sum, x, y []float32) {
		for i := range sum {
			sum[i] += (x[i] - y[i]) * (x[i] - y[i])
		}
	},
	addWeightedGap: func(sum, x, y, weight []float32) {
		for i := range sum {
			sum[i] += (x[i] - y[i]) * weight[i]
		}
	},
	addRoot: func(sum, square, weight []float32, a float32) {
		for i := range sum {
			root := float32(math.Sqrt(float64(square[i])))
			sum[i], square[i] = sum[i]+a*weight[i]*root, a*weight[i]/(root+1e-20)
		}
	},
	addPinball: func(loss, byShift, byWidth, gap, width, distance []float32, under, over float32) {
		for i := range loss {
			offset := width[i] * distance[i]
			slope := under
			if gap[i] < offset {
				slope = over
			}
			loss[i] += slope * (offset - gap[i])
			byShift[i] += slope
			byWidth[i] += slope * offset
		}
	},
	kick: func(theta, momentum, squares, force, pull, step, noise, sd []float32, unit, decay, limit float32) {
		for i := range theta {
			momentum[i] = decay *
				(decay*momentum[i] + sd[i]*noise[i] - min(max(step[i]*(force[i]+pull[i]), -limit), limit))
			theta[i] += step[i] / 2 * momentum[i]
			squares[i] += (unit * force[i]) * (unit * force[i])
		}
	},
	adam: func(theta, first, second, grad []float32, rate, shrink float32) {
		for i, g := range grad {
			// The tiny terms keep an idle weight's moments clear of slow subnormal numbers.
			first[i] = AdamFirst*first[i] + (1-AdamFirst)*g + 1e-30
			second[i] = AdamSecond*second[i] + (1-AdamSecond)*g*g + 1e-30
			theta[i] = shrink*theta[i] - rate*first[i]/(float32(math.Sqrt(float64(second[i])))+1e-8)
		}
	},
	multiply: multiplyPortable,
	dot:      dotPortable,
}

var sigmoidPortable = inFloat64(func(x float64) float64 { return 1 / (1 + math.Exp(-x)) })

func inFloat64(f func(float64) float64) func(dst, x []float32) {
	return func(dst, x []float32) {
		for i := range dst {
			dst[i] = float32(f(float64(x[i])))
		}
	}
}

func multiplyPortable(p product) {
	for i := range p.c.Rows {
		sum := p.c.Row(i)[p.from:p.to]
		copy(sum, p.base[i*p.baseRow+p.from:])
		for k := range p.b.Rows {
			left := p.a[i*p.aRow+k*p.aCol]
			right := p.b.Row(k)[p.from:][:len(sum)]
			for j := range sum {
				sum[j] += left * right[j]
			}
		}
	}
}

func dotPortable(x, y []float32) float32 {
	var a, b, c, d float32
	for ; len(x) >= 4 && len(y) >= 4; x, y = x[4:], y[4:] {
		a += x[0] * y[0]
		b += x[1] * y[1]
		c += x[2] * y[2]
		d += x[3] * y[3]
	}
	for i, v := range x {
		a += v * y[i]
	}
	return a + b + c + d
}
