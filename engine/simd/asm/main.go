// Command asm generates the AVX2+FMA kernels of package simd.
package main

import (
	"fmt"
	"math"

	b "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// lanes is the number of float32 values in a 256-bit register.
const lanes = 8

var (
	constants = map[uint32]operand.Mem{}
	// maskTable holds eight set lanes and then eight clear ones.
	maskTable operand.Mem
)

func main() {
	maskTable = b.GLOBL("maskTable", b.RODATA|b.NOPTR)
	for i := range 2 * lanes {
		var bits uint32
		if i < lanes {
			bits = math.MaxUint32
		}
		b.DATA(4*i, operand.U32(bits))
	}
	productPanels()
	elementwiseKernels()
	b.Generate()
}

// firstLanes returns a mask that selects the first n lanes, for n from 0 to 8.
func firstLanes(n reg.Register) reg.VecVirtual {
	table, skip, mask := b.GP64(), b.GP64(), b.YMM()
	b.LEAQ(maskTable, table)
	b.MOVQ(operand.U32(lanes), skip)
	b.SUBQ(n, skip)
	b.VMOVDQU(operand.Mem{Base: table, Index: skip, Scale: 4}, mask)
	return mask
}

// bitPattern returns read-only memory with the given bits in every lane.
func bitPattern(bits uint32) operand.Mem {
	if _, ok := constants[bits]; !ok {
		constants[bits] = b.GLOBL(fmt.Sprintf("x%08x", bits), b.RODATA|b.NOPTR)
		for i := range lanes / 2 {
			b.DATA(8*i, operand.U64(uint64(bits)<<32|uint64(bits)))
		}
	}
	return constants[bits]
}

// constant returns read-only memory with v in every lane.
func constant(v float32) operand.Mem { return bitPattern(math.Float32bits(v)) }
