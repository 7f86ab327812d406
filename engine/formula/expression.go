package formula

import (
	"errors"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"

	"github.com/prequel/prequel/engine/fault"
)

// expression computes a number from the values of all variables.
type expression func(v []float64) float64

// level is the most changeable thing that a value depends on.
type level int

const (
	constant level = iota
	ofParameters
	ofInputs
	ofStates
	ofDraws
)

// variable is a name with a place among the values.
type variable struct {
	slot       int
	level      level
	timed      bool // it depends on time itself
	hasStarted bool // it is a state that the starts of later ones can read
	complement complement
	// isActive says that it has a slope along some parameter.
	isActive bool
	// dimension is the dimension of an indexed name, whose own slot holds the slot of its first value. It may be nil.
	dimension *dimension
	// reads are the slots of the inputs and the lookups that it depends on.
	reads []int
}

func truth(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}

// modulo has the sign of b, as in Python and R, so that a phase stays within its cycle.
func modulo(a, b float64) float64 {
	remainder := math.Mod(a, b)
	if remainder != 0 && (remainder < 0) != (b < 0) {
		return remainder + b
	}
	return remainder
}

var unary = map[string]func(float64) float64{
	"exp": math.Exp, "log": math.Log, "log10": math.Log10, "log1p": math.Log1p, "sqrt": math.Sqrt, "abs": math.Abs,
	"floor": math.Floor, "round": math.Round,
	"sin": math.Sin, "cos": math.Cos, "tan": math.Tan, "atan": math.Atan, "tanh": math.Tanh, "erf": math.Erf,
	"logistic": logistic, "logit": func(p float64) float64 { return math.Log(p / (1 - p)) },
}

var binary = map[string]func(a, b float64) float64{
	"min": func(a, b float64) float64 { return min(a, b) }, "max": func(a, b float64) float64 { return max(a, b) },
	"pow": math.Pow,
}

var operators = map[string]func(a, b float64) float64{
	"^": math.Pow, "**": math.Pow, "%": modulo,
	"<": func(a, b float64) float64 { return truth(a < b) }, "<=": func(a, b float64) float64 { return truth(a <= b) },
	">": func(a, b float64) float64 { return truth(a > b) }, ">=": func(a, b float64) float64 { return truth(a >= b) },
	"==": func(a, b float64) float64 { return truth(a == b) },
	"!=": func(a, b float64) float64 { return truth(a != b) },
	"&&": func(a, b float64) float64 { return truth(a != 0 && b != 0) },
	"||": func(a, b float64) float64 { return truth(a != 0 || b != 0) },
}

// compiler turns the right side of one statement into closures. Its first error stays.
type compiler struct {
	statement
	variables map[string]variable
	most      level  // that it may depend on
	role      string // what it is, for a message
	level     level
	timed     bool
	breaks    []expression // the times that it compares t with
	nodes     int
	compiled  map[ast.Node]compiled
	lag       func(*compiler, ast.Node) expression // may be nil
	err       error

	program *program
	// own is the dimension of an indexed statement, or nil.
	own   *dimension
	reads []int
	// readsMoving says that it names a definition which is worked out for each row.
	readsMoving bool
}

func (c *compiler) fail(at ast.Node, format string, args ...any) expression {
	if c.err == nil {
		c.err = c.errorAt(c.start+at.Location().From, format, args...)
	}
	return func([]float64) float64 { return math.NaN() }
}

func (s statement) parse() (ast.Node, error) {
	if at := strayIndex(s.right); at >= 0 {
		return nil, s.errorAt(s.start+at, "an index names columns of the data, as in effect[school] or cell[site, "+
			"year]")
	}
	tree, err := parser.Parse(withJoinedIndices(s.right))
	if problem, ok := errors.AsType[*file.Error](err); ok {
		return nil, s.errorAt(s.start+problem.From, "%s", s.quoted.restore(problem.Message))
	}
	if err != nil {
		return nil, s.errorAt(s.start, "%v", err)
	}
	ast.Walk(&tree.Node, s.quoted)
	return tree.Node, nil
}

// callOf returns the name and the arguments of a call, or no name.
func callOf(node ast.Node) (string, []ast.Node) {
	switch n := node.(type) {
	case *ast.BuiltinNode:
		return n.Name, n.Arguments
	case *ast.CallNode:
		if callee, ok := n.Callee.(*ast.IdentifierNode); ok {
			return callee.Value, n.Arguments
		}
	}
	return "", nil
}

func (c *compiler) compile(node ast.Node) expression {
	before := c.nodes
	c.nodes++
	outer := c.level
	c.level = constant
	value := c.valueOf(node)
	c.compiled[node] = compiled{value, c.nodes - before, c.complementOf(node), c.level, c.slopeOf(node)}
	c.level = max(c.level, outer)
	return value
}

func (c *compiler) valueOf(node ast.Node) expression {
	switch n := node.(type) {
	case *ast.IntegerNode:
		return func([]float64) float64 { return float64(n.Value) }
	case *ast.FloatNode:
		return func([]float64) float64 { return n.Value }
	case *ast.IdentifierNode:
		return c.name(n)
	case *ast.MemberNode:
		if _, isField := n.Property.(*ast.StringNode); !isField {
			return c.indexed(n)
		}
	case *ast.UnaryNode:
		if x := c.compile(n.Node); n.Operator == "-" {
			return func(v []float64) float64 { return -x(v) }
		} else if n.Operator == "+" {
			return x
		}
	case *ast.BinaryNode:
		return c.operator(n)
	case *ast.ConditionalNode:
		test := c.compile(n.Cond)
		yes := c.compile(n.Exp1)
		no := c.compile(n.Exp2)
		return func(v []float64) float64 {
			if test(v) != 0 {
				return yes(v)
			}
			return no(v)
		}
	case *ast.CallNode, *ast.BuiltinNode:
		return c.call(node)
	}
	return c.fail(node, "only numbers, names, arithmetic and functions can stand here")
}

func (c *compiler) name(n *ast.IdentifierNode) expression {
	named, known := c.variables[n.Value]
	switch {
	case !known && n.Value == "pi":
		return func([]float64) float64 { return math.Pi }
	case !known && c.lag != nil:
		return c.fail(n, "%s is not defined above%s; a column of the data is declared as \"input %s\", and an "+
			"observed one is read as \"lag(%[3]s)\"",
			fault.Quote(n.Value), fault.Suggest(n.Value, slices.Sorted(maps.Keys(c.variables))), Written(n.Value))
	case !known:
		return c.fail(n, "%s is not defined above%s; move its line up or, if it is a column of the data, declare it "+
			`as "input %s"`,
			fault.Quote(n.Value), fault.Suggest(n.Value, slices.Sorted(maps.Keys(c.variables))), Written(n.Value))
	case named.dimension != nil:
		return c.fail(n, "%s has a value for each %s; write %s[%[2]s]",
			fault.Quote(n.Value), strings.Join(named.dimension.columns, ", "), n.Value)
	case named.level > c.most && !named.hasStarted:
		return c.fail(n, "%s cannot depend on %s", c.role, fault.Quote(n.Value))
	}
	c.level = max(c.level, named.level)
	c.markRead(named)
	c.timed = c.timed || named.timed
	c.reads = append(c.reads, named.reads...)
	c.readsMoving = c.readsMoving || named.level > ofParameters && !slices.Contains(c.program.inputs, named.slot)
	return func(v []float64) float64 { return v[named.slot] }
}

func (c *compiler) markRead(named variable) {
	if c.kind != priorLine {
		c.program.isRead[named.slot] = true
	}
}

func (c *compiler) operator(n *ast.BinaryNode) expression {
	a, b := c.compile(n.Left), c.compile(n.Right)
	switch n.Operator { // The commonest spare a call.
	case "+":
		return func(v []float64) float64 { return a(v) + b(v) }
	case "-":
		if isOne(n.Left) {
			return c.oneMinus(n.Right)
		}
		return func(v []float64) float64 { return a(v) - b(v) }
	case "*":
		return func(v []float64) float64 { return a(v) * b(v) }
	case "/":
		return func(v []float64) float64 { return a(v) / b(v) }
	}
	for i, side := range []ast.Node{n.Left, n.Right} {
		if name, ok := side.(*ast.IdentifierNode); ok && name.Value == Time && strings.ContainsAny(n.Operator, "<>") &&
			(c.lag == nil || c.level <= ofInputs) {
			c.breaks = append(c.breaks, []expression{b, a}[i])
		}
	}
	if f := operators[n.Operator]; f != nil {
		return func(v []float64) float64 { return f(a(v), b(v)) }
	}
	return c.fail(n, "there is no operator %s", fault.Quote(n.Operator))
}

func (c *compiler) call(node ast.Node) expression {
	name, arguments := callOf(node)
	one, two := unary[name], binary[name]
	switch {
	case (name == "lag" || name == "delay") && c.lag != nil:
		return c.lag(c, node)
	case one != nil && len(arguments) == 1:
		x := c.compile(arguments[0])
		return func(v []float64) float64 { return one(x(v)) }
	case two != nil && len(arguments) == 2:
		a, b := c.compile(arguments[0]), c.compile(arguments[1])
		return func(v []float64) float64 { return two(a(v), b(v)) }
	case one != nil:
		return c.fail(node, "%s takes one argument", name)
	case two != nil:
		return c.fail(node, "%s takes two arguments", name)
	case distributions[name] != nil || compounds[name] != nil:
		return c.fail(node, "%s is a distribution, which comes straight after a ~", name)
	}
	names := slices.Concat(slices.Sorted(maps.Keys(unary)), slices.Sorted(maps.Keys(binary)))
	return c.fail(node, "there is no function %s%s", fault.Quote(name), fault.Suggest(name, names))
}
