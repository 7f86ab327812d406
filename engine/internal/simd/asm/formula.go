package main

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// vec is a formula for a vector.
type vec = *node

type node struct {
	op        string
	arguments []vec
	value     uint64 // a constant's bits, a shift's length, or the place of a slice or a scalar
}

func apply(op string, arguments ...vec) vec { return &node{op: op, arguments: arguments} }
func shift(op string, x vec, by uint64) vec { return &node{op, []vec{x}, by} }
func bits(pattern uint32) vec               { return bits64(uint64(pattern)<<32 | uint64(pattern)) }
func number(v float32) vec                  { return bits(math.Float32bits(v)) }

func add(x, y vec) vec       { return apply("add", x, y) }
func sub(x, y vec) vec       { return apply("sub", x, y) }
func mul(x, y vec) vec       { return apply("mul", x, y) }
func div(x, y vec) vec       { return apply("div", x, y) }
func mulAdd(x, y, z vec) vec { return apply("mulAdd", x, y, z) }

// atLeast and atMost keep a NaN in x. On x86 that takes it being second.
func atLeast(x, bound vec) vec { return apply("max", bound, x) }
func atMost(x, bound vec) vec  { return apply("min", bound, x) }

// ifLess is yes where x < y, and elsewhere no.
func ifLess(x, y, yes, no vec) vec { return apply("ifLess", x, y, yes, no) }

// kernel sets some slices from others and from scalars, element by element. The last few elements
// run the same instructions as the rest, so a result does not depend on its position.
type kernel struct {
	name, slices, scalars string
	// formula takes the slices and then the scalars, and returns the new values of the first slices.
	formula func(v []vec) []vec
}

func (k kernel) sliceNames() []string  { return strings.Fields(k.slices) }
func (k kernel) scalarNames() []string { return strings.Fields(k.scalars) }

const sliceBytes = 24

func (k kernel) signature(elementBytes int) (list string, bytes int) {
	list = fmt.Sprint(strings.Join(k.sliceNames(), ", "), " []float", 8*elementBytes)
	if k.scalars != "" {
		list += fmt.Sprint(", ", strings.Join(k.scalarNames(), ", "), " float", 8*elementBytes)
	}
	return "(" + list + ")", sliceBytes*len(k.sliceNames()) + elementBytes*len(k.scalarNames())
}

func (k kernel) length() string { return k.sliceNames()[0] + "_len+8(FP)" }
func (k kernel) base(i int) string {
	return fmt.Sprintf("%s_base+%d(FP)", k.sliceNames()[i], sliceBytes*i)
}
func (k kernel) scalar(i, elementBytes int) string {
	return fmt.Sprintf("%s+%d(FP)", k.scalarNames()[i], sliceBytes*len(k.sliceNames())+elementBytes*i)
}

// compile has a target compute each node into a register that is none of its arguments', and then
// store the results. The scalars stay in the first registers.
func (k kernel) compile(registers int, compute func(n vec, to int, from []int), store func(slice, from int)) {
	var inputs []vec
	held := map[vec]int{}
	uses := map[vec]int{}
	busy := make([]bool, registers)
	for i := range k.sliceNames() {
		inputs = append(inputs, &node{op: "load", value: uint64(i)})
	}
	for i := range k.scalarNames() {
		scalar := apply("scalar")
		inputs = append(inputs, scalar)
		held[scalar] = i
		uses[scalar] = math.MaxInt32
		busy[i] = true
	}
	var count func(n vec)
	count = func(n vec) {
		uses[n]++
		if uses[n] == 1 {
			for _, argument := range n.arguments {
				count(argument)
			}
		}
	}
	var evaluate func(n vec) int
	evaluate = func(n vec) int {
		if register, done := held[n]; done {
			return register
		}
		from := make([]int, len(n.arguments))
		for _, leaves := range []bool{false, true} { // Leaves come last, to hold a register the least time.
			for i, argument := range n.arguments {
				if leaves == (argument.arguments == nil) {
					from[i] = evaluate(argument)
				}
			}
		}
		held[n] = slices.Index(busy, false)
		busy[held[n]] = true
		compute(n, held[n], from)
		for i, argument := range n.arguments {
			uses[argument]--
			busy[from[i]] = uses[argument] > 0
		}
		return held[n]
	}
	results := k.formula(inputs)
	for _, n := range results {
		count(n)
	}
	for _, n := range results { // All come before any is stored, since the slices may be the same.
		evaluate(n)
	}
	for slice, n := range results {
		store(slice, held[n])
	}
}
