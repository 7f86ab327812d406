package main

// simple is a kernel that sets a slice dst, which its formula is not given.
func simple(name, slices, scalars string, formula func(v []vec) vec) kernel {
	return kernel{name, "dst " + slices, scalars, func(v []vec) []vec { return []vec{formula(v[1:])} }}
}

// Package simd says what each of these is for.
var elementwiseKernels = []kernel{
	simple("add", "x y", "", func(v []vec) vec { return add(v[0], v[1]) }),
	simple("sub", "x y", "", func(v []vec) vec { return sub(v[0], v[1]) }),
	simple("mul", "x y", "", func(v []vec) vec { return mul(v[0], v[1]) }),
	simple("mulAdd", "x y z", "", func(v []vec) vec { return mulAdd(v[0], v[1], v[2]) }),
	simple("scale", "x", "a", func(v []vec) vec { return mul(v[0], v[1]) }),
	simple("addScaled", "x y", "a", func(v []vec) vec { return mulAdd(v[1], v[2], v[0]) }),
	simple("clamp", "x", "low high", func(v []vec) vec { return atMost(atLeast(v[0], v[1]), v[2]) }),

	simple("relu", "x", "", func(v []vec) vec { return atLeast(v[0], number(0)) }),
	simple("sigmoid", "x", "", func(v []vec) vec { return sigmoid(v[0]) }),
	simple("softplus", "x", "", func(v []vec) vec {
		return add(atLeast(v[0], number(0)), logarithm(add(exp(apply("or", v[0], bits(1<<31))), number(1))))
	}),
	simple("exp", "x", "", func(v []vec) vec { return exp(v[0]) }),
	simple("silu", "x", "", func(v []vec) vec { return mul(v[0], sigmoid(v[0])) }),
	simple("siluBackward", "dy x", "", func(v []vec) vec {
		gate := sigmoid(v[1])
		return mul(mul(v[0], gate), mulAdd(v[1], sub(number(1), gate), number(1)))
	}),
	simple("reluBackward", "dy y", "", func(v []vec) vec { return ifLess(number(0), v[1], v[0], number(0)) }),
	simple("uniformToNormal", "x", "", func(v []vec) vec { return normal(v[0]) }),
	{"uniforms", "dst", "low high", func(v []vec) []vec { return []vec{uniform(v[1], v[2])} }},

	{"gates", "r k", "", func(v []vec) []vec { return []vec{sigmoid(v[0]), sigmoid(v[1])} }},
	{"blend", "c next r k recall h", "", func(v []vec) []vec {
		c := tanh(mulAdd(v[2], v[4], v[0]))
		return []vec{c, mulAdd(sub(v[5], c), v[3], c)}
	}},
	{"gruBackward", "r k c recall dh h", "", func(v []vec) []vec {
		r, k, c, recall, dh, h := v[0], v[1], v[2], v[3], v[4], v[5]
		kept := mul(dh, k)
		dc := mul(sub(dh, kept), sub(number(1), mul(c, c)))
		return []vec{
			mul(mul(dc, recall), sigmoidSlope(r)), mul(mul(dh, sub(h, c)), sigmoidSlope(k)), dc, mul(dc, r), kept,
		}
	}},

	{"addSquaredGap", "sum x y", "", func(v []vec) []vec {
		gap := sub(v[1], v[2])
		return []vec{mulAdd(gap, gap, v[0])}
	}},
	{"addWeightedGap", "sum x y weight", "", func(v []vec) []vec { return []vec{mulAdd(sub(v[1], v[2]), v[3], v[0])} }},
	{"addRoot", "sum square weight", "a", func(v []vec) []vec {
		root, weight := apply("sqrt", v[1]), mul(v[2], v[3])
		return []vec{mulAdd(root, weight, v[0]), div(weight, add(root, number(1e-20)))}
	}},

	{"addPinball", "loss byShift byWidth gap width distance", "under over", func(v []vec) []vec {
		gap, offset := v[3], mul(v[4], v[5])
		slope := ifLess(gap, offset, v[7], v[6])
		return []vec{mulAdd(slope, sub(offset, gap), v[0]), add(v[1], slope), mulAdd(slope, offset, v[2])}
	}},

	{"kick", "theta momentum squares force pull step noise sd", "unit decay limit", func(v []vec) []vec {
		theta := v[0]
		momentum := v[1]
		squares := v[2]
		force := v[3]
		pull := v[4]
		step := v[5]
		noise := v[6]
		sd := v[7]
		unit := v[8]
		decay := v[9]
		limit := v[10]
		kick := atMost(atLeast(mul(add(force, pull), step), sub(number(0), limit)), limit)
		scaled := mul(force, unit)
		momentum = mul(mulAdd(momentum, decay, sub(mul(noise, sd), kick)), decay)
		return []vec{mulAdd(mul(step, number(0.5)), momentum, theta), momentum, mulAdd(scaled, scaled, squares)}
	}},
	{"adam", "theta first second grad", "rate shrink", func(v []vec) []vec {
		first := mulAdd(v[1], number(0.9), mulAdd(v[3], number(0.1), number(1e-30)))
		second := mulAdd(v[2], number(0.999), mulAdd(mul(v[3], v[3]), number(0.001), number(1e-30)))
		return []vec{
			sub(mul(v[0], v[5]), div(mul(first, v[4]), add(apply("sqrt", second), number(1e-8)))), first, second,
		}
	}},
}
