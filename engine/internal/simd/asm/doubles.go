package main

import (
	"fmt"
	"math"
	"strings"
)

// doubleKernels work in double precision, and are compiled only for x86. Package simd says what each is for.
var doubleKernels = []kernel{
	simple("add64", "x y", "", func(v []vec) vec { return add(v[0], v[1]) }),
	simple("sub64", "x y", "", func(v []vec) vec { return sub(v[0], v[1]) }),
	simple("mul64", "x y", "", func(v []vec) vec { return mul(v[0], v[1]) }),
	simple("div64", "x y", "", func(v []vec) vec { return div(v[0], v[1]) }),
	// Each order keeps the NaN of one argument.
	simple("min64", "x y", "", func(v []vec) vec { return apply("or", atMost(v[0], v[1]), atMost(v[1], v[0])) }),
	simple("max64", "x y", "", func(v []vec) vec { return apply("or", atLeast(v[0], v[1]), atLeast(v[1], v[0])) }),
	simple("addScaled64", "x y", "a", func(v []vec) vec { return mulAdd(v[1], v[2], v[0]) }),
	simple("affine64", "x", "a b", func(v []vec) vec { return mulAdd(v[0], v[1], v[2]) }),
	simple("clamp64", "x", "low high", func(v []vec) vec { return atMost(atLeast(v[0], v[1]), v[2]) }),
	simple("fill64", "", "a", func(v []vec) vec { return v[0] }),
	simple("sqrt64", "x", "", func(v []vec) vec { return apply("sqrt", v[0]) }),
	simple("exp64", "x", "", func(v []vec) vec { return exp64(v[0]) }),
	simple("log64", "x", "", func(v []vec) vec { return log64(v[0]) }),
	{"addSquaredGap64", "sum x y", "", func(v []vec) []vec {
		gap := sub(v[1], v[2])
		return []vec{mulAdd(gap, gap, v[0])}
	}},
}

func bits64(pattern uint64) vec { return &node{op: "constant", value: pattern} }
func number64(v float64) vec    { return bits64(math.Float64bits(v)) }

// series sums the first terms of a power series.
func series(x vec, terms int, coefficient func(power float64) float64) vec {
	sum := number64(coefficient(float64(terms - 1)))
	for power := terms - 2; power >= 0; power-- {
		sum = mulAdd(sum, x, number64(coefficient(float64(power))))
	}
	return sum
}

const (
	mantissaBits = 52
	exponentBias = 1023
	// ln2High has so few bits that its product with an exponent is exact.
	ln2High = 0x1.62e42feep-1
	ln2Low  = math.Ln2 - ln2High
)

// exp64 takes its power of two in halves, so that it overflows and underflows as math.Exp does.
func exp64(x vec) vec {
	// Adding this rounds to a whole number, and leaves it in the lowest bits with the exponent's bias.
	const rounder = 0x1.8p52 + exponentBias
	x = atMost(atLeast(x, number64(-750)), number64(750))
	whole := sub(mulAdd(x, number64(math.Log2E), number64(rounder)), number64(rounder))
	rest := mulAdd(whole, number64(-ln2Low), mulAdd(whole, number64(-ln2High), x))
	half := mulAdd(whole, number64(0.5), number64(rounder))
	other := add(sub(whole, sub(half, number64(rounder))), number64(rounder))
	near1 := series(rest, 14, func(power float64) float64 { return 1 / math.Gamma(power+1) })
	return mul(mul(near1, shift("shiftLeft", half, mantissaBits)), shift("shiftLeft", other, mantissaBits))
}

// log64 splits x into 2^n * m with m near 1, and sums the series of 2 atanh((m-1)/(m+1)).
func log64(x vec) vec {
	const smallestNormal, lift = 0x1p-1022, 54
	normal := ifLess(x, number64(smallestNormal), mul(x, number64(1<<lift)), x)
	toOne := math.Float64bits(1) - math.Float64bits(math.Sqrt2/2)
	exponent := shift("shiftRight", apply("addInt", normal, bits64(toOne)), mantissaBits)
	m := apply("addInt", apply("subInt", normal, shift("shiftLeft", exponent, mantissaBits)), number64(1))
	bias := ifLess(x, number64(smallestNormal), number64(0x1p52+exponentBias+lift), number64(0x1p52+exponentBias))
	n := sub(apply("or", exponent, number64(0x1p52)), bias)
	s := div(sub(m, number64(1)), add(m, number64(1)))
	ofM := mul(s, series(mul(s, s), 11, func(power float64) float64 { return 2 / (2*power + 1) }))
	log := mulAdd(n, number64(ln2High), mulAdd(n, number64(ln2Low), ofM))
	// The root makes NaN of a negative number.
	notPositive := sub(apply("sqrt", x), number64(math.Inf(1)))
	return ifLess(number64(0), x, ifLess(x, number64(math.Inf(1)), log, x), notPositive)
}

// addDoubles compiles the doubleKernels and the reductions, and declares the table of them.
func (x x86) addDoubles(table, suffix string) {
	x.isDouble = true
	var fields string
	for _, k := range doubleKernels {
		signature, bytes := k.signature(x.elementBytes())
		x.function(k.name+suffix, signature, bytes)
		x.elementwise(k)
		fields += fmt.Sprintf("%s: %s%s,\n", strings.TrimSuffix(k.name, "64"), k.name, suffix)
	}
	x.dot("dot64" + suffix)
	x.extremes("extremes64" + suffix)
	x.declare("var %s = doubles{\n%sdot: dot64%s,\nextremes: extremes64%[3]s,\n}\n", table, fields, suffix)
}
