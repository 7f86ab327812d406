package main

import "math"

// polynomial takes its coefficients from the highest power down.
func polynomial(x vec, coefficients ...float32) vec {
	sum := number(coefficients[0])
	for _, c := range coefficients[1:] {
		sum = mulAdd(sum, x, number(c))
	}
	return sum
}

// exp saturates beyond ±40, which keeps later products clear of slow subnormal numbers.
func exp(x vec) vec {
	// Adding this rounds to a whole number, and leaves it in the lowest bits with the exponent's bias.
	const rounder = 0x1.8p23 + 127
	x = atMost(atLeast(x, number(-40)), number(40))
	whole := mulAdd(x, number(math.Log2E), number(rounder))
	rest := mulAdd(sub(whole, number(rounder)), number(-math.Ln2), x)
	return mul(polynomial(rest, 1./720, 1./120, 1./24, 1./6, 1./2, 1, 1), shift("shiftLeft", whole, 23))
}

// logarithm needs x positive and finite. It splits x into 2^n * m with m near 1, and sums the series of 2
// atanh((m-1)/(m+1)).
func logarithm(x vec) vec {
	n := shift("shiftSigned", apply("subInt", x, number(math.Sqrt2/2)), 23)
	m := apply("subInt", x, shift("shiftLeft", n, 23))
	s := div(sub(m, number(1)), add(m, number(1)))
	return mulAdd(apply("toFloat", n), number(math.Ln2), mul(s, polynomial(mul(s, s), 2./9, 2./7, 2./5, 2./3, 2)))
}

func sigmoid(x vec) vec { return div(number(1), add(exp(sub(number(0), x)), number(1))) }

func tanh(x vec) vec { return sub(number(1), div(number(2), add(exp(add(x, x)), number(1)))) }

func sigmoidSlope(y vec) vec { return mul(y, sub(number(1), y)) }

// normal maps (-1, 1) to the standard normal, with the coefficients of M. Giles, "Approximating the erfinv
// function" (2010).
func normal(x vec) vec {
	w := sub(number(0), logarithm(mul(sub(number(1), x), add(x, number(1)))))
	centre := polynomial(sub(w, number(2.5)), 2.81022636e-08, 3.43273939e-07, -3.5233877e-06,
		-4.39150654e-06, 0.00021858087, -0.00125372503, -0.00417768164, 0.246640727, 1.50140941)
	tail := polynomial(sub(apply("sqrt", w), number(3)), -0.000200214257, 0.000100950558, 0.00134934322,
		-0.00367342844, 0.00573950773, -0.0076224613, 0.00943887047, 1.00167406, 2.83297682)
	return mul(mul(ifLess(w, number(5), centre, tail), x), number(math.Sqrt2))
}

// uniform is as in package simd's portable kernels.
func uniform(low, high vec) vec {
	fold := func(x vec, by uint64) vec { return apply("xor", x, shift("shiftRight", x, by)) }
	scramble := func(x vec) vec {
		return apply("mulInt", fold(apply("mulInt", fold(x, 16), bits(0x85ebca6b)), 13), bits(0xc2b2ae35))
	}
	hash := scramble(apply("xor", scramble(apply("addInt", apply("position"), low)), high))
	return mul(apply("toFloat", apply("or", shift("shiftSigned", hash, 8), bits(1))), number(0x1p-23))
}
