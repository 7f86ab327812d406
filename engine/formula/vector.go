package formula

import (
	"github.com/expr-lang/expr/ast"

	"github.com/prequel/prequel/engine/internal/buffer"
	"github.com/prequel/prequel/engine/internal/simd"
)

// vector computes a value for each member of an ensemble, or one for all of them if they agree. A model with little
// that is random thus costs little more than one member does. The result lasts until the same vector is next asked.
type vector func(e *Ensemble) []float64

func (b *dynamicsBuilder) newRegister() int {
	b.made.registers++
	return b.made.registers - 1
}

func (b *dynamicsBuilder) shared(value expression) vector {
	register := b.newRegister()
	return func(e *Ensemble) []float64 {
		out := buffer.Resize(&e.scratch[register], 1)
		out[0] = value(e.values)
		return out
	}
}

// vectorOf returns the vector of a node that has compiled with no error.
func (b *dynamicsBuilder) vectorOf(c *compiler, node ast.Node) vector {
	if compiled := c.compiled[node]; compiled.level <= ofInputs {
		return b.shared(compiled.value)
	}
	switch n := node.(type) {
	case *ast.IdentifierNode:
		return b.vectors[n.Value]
	case *ast.UnaryNode:
		if n.Operator == "+" {
			return b.vectorOf(c, n.Node)
		}
		return b.mapped(b.vectorOf(c, n.Node), func(dst, x []float64) { simd.Affine64(dst, x, -1, 0) })
	case *ast.BinaryNode:
		if power, isWhole := n.Right.(*ast.IntegerNode); isWhole && power.Value == 2 && n.Operator == "^" {
			return b.mapped(b.vectorOf(c, n.Left), func(dst, x []float64) { simd.Mul64(dst, x, x) })
		}
		return b.combined(b.vectorOf(c, n.Left), b.vectorOf(c, n.Right), combinationOf(n.Operator, operators))
	case *ast.ConditionalNode:
		return b.chosen(b.vectorOf(c, n.Cond), b.vectorOf(c, n.Exp1), b.vectorOf(c, n.Exp2))
	}
	name, arguments := callOf(node)
	switch {
	case name == "lag":
		return b.lagged[node]
	case name == "delay":
		return b.vectorOf(c, b.delays[node])
	case len(arguments) == 1:
		return b.mapped(b.vectorOf(c, arguments[0]), mappingOf(name))
	}
	return b.combined(b.vectorOf(c, arguments[0]), b.vectorOf(c, arguments[1]), combinationOf(name, binary))
}

// complementOf is one minus a chance, or nil if a subtraction is the best way there is.
func (b *dynamicsBuilder) complementOf(c *compiler, node ast.Node) vector {
	if c.compiled[node].level <= ofInputs {
		return b.shared(c.oneMinus(node))
	}
	if name, arguments := callOf(node); name == "logistic" {
		return b.mapped(b.vectorOf(c, arguments[0]), simd.Each64(func(x float64) float64 { return logistic(-x) }))
	}
	return nil
}

// A mapping sets dst from a vector of its own length, and a combination from two.
type (
	mapping     func(dst, x []float64)
	combination func(dst, x, y []float64)
)

var (
	mappingKernels     = map[string]mapping{"exp": simd.Exp64, "log": simd.Log64, "sqrt": simd.Sqrt64}
	combinationKernels = map[string]combination{
		"+": simd.Add64, "-": simd.Sub64, "*": simd.Mul64, "/": simd.Div64, "min": simd.Min64, "max": simd.Max64,
	}
)

func mappingOf(name string) mapping {
	if kernel, exists := mappingKernels[name]; exists {
		return kernel
	}
	return simd.Each64(unary[name])
}

func combinationOf(name string, functions map[string]func(x, y float64) float64) combination {
	if kernel, exists := combinationKernels[name]; exists {
		return kernel
	}
	f := functions[name]
	return func(dst, x, y []float64) {
		for i := range dst {
			dst[i] = f(x[i], y[i])
		}
	}
}

func (b *dynamicsBuilder) mapped(operand vector, apply mapping) vector {
	register := b.newRegister()
	return func(e *Ensemble) []float64 {
		x := operand(e)
		out := buffer.Resize(&e.scratch[register], len(x))
		apply(out, x)
		return out
	}
}

func (b *dynamicsBuilder) combined(left, right vector, combine combination) vector {
	register := b.newRegister()
	return func(e *Ensemble) []float64 {
		x, y := left(e), right(e)
		n := max(len(x), len(y))
		out := buffer.Resize(&e.scratch[register], n)
		combine(out, widened(&e.wide, x, n), widened(&e.wide, y, n))
		return out
	}
}

func (b *dynamicsBuilder) chosen(test, yes, no vector) vector {
	register := b.newRegister()
	return func(e *Ensemble) []float64 {
		tests, sides := test(e), [2][]float64{no(e), yes(e)}
		out := buffer.Resize(&e.scratch[register], max(len(tests), len(sides[0]), len(sides[1])))
		for i := range out {
			out[i] = Of(sides[int(truth(Of(tests, i) != 0))], i)
		}
		return out
	}
}

// Of is one member's value in a column, which may have one value for all members.
func Of(column []float64, member int) float64 { return column[min(member, len(column)-1)] }

// widened returns a column with n values, which are in the spare buffer if the column had only one.
func widened(spare *[]float64, column []float64, n int) []float64 {
	if len(column) == n {
		return column
	}
	wide := buffer.Resize(spare, n)
	simd.Fill64(wide, column[0])
	return wide
}
