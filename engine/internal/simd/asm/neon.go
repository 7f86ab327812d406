package main

import "fmt"

// neon compiles for arm64, on four lanes.
type neon struct{ *source }

// Go's assembler lacks most of these instructions, so they are written as words.
var neonWords = map[string]uint32{
	"add": 0x4e20d400, "sub": 0x4ea0d400, "mul": 0x6e20dc00, "div": 0x6e20fc00, "max": 0x4e20f400, "min": 0x4ea0f400,
	"or": 0x4ea01c00, "xor": 0x6e201c00,
	"addInt": 0x4ea08400, "subInt": 0x6ea08400, "mulInt": 0x4ea09c00, "sqrt": 0x6ea1f800, "toFloat": 0x4e21d800,
	"shiftLeft": 0x4f005400, "shiftRight": 0x6f000400, "shiftSigned": 0x4f000400,
	"accumulate": 0x4e20cc00, "greater": 0x6ea0e400, "select": 0x6e601c00,
}

// word takes a register, or a shift's encoded length, as second.
func (a neon) word(op string, to, first, second int) {
	a.emit("WORD $0x%08x // %s %d, %d, %d", neonWords[op]|uint32(to|first<<5|second<<16), op, to, first, second)
}

// compute emits the instructions for any node but a load. R0 counts the elements, and R2 points at the table.
func (a neon) compute(n vec, to int, from []int) {
	switch n.op {
	case "constant":
		a.emit("FMOVQ %d(R2), F%d", a.constantAt(n.value), to)
	case "position":
		a.emit("VDUP R0, V%d.S4", to)
		a.word("addInt", to, to, laneNumbers)
	case "mulAdd":
		a.word("or", to, from[2], from[2])
		a.word("accumulate", to, from[0], from[1])
	case "ifLess":
		a.word("greater", to, from[1], from[0])
		a.word("select", to, from[2], from[3])
	case "shiftLeft":
		a.word(n.op, to, from[0], 32+int(n.value))
	case "shiftRight", "shiftSigned":
		a.word(n.op, to, from[0], 64-int(n.value))
	default:
		a.word(n.op, to, from[0], append(from, 0)[1])
	}
}

// laneNumbers is the register that holds the lanes' numbers. Formulas have all the registers before it.
const laneNumbers = 31

// moveOf is the instruction that loads or stores 4 lanes, or the first alone.
func moveOf(lanes int) string { return map[int]string{4: "FMOVQ", 1: "FMOVS"}[lanes] }

func (a neon) elementwise(k kernel) {
	const firstPointer = 3
	for i := range k.sliceNames() {
		a.emit("MOVD %s, R%d", k.base(i), firstPointer+i)
	}
	for i := range k.scalarNames() {
		a.emit("FMOVS %s, F%d", k.scalar(i, 4), i)
		a.emit("VDUP V%d.S[0], V%[1]d.S4", i)
	}
	a.emit("MOVD ZR, R0")
	a.emit("MOVD %s, R1", k.length())
	a.emit("MOVD $table<>(SB), R2")
	a.emit("FMOVQ %d(R2), F%d", laneNumbersAt, laneNumbers)
	for _, lanes := range []int{4, 1} {
		a.emit("by%d:", lanes)
		a.emit("CMP $%d, R1", lanes)
		a.emit("BLT done%d", lanes)
		k.compile(laneNumbers, func(n vec, to int, from []int) {
			if n.op == "load" {
				a.emit("%s (R%d), F%d", moveOf(lanes), firstPointer+n.value, to)
			} else {
				a.compute(n, to, from)
			}
		}, func(slice, from int) { a.emit("%s F%d, (R%d)", moveOf(lanes), from, firstPointer+slice) })
		for i := range k.sliceNames() {
			a.emit("ADD $%d, R%d", 4*lanes, firstPointer+i)
		}
		a.emit("ADD $%d, R0", lanes)
		a.emit("SUB $%d, R1", lanes)
		a.emit("B by%d", lanes)
		a.emit("done%d:", lanes)
	}
	a.emit("RET")
}

// panel emits a matrix product, as x86.panel does.
func (a neon) panel(name string, width int, heights ...int) {
	const c, base, left, rows = "R0", "R1", "R2", "R3"
	const aRow, aCol, cRow, baseRow, b, depth = "R4", "R5", "R6", "R7", "R8", "R9"
	parameter := a.panelFunction(name)
	vectors := (width + 3) / 4
	move := moveOf(min(width, 4))
	for i, name := range []string{"c", "base", "a", "rows", "aRow", "aCol", "cRow", "baseRow"} {
		a.emit("MOVD %s, R%d", parameter(name), i)
	}
	sum := func(row, v int) int { return vectors + 2 + row*vectors + v }
	pointer := func(row int) string { return fmt.Sprint("R", 10+row) }
	for _, height := range heights {
		a.emit("rows%d:", height)
		a.emit("CMP $%d, %s", height, rows)
		a.emit("BLT done%d", height)
		for row := range height {
			for v := range vectors {
				a.emit("%s %d(%s), F%d", move, 16*v, base, sum(row, v))
			}
			a.emit("ADD %s, %s", baseRow, base)
			a.emit("MOVD %s, %s", left, pointer(row))
			a.emit("ADD %s, %s", aRow, left)
		}
		a.emit("MOVD %s, %s", parameter("b"), b)
		a.emit("MOVD %s, %s", parameter("depth"), depth)
		a.emit("depth%d:", height)
		for v := range vectors {
			a.emit("%s %d(%s), F%d", move, 16*v, b, v)
		}
		for row := range height {
			a.emit("VLD1R (%s), [V%d.S4]", pointer(row), vectors+row%2)
			a.emit("ADD %s, %s", aCol, pointer(row))
			for v := range vectors {
				a.word("accumulate", sum(row, v), vectors+row%2, v)
			}
		}
		a.emit("ADD %s, %s", cRow, b)
		a.emit("SUBS $1, %s", depth)
		a.emit("BNE depth%d", height)
		for row := range height {
			for v := range vectors {
				a.emit("%s F%d, %d(%s)", move, sum(row, v), 16*v, c)
			}
			a.emit("ADD %s, %s", cRow, c)
		}
		a.emit("SUB $%d, %s", height, rows)
		a.emit("B rows%d", height)
		a.emit("done%d:", height)
	}
	a.emit("RET")
}
