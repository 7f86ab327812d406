package main

import (
	"fmt"

	b "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func productPanels() {
	// Eight accumulators or more keep both FMA units busy.
	panel("panel16", 2, false, []int{6, 4, 2, 1})
	panel("panel8", 1, false, []int{8, 4, 2, 1})
	panel("panelMasked", 1, true, []int{8, 4, 2, 1})
}

// panelRegisters holds the state of a panel's loop over rows. Strides are in bytes.
type panelRegisters struct {
	c, base, a, rows reg.Register
	aRow, aCol, cRow reg.Register
	mask             reg.VecVirtual // nil where the panel fills its vectors
	vectors          int
}

// panel emits c = base + a*b for a few columns, in tiles of the given heights.
func panel(name string, vectors int, masked bool, heights []int) {
	b.TEXT(name, b.NOSPLIT, "func(c, base, a, b *float32, rows, depth, width, cRow, baseRow, aRow, aCol int)")
	b.Pragma("noescape")
	p := panelRegisters{vectors: vectors}
	if masked {
		p.mask = firstLanes(parameter("width"))
	}
	p.c, p.base, p.a, p.rows = parameter("c"), parameter("base"), parameter("a"), parameter("rows")
	p.aRow, p.aCol, p.cRow = parameter("aRow"), parameter("aCol"), parameter("cRow")
	for _, height := range heights {
		again, done := fmt.Sprintf("rows%d", height), fmt.Sprintf("done%d", height)
		b.Label(again)
		b.CMPQ(p.rows, operand.U32(height))
		b.JL(operand.LabelRef(done))
		p.tile(height)
		b.SUBQ(operand.U32(height), p.rows)
		b.JMP(operand.LabelRef(again))
		b.Label(done)
	}
	b.VZEROUPPER()
	b.RET()
}

func parameter(name string) reg.Register { return b.Load(b.Param(name), b.GP64()) }

// tile computes `height` rows of the panel and moves the pointers past them.
func (p panelRegisters) tile(height int) {
	sums := make([][]reg.VecVirtual, height)
	baseRow := parameter("baseRow")
	for i := range sums {
		sums[i] = p.loadRow(p.base)
		b.ADDQ(baseRow, p.base)
	}

	// One pointer reaches three rows of a, by scaled indexing.
	var groups []reg.Register
	for i := range height {
		if i%3 == 0 {
			groups = append(groups, b.GP64())
			b.MOVQ(p.a, groups[i/3])
		}
		b.ADDQ(p.aRow, p.a)
	}
	right, depth := parameter("b"), parameter("depth")
	loop := fmt.Sprintf("depth%d", height)
	b.Label(loop)
	row := p.loadRow(right)
	for i := range sums {
		element := operand.Mem{Base: groups[i/3]}
		if i%3 > 0 {
			element.Index, element.Scale = p.aRow, uint8(i%3)
		}
		left := b.YMM()
		b.VBROADCASTSS(element, left)
		for v := range row {
			b.VFMADD231PS(row[v], left, sums[i][v])
		}
	}
	for _, group := range groups {
		b.ADDQ(p.aCol, group)
	}
	b.ADDQ(p.cRow, right)
	b.DECQ(depth)
	b.JNZ(operand.LabelRef(loop))

	for i := range sums {
		for v, sum := range sums[i] {
			store(sum, operand.Mem{Base: p.c, Disp: 4 * lanes * v}, p.mask)
		}
		b.ADDQ(p.cRow, p.c)
	}
}

func (p panelRegisters) loadRow(from reg.Register) []reg.VecVirtual {
	row := make([]reg.VecVirtual, p.vectors)
	for v := range row {
		row[v] = load(operand.Mem{Base: from, Disp: 4 * lanes * v}, p.mask)
	}
	return row
}
