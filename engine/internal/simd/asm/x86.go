package main

import (
	"fmt"
	"strings"
)

// x86 compiles for AVX2 with FMA, on 8 lanes, or for AVX-512, on 16.
type x86 struct {
	*source
	lanes int
	// isDouble says that an element takes two lanes.
	isDouble bool
}

func (x x86) elementBytes() int {
	if x.isDouble {
		return 8
	}
	return 4
}

var toDouble = strings.NewReplacer(
	"PS ", "PD ", "SS ", "SD ", "VPADDD", "VPADDQ", "VPSUBD", "VPSUBQ", "VPSLLD", "VPSLLQ", "VPSRLD", "VPSRLQ",
)

// emitOnElements takes an instruction for single precision, and emits it for that of the elements.
func (x x86) emitOnElements(format string, args ...any) {
	line := fmt.Sprintf(format, args...)
	if x.isDouble {
		line = toDouble.Replace(line)
	}
	x.emit("%s", line)
}

var x86Instructions = map[string]string{
	"add": "VADDPS", "sub": "VSUBPS", "mul": "VMULPS", "div": "VDIVPS", "max": "VMAXPS", "min": "VMINPS",
	"or": "VORPS", "xor": "VXORPS",
	"addInt": "VPADDD", "subInt": "VPSUBD", "mulInt": "VPMULLD", "sqrt": "VSQRTPS", "toFloat": "VCVTDQ2PS",
	"shiftLeft": "VPSLLD", "shiftRight": "VPSRLD", "shiftSigned": "VPSRAD",
}

// Y15 holds AVX2's mask, and K1 holds the mask of AVX-512.
const x86Registers = 15

func (x x86) vector(register int) string {
	return fmt.Sprint(map[int]string{8: "Y", 16: "Z"}[x.lanes], register)
}

// mask selects as many lanes as a register counts. It overwrites that register and DX.
func (x x86) mask(count string) {
	x.emit("NEGQ %s", count)
	x.emit("LEAQ table<>+%d(SB), DX", clearLanesAt)
	x.emit("VMOVUPS (DX)(%s*4), %s", count, x.vector(15))
	if x.lanes == 16 {
		x.emit("VPMOVD2M Z15, K1")
	}
}

func (x x86) load(address string, to int, masked bool) {
	switch {
	case !masked:
		x.emit("VMOVUPS %s, %s", address, x.vector(to))
	case x.lanes == 8:
		x.emit("VMASKMOVPS %s, Y15, Y%d", address, to)
	default:
		x.emit("VMOVUPS.Z %s, K1, Z%d", address, to)
	}
}

func (x x86) store(from int, address string, masked bool) {
	switch {
	case !masked:
		x.emit("VMOVUPS %s, %s", x.vector(from), address)
	case x.lanes == 8:
		x.emit("VMASKMOVPS Y%d, Y15, %s", from, address)
	default:
		x.emit("VMOVUPS Z%d, K1, %s", from, address)
	}
}

// compute emits the instructions for any node but a load. AX counts the elements.
func (x x86) compute(n vec, register int, arguments []int) {
	to := x.vector(register)
	from := func(i int) string { return x.vector(arguments[i]) }
	switch instruction := x86Instructions[n.op]; {
	case n.op == "constant":
		x.emitOnElements("VBROADCASTSS table<>+%d(SB), %s", x.constantAt(n.value), to)
	case n.op == "position":
		x.emitOnElements("VMOVD AX, X%d", register)
		x.emitOnElements("VPBROADCASTD X%d, %s", register, to)
		x.emitOnElements("VPADDD table<>+%d(SB), %s, %[2]s", laneNumbersAt, to)
	case n.op == "mulAdd":
		x.emitOnElements("VMOVAPS %s, %s", from(2), to)
		x.emitOnElements("VFMADD231PS %s, %s, %s", from(1), from(0), to)
	case n.op == "ifLess" && x.lanes == 8:
		x.emitOnElements("VCMPPS $1, %s, %s, %s", from(1), from(0), to)
		x.emitOnElements("VBLENDVPS %s, %s, %s, %[1]s", to, from(2), from(3))
	case n.op == "ifLess":
		x.emitOnElements("VCMPPS $1, %s, %s, K2", from(1), from(0))
		x.emitOnElements("VBLENDMPS %s, %s, K2, %s", from(2), from(3), to)
	case n.value > 0:
		x.emitOnElements("%s $%d, %s, %s", instruction, n.value, from(0), to)
	case len(arguments) == 1:
		x.emitOnElements("%s %s, %s", instruction, from(0), to)
	default:
		x.emitOnElements("%s %s, %s, %s", instruction, from(1), from(0), to)
	}
}

func (x x86) elementwise(k kernel) {
	pointers := []string{"BX", "SI", "DI", "R8", "R9", "R10", "R11", "R12"}
	for i := range k.sliceNames() {
		x.emit("MOVQ %s, %s", k.base(i), pointers[i])
	}
	for i := range k.scalarNames() {
		x.emitOnElements("VBROADCASTSS %s, %s", k.scalar(i, x.elementBytes()), x.vector(i))
	}
	x.loop(k.length(), func(masked bool) {
		address := func(slice int) string { return "(" + pointers[slice] + ")(AX*4)" }
		k.compile(x86Registers, func(n vec, to int, from []int) {
			if n.op == "load" {
				x.load(address(int(n.value)), to, masked)
			} else {
				x.compute(n, to, from)
			}
		}, func(slice, from int) { x.store(from, address(slice), masked) })
	})
	x.emit("VZEROUPPER")
	x.emit("RET")
}

// loop emits a body for whole vectors, and again for the masked rest. AX counts the lanes that are done.
func (x x86) loop(length string, body func(masked bool)) {
	x.emit("MOVQ %s, CX", length)
	if x.isDouble {
		x.emit("ADDQ CX, CX")
	}
	x.emit("XORQ AX, AX")
	x.emit("loop:")
	x.emit("CMPQ CX, $%d", x.lanes)
	x.emit("JL tail")
	body(false)
	x.emit("ADDQ $%d, AX", x.lanes)
	x.emit("SUBQ $%d, CX", x.lanes)
	x.emit("JMP loop")
	x.emit("tail:")
	x.emit("TESTQ CX, CX")
	x.emit("JZ done")
	x.mask("CX")
	body(true)
	x.emit("done:")
}

// panel covers its rows with tiles of the given heights, which stay in registers over the whole depth.
func (x x86) panel(name string, vectors int, masked bool, heights ...int) {
	const c, base, a, rows, aRow, aCol, cRow, b, depth = "AX", "BX", "CX", "SI", "DI", "R8", "R9", "R10", "DX"
	groups := []string{"R11", "R12", "R13", "R15"}
	parameter := x.panelFunction(name) // Each reaches three rows of a.
	if masked {
		x.emit("MOVQ %s, AX", parameter("width"))
		x.mask("AX")
	}
	for _, pair := range [][2]string{
		{"c", c}, {"base", base}, {"a", a}, {"rows", rows}, {"aRow", aRow}, {"aCol", aCol}, {"cRow", cRow},
	} {
		x.emit("MOVQ %s, %s", parameter(pair[0]), pair[1])
	}
	left := vectors
	sum := func(row, v int) int { return vectors + 1 + row*vectors + v }
	at := func(pointer string, v int) string { return fmt.Sprintf("%d(%s)", 4*x.lanes*v, pointer) }
	for _, height := range heights {
		x.emit("rows%d:", height)
		x.emit("CMPQ %s, $%d", rows, height)
		x.emit("JL done%d", height)
		for row := range height {
			for v := range vectors {
				x.load(at(base, v), sum(row, v), masked)
			}
			x.emit("ADDQ %s, %s", parameter("baseRow"), base)
			if row%3 == 0 {
				x.emit("MOVQ %s, %s", a, groups[row/3])
			}
			x.emit("ADDQ %s, %s", aRow, a)
		}
		x.emit("MOVQ %s, %s", parameter("b"), b)
		x.emit("MOVQ %s, %s", parameter("depth"), depth)
		x.emit("PCALIGN $32")
		x.emit("depth%d:", height)
		for v := range vectors {
			x.load(at(b, v), v, masked)
		}
		for row := range height {
			x.emit("VBROADCASTSS (%s)%s, %s",
				groups[row/3], []string{"", "(" + aRow + "*1)", "(" + aRow + "*2)"}[row%3], x.vector(left))
			for v := range vectors {
				x.emit("VFMADD231PS %s, %s, %s", x.vector(v), x.vector(left), x.vector(sum(row, v)))
			}
		}
		for _, group := range groups[:(height+2)/3] {
			x.emit("ADDQ %s, %s", aCol, group)
		}
		x.emit("ADDQ %s, %s", cRow, b)
		x.emit("DECQ %s", depth)
		x.emit("JNZ depth%d", height)
		for row := range height {
			for v := range vectors {
				x.store(sum(row, v), at(c, v), masked)
			}
			x.emit("ADDQ %s, %s", cRow, c)
		}
		x.emit("SUBQ $%d, %s", height, rows)
		x.emit("JMP rows%d", height)
		x.emit("done%d:", height)
	}
	x.emit("VZEROUPPER")
	x.emit("RET")
}
