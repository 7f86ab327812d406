package main

import (
	"math"

	b "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// vec is eight float32 values. The functions here leave their arguments unchanged.
type vec = reg.VecVirtual

func load(from operand.Mem, mask vec) vec {
	v := b.YMM()
	if mask == nil {
		b.VMOVUPS(from, v)
	} else {
		b.VMASKMOVPS(from, mask, v)
	}
	return v
}

func store(v vec, to operand.Mem, mask vec) {
	if mask == nil {
		b.VMOVUPS(v, to)
	} else {
		b.VMASKMOVPS(v, mask, to)
	}
}

func number(v float32) vec { return load(constant(v), nil) }

// binary returns x op y.
func binary(op func(...operand.Op), x vec, y operand.Op) vec {
	out := b.YMM()
	op(y, x, out)
	return out
}

func add(x vec, y operand.Op) vec { return binary(b.VADDPS, x, y) }
func sub(x vec, y operand.Op) vec { return binary(b.VSUBPS, x, y) }
func mul(x vec, y operand.Op) vec { return binary(b.VMULPS, x, y) }
func div(x vec, y operand.Op) vec { return binary(b.VDIVPS, x, y) }

// atLeast and atMost keep a NaN in x: the instructions return their second operand for one.
func atLeast(x, bound vec) vec { return binary(b.VMAXPS, bound, x) }
func atMost(x, bound vec) vec  { return binary(b.VMINPS, bound, x) }

// less returns all ones in the lanes where x < y.
func less(x vec, y operand.Op) vec {
	out := b.YMM()
	b.VCMPPS(operand.U8(1), y, x, out)
	return out
}

// mulAdd returns x*y + z.
func mulAdd(x, y vec, z operand.Op) vec {
	out := b.YMM()
	b.VMOVAPS(x, out)
	b.VFMADD213PS(z, y, out)
	return out
}

// polynomial takes its coefficients from the highest power down.
func polynomial(x vec, coefficients ...float32) vec {
	sum := number(coefficients[0])
	for _, c := range coefficients[1:] {
		b.VFMADD213PS(constant(c), x, sum)
	}
	return sum
}

// exp saturates beyond ±40, which keeps later products clear of slow subnormal numbers.
func exp(x vec) vec {
	x = atMost(atLeast(x, number(-40)), number(40))
	whole, power := b.YMM(), b.YMM()
	b.VROUNDPS(operand.U8(0), mul(x, constant(math.Log2E)), whole)
	rest := mulAdd(whole, number(-math.Ln2), x)
	b.VCVTPS2DQ(whole, power)
	b.VPADDD(bitPattern(127), power, power)
	b.VPSLLD(operand.U8(23), power, power)
	return mul(polynomial(rest, 1./720, 1./120, 1./24, 1./6, 1./2, 1, 1), power)
}

// log needs x positive and finite. It splits x into 2^n * m with m near 1, and sums the series of 2 atanh((m-1)/(m+1)).
func log(x vec) vec {
	n, shift := b.YMM(), b.YMM()
	b.VPSRAD(operand.U8(23), binary(b.VPSUBD, x, constant(math.Sqrt2/2)), n)
	b.VPSLLD(operand.U8(23), n, shift)
	b.VCVTDQ2PS(n, n)
	m := binary(b.VPSUBD, x, shift)
	s := div(sub(m, constant(1)), add(m, constant(1)))
	return mulAdd(n, number(math.Ln2), mul(s, polynomial(mul(s, s), 2./9, 2./7, 2./5, 2./3, 2)))
}

func sigmoidOfScaled(x vec, scale float32) vec {
	return div(number(1), add(exp(mul(x, constant(-scale))), constant(1)))
}

// inverseErf uses the coefficients of M. Giles, "Approximating the erfinv function" (2010).
func inverseErf(x vec) vec {
	w := mul(log(mul(sub(number(1), x), add(x, constant(1)))), constant(-1))
	centre := polynomial(sub(w, constant(2.5)), 2.81022636e-08, 3.43273939e-07, -3.5233877e-06,
		-4.39150654e-06, 0.00021858087, -0.00125372503, -0.00417768164, 0.246640727, 1.50140941)
	root, chosen := b.YMM(), b.YMM()
	b.VSQRTPS(w, root)
	tail := polynomial(sub(root, constant(3)), -0.000200214257, 0.000100950558, 0.00134934322,
		-0.00367342844, 0.00573950773, -0.0076224613, 0.00943887047, 1.00167406, 2.83297682)
	b.VBLENDVPS(less(w, constant(5)), centre, tail, chosen)
	return mul(chosen, x)
}
