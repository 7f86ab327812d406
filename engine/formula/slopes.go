package formula

import (
	"math"

	"github.com/expr-lang/expr/ast"
)

// slope is an expression's reverse pass. It adds seed times the expression's derivative along each of the values v to
// the same place in dv.
type slope func(v, dv []float64, seed float64)

// add does nothing where there is no slope.
func (s slope) add(v, dv []float64, seed float64) {
	if s != nil && seed != 0 {
		s(v, dv, seed)
	}
}

// derivatives has the derivative of each unary function. The functions that are flat almost everywhere have none.
var derivatives = map[string]func(float64) float64{
	"exp":      math.Exp,
	"log":      func(x float64) float64 { return 1 / x },
	"log10":    func(x float64) float64 { return 1 / (x * math.Ln10) },
	"log1p":    func(x float64) float64 { return 1 / (1 + x) },
	"sqrt":     func(x float64) float64 { return 0.5 / math.Sqrt(x) },
	"abs":      func(x float64) float64 { return math.Copysign(1, x) },
	"sin":      math.Cos,
	"cos":      func(x float64) float64 { return -math.Sin(x) },
	"tan":      func(x float64) float64 { return 1 + square(math.Tan(x)) },
	"atan":     func(x float64) float64 { return 1 / (1 + x*x) },
	"tanh":     func(x float64) float64 { return 1 - square(math.Tanh(x)) },
	"erf":      func(x float64) float64 { return 2 / math.SqrtPi * math.Exp(-x*x) },
	"logistic": func(x float64) float64 { return 1 / (2 + 2*math.Cosh(x)) },
	"logit":    func(p float64) float64 { return 1 / (p * (1 - p)) },
}

func square(x float64) float64 { return x * x }

func powerPartials(a, b float64) (da, db float64) {
	if a == 0 {
		return b * math.Pow(a, b-1), 0
	}
	power := math.Pow(a, b)
	return b * power / a, power * math.Log(a)
}

// partials has the partial derivatives of the operators and the binary functions that are not flat, but for + and -.
var partials = map[string]func(a, b float64) (da, db float64){
	"*":   func(a, b float64) (float64, float64) { return b, a },
	"/":   func(a, b float64) (float64, float64) { return 1 / b, -a / b / b },
	"%":   func(a, b float64) (float64, float64) { return 1, -math.Floor(a / b) },
	"min": func(a, b float64) (float64, float64) { return truth(a <= b), truth(a > b) },
	"max": func(a, b float64) (float64, float64) { return truth(a >= b), truth(a < b) },
	"^":   powerPartials, "**": powerPartials, "pow": powerPartials,
}

// slopeOf returns the slope of a node whose parts have been compiled.
func (c *compiler) slopeOf(node ast.Node) slope {
	if c.err != nil {
		return nil
	}
	switch n := node.(type) {
	case *ast.IdentifierNode:
		if named := c.variables[n.Value]; named.isActive {
			return func(_, dv []float64, seed float64) { dv[named.slot] += seed }
		}
		return nil
	case *ast.MemberNode:
		place := c.placeOf(n)
		return func(v, dv []float64, seed float64) { dv[place(v)] += seed }
	case *ast.UnaryNode:
		return sumSlope(nil, c.compiled[n.Node].slope, n.Operator)
	case *ast.BinaryNode:
		return binarySlope(n.Operator, c.compiled[n.Left], c.compiled[n.Right])
	case *ast.ConditionalNode:
		return choiceSlope(c.compiled[n.Cond].value, c.compiled[n.Exp1].slope, c.compiled[n.Exp2].slope)
	}
	switch name, arguments := callOf(node); len(arguments) {
	case 1:
		return unarySlope(derivatives[name], c.compiled[arguments[0]])
	case 2:
		return binarySlope(name, c.compiled[arguments[0]], c.compiled[arguments[1]])
	}
	return nil
}

func unarySlope(derivative func(float64) float64, x compiled) slope {
	if derivative == nil || x.slope == nil {
		return nil
	}
	return func(v, dv []float64, seed float64) { x.slope(v, dv, seed*derivative(x.value(v))) }
}

func sumSlope(a, b slope, operator string) slope {
	if a == nil && b == nil {
		return nil
	}
	sign := 1 - 2*truth(operator == "-")
	return func(v, dv []float64, seed float64) {
		a.add(v, dv, seed)
		b.add(v, dv, sign*seed)
	}
}

func binarySlope(operator string, a, b compiled) slope {
	if operator == "+" || operator == "-" {
		return sumSlope(a.slope, b.slope, operator)
	}
	partial := partials[operator]
	if partial == nil || a.slope == nil && b.slope == nil {
		return nil
	}
	return func(v, dv []float64, seed float64) {
		da, db := partial(a.value(v), b.value(v))
		a.slope.add(v, dv, seed*da)
		b.slope.add(v, dv, seed*db)
	}
}

func choiceSlope(test expression, yes, no slope) slope {
	if yes == nil && no == nil {
		return nil
	}
	return func(v, dv []float64, seed float64) {
		if test(v) != 0 {
			yes.add(v, dv, seed)
		} else {
			no.add(v, dv, seed)
		}
	}
}
