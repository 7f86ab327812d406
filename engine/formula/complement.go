package formula

import (
	"math"

	"github.com/expr-lang/expr/ast"
)

// complement is one minus some value, worked out so that it keeps its digits where that value rounds to 1.
// Without it, a logistic regression could not have a failure at log odds above 37.
type complement struct {
	expression // nil where there is no such way
	nodes      int
}

// mostComplementNodes bounds the work of a complement. A complement reads the complements of earlier definitions, which
// may read others.
const mostComplementNodes = 200

// compiled is what a compiler has made of a node.
type compiled struct {
	value      expression
	nodes      int
	complement complement
	level      level
	slope      slope // nil where no parameter moves it
}

func logistic(x float64) float64 { return 1 / (1 + math.Exp(-x)) }

func isOne(node ast.Node) bool {
	integer, isInteger := node.(*ast.IntegerNode)
	float, isFloat := node.(*ast.FloatNode)
	return isInteger && integer.Value == 1 || isFloat && float.Value == 1
}

// complementOf returns the complement of a node. It knows logistic(x), exp(x), 1 - x and a / (a + b). The node's parts
// have been compiled.
func (c *compiler) complementOf(node ast.Node) complement {
	if name, arguments := callOf(node); len(arguments) == 1 {
		x := c.compiled[arguments[0]]
		switch name {
		case "logistic":
			return complement{func(v []float64) float64 { return logistic(-x.value(v)) }, x.nodes + 1}
		case "exp":
			return complement{func(v []float64) float64 { return -math.Expm1(x.value(v)) }, x.nodes + 1}
		}
	}
	switch n := node.(type) {
	case *ast.IdentifierNode:
		return c.variables[n.Value].complement
	case *ast.BinaryNode:
		if n.Operator == "-" && isOne(n.Left) {
			return complement{c.compiled[n.Right].value, c.compiled[n.Right].nodes}
		}
		if n.Operator == "/" {
			return c.otherShare(n.Left, n.Right)
		}
	}
	return complement{}
}

// otherShare is b / (a + b), if part is a and whole is a + b.
func (c *compiler) otherShare(part, whole ast.Node) complement {
	sum, isBinary := whole.(*ast.BinaryNode)
	if !isBinary || sum.Operator != "+" {
		return complement{}
	}
	for _, terms := range [][2]ast.Node{{sum.Left, sum.Right}, {sum.Right, sum.Left}} {
		if terms[0].String() == part.String() {
			a, b := c.compiled[terms[0]].value, c.compiled[terms[1]].value
			return complement{func(v []float64) float64 { return 1 / (1 + a(v)/b(v)) }, c.compiled[whole].nodes}
		}
	}
	return complement{}
}

// oneMinus is the best way that there is to take a compiled node from 1.
func (c *compiler) oneMinus(node ast.Node) expression {
	x := c.compiled[node]
	if x.complement.expression != nil && x.complement.nodes <= mostComplementNodes {
		c.nodes += x.complement.nodes
		return x.complement.expression
	}
	return func(v []float64) float64 { return 1 - x.value(v) }
}
