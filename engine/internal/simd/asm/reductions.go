package main

import "fmt"

func (x x86) dot(name string) {
	signature := fmt.Sprintf("(x, y []float%d) float%[1]d", 8*x.elementBytes())
	x.function(name, signature, 2*sliceBytes+x.elementBytes())
	x.emit("MOVQ x_base+0(FP), BX")
	x.emit("MOVQ y_base+%d(FP), SI", sliceBytes)
	x.emit("VXORPD Y0, Y0, Y0")
	x.loop("x_len+8(FP)", func(masked bool) {
		x.load("(BX)(AX*4)", 1, masked)
		x.load("(SI)(AX*4)", 2, masked)
		x.emitOnElements("VFMADD231PS %s, %s, %s", x.vector(1), x.vector(2), x.vector(0))
	})
	x.fold("VADDPS", 0, fmt.Sprintf("ret+%d(FP)", 2*sliceBytes))
	x.emit("VZEROUPPER")
	x.emit("RET")
}

// extremes needs a whole vector or more. It starts with the last, and so needs no mask.
func (x x86) extremes(name string) {
	x.function(name, "(x []float64) (low, high float64)", sliceBytes+16)
	x.emit("MOVQ x_base+0(FP), BX")
	x.emit("MOVQ x_len+8(FP), CX")
	last := fmt.Sprintf("%d(BX)(CX*8)", -4*x.lanes)
	x.load(last, 0, false)
	x.load(last, 1, false)
	x.loop("x_len+8(FP)", func(masked bool) {
		if !masked {
			x.emit("VMINPD (BX)(AX*4), %s, %[1]s", x.vector(0))
			x.emit("VMAXPD (BX)(AX*4), %s, %[1]s", x.vector(1))
		}
	})
	x.fold("VMINPS", 0, fmt.Sprintf("low+%d(FP)", sliceBytes))
	x.fold("VMAXPS", 1, fmt.Sprintf("high+%d(FP)", sliceBytes+8))
	x.emit("VZEROUPPER")
	x.emit("RET")
}

// fold combines the elements of a register by an instruction, and stores the result. It overwrites register 2.
func (x x86) fold(instruction string, register int, address string) {
	if x.lanes == 16 {
		x.emit("VEXTRACTF64X4 $1, Z%d, Y2", register)
		x.emitOnElements("%s Y2, Y%d, Y%[2]d", instruction, register)
	}
	x.emit("VEXTRACTF128 $1, Y%d, X2", register)
	x.emitOnElements("%s X2, X%d, X%[2]d", instruction, register)
	x.emit("VPERMILPD $1, X%d, X2", register)
	x.emitOnElements("%s X2, X%d, X%[2]d", instruction, register)
	if !x.isDouble {
		x.emit("VMOVSHDUP X%d, X2", register)
		x.emit("%s X2, X%d, X%[2]d", instruction, register)
	}
	x.emitOnElements("VMOVSS X%d, %s", register, address)
}
