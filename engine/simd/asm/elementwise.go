package main

import (
	"fmt"
	"math"
	"strings"

	b "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func elementwiseKernels() {
	elementwise("add", "x y", "", func(v []vec) vec { return add(v[0], v[1]) })
	elementwise("sub", "x y", "", func(v []vec) vec { return sub(v[0], v[1]) })
	elementwise("mul", "x y", "", func(v []vec) vec { return mul(v[0], v[1]) })
	elementwise("mulAdd", "x y z", "", func(v []vec) vec { return mulAdd(v[0], v[1], v[2]) })
	elementwise("scale", "x", "a", func(v []vec) vec { return mul(v[0], v[1]) })
	elementwise("addScaled", "x y", "a", func(v []vec) vec { return mulAdd(v[1], v[2], v[0]) })
	elementwise("clamp", "x", "low high", func(v []vec) vec { return atMost(atLeast(v[0], v[1]), v[2]) })

	elementwise("relu", "x", "", func(v []vec) vec { return atLeast(v[0], number(0)) })
	elementwise("sigmoid", "x", "", func(v []vec) vec { return sigmoidOfScaled(v[0], 1) })
	elementwise("tanh", "x", "", func(v []vec) vec { return mulAdd(sigmoidOfScaled(v[0], 2), number(2), constant(-1)) })
	elementwise("softplus", "x", "", func(v []vec) vec {
		minusAbs := binary(b.VORPS, v[0], bitPattern(1<<31))
		return add(atLeast(v[0], number(0)), log(add(exp(minusAbs), constant(1))))
	})
	elementwise("exp", "x", "", func(v []vec) vec { return exp(v[0]) })
	elementwise("silu", "x", "", func(v []vec) vec { return mul(v[0], sigmoidOfScaled(v[0], 1)) })
	elementwise("siluBackward", "dy x", "", func(v []vec) vec {
		gate := sigmoidOfScaled(v[1], 1)
		return mul(mul(v[0], gate), mulAdd(v[1], sub(number(1), gate), constant(1)))
	})
	elementwise("reluBackward", "dy y", "", func(v []vec) vec { return binary(b.VANDPS, v[0], less(number(0), v[1])) })
	elementwise("sigmoidBackward", "dy y", "", func(v []vec) vec { return mul(v[0], mul(v[1], sub(number(1), v[1]))) })
	elementwise("tanhBackward", "dy y", "", func(v []vec) vec { return mul(v[0], sub(number(1), mul(v[1], v[1]))) })
	elementwise("uniformToNormal", "x", "", func(v []vec) vec { return mul(inverseErf(v[0]), constant(math.Sqrt2)) })
}

// elementwise emits dst[i] = f(slices[i]..., scalars...). The last few elements run the same
// instructions under a mask, so a result does not depend on its position.
func elementwise(name, slices, scalars string, f func([]vec) vec) {
	sliceNames, scalarNames := strings.Fields(slices), strings.Fields(scalars)
	signature := fmt.Sprintf("dst, %s []float32", strings.Join(sliceNames, ", "))
	if scalars != "" {
		signature += fmt.Sprintf(", %s float32", strings.Join(scalarNames, ", "))
	}
	b.TEXT(name+"AVX2", b.NOSPLIT, "func("+signature+")")
	b.Pragma("noescape")

	dst, left := b.Load(b.Param("dst").Base(), b.GP64()), b.Load(b.Param("dst").Len(), b.GP64())
	var sources []reg.Register
	for _, s := range sliceNames {
		sources = append(sources, b.Load(b.Param(s).Base(), b.GP64()))
	}
	var broadcasts []vec
	for _, s := range scalarNames {
		address, err := b.Param(s).Resolve()
		if err != nil {
			panic(err)
		}
		broadcasts = append(broadcasts, b.YMM())
		b.VBROADCASTSS(address.Addr, broadcasts[len(broadcasts)-1])
	}
	index := b.GP64()
	b.XORQ(index, index)
	body := func(mask vec) {
		var arguments []vec
		for _, source := range sources {
			arguments = append(arguments, load(operand.Mem{Base: source, Index: index, Scale: 4}, mask))
		}
		store(f(append(arguments, broadcasts...)), operand.Mem{Base: dst, Index: index, Scale: 4}, mask)
	}

	b.Label("loop")
	b.CMPQ(left, operand.U32(lanes))
	b.JL(operand.LabelRef("tail"))
	body(nil)
	b.ADDQ(operand.U32(lanes), index)
	b.SUBQ(operand.U32(lanes), left)
	b.JMP(operand.LabelRef("loop"))
	b.Label("tail")
	b.TESTQ(left, left)
	b.JZ(operand.LabelRef("done"))
	body(firstLanes(left))
	b.Label("done")
	b.VZEROUPPER()
	b.RET()
}
