package formula

import (
	"fmt"
	"math"
	"slices"

	"github.com/expr-lang/expr/ast"

	"github.com/prequel/prequel/engine/fault"
)

// compileLag compiles a call of lag or of delay.
func (b *dynamicsBuilder) compileLag(c *compiler, call ast.Node) expression {
	if function, _ := callOf(call); function == "delay" {
		return b.compileDelay(c, call)
	}
	d := b.made
	name, back := lagOf(call)
	observed, input, state := slices.Index(d.Observed, name), slices.Index(d.Inputs, name), slices.Index(d.States, name)
	switch {
	case max(observed, input, state) < 0 || back < 1 || back > LongestLag:
		return c.fail(call, "it is written lag(y) or lag(y, 7), with a state, an observed column or an input, and "+
			"from 1 to %d steps", LongestLag)
	case c.most < ofInputs || input < 0 && c.most < ofStates:
		return c.fail(call, "%s cannot depend on a lag", c.role)
	case b.isExternal && (state >= 0 || observed >= 0 && back > 1):
		return c.fail(call, "a program has only the newest observation; keep earlier values as states")
	case input >= 0:
		return b.compileInputLag(c, input, back)
	case state >= 0:
		d.states[state].lags = max(d.states[state].lags, back)
		b.lagged[call] = func(e *Ensemble) []float64 { return e.columns[e.states[state].firstLag+back-1] }
	default:
		d.observations[observed].lags = max(d.observations[observed].lags, back)
		b.lagged[call] = func(e *Ensemble) []float64 { return e.observedLag(observed, back) }
	}
	c.level = ofStates
	return func([]float64) float64 { return math.NaN() }
}

// observedLag counts back from the newest step, also once that step's own observation has joined the lags.
func (e *Ensemble) observedLag(observed, back int) []float64 {
	switch o := &e.observations[observed]; {
	case e.hasDrawn || e.T == 0:
		return e.columns[o.firstLag+back-1]
	case back < o.lags:
		return e.columns[o.firstLag+back]
	default:
		return e.columns[o.forgotten]
	}
}

func (b *dynamicsBuilder) compileInputLag(c *compiler, input, back int) expression {
	d := b.made
	lagged := statement{name: fmt.Sprintf("lag(%s, %d)", d.Inputs[input], back)}
	if slot, err := b.declare(lagged, ofInputs); err == nil { // Otherwise an earlier line has read it.
		d.inputs = append(d.inputs, inputSlot{slot, input, back})
	}
	slot := b.variables[lagged.name].slot
	c.level = max(c.level, ofInputs)
	c.reads = append(c.reads, slot)
	return func(v []float64) float64 { return v[slot] }
}

// compileDelay writes delay(x, a, b, c) out as a*x + b*lag(x, 1) + c*lag(x, 2).
func (b *dynamicsBuilder) compileDelay(c *compiler, call ast.Node) expression {
	name, _ := lagOf(call)
	_, arguments := callOf(call)
	switch {
	case slices.Contains(b.made.Observed, name):
		return c.fail(call, "a delay starts with the present value, and that of %s is still to be observed; write "+
			"a * lag(%s) + b * lag(%[2]s, 2)", fault.Quote(name), Written(name))
	case len(arguments) < 2 || !slices.Contains(b.made.States, name) && !slices.Contains(b.made.Inputs, name):
		return c.fail(call, "it is written delay(x, 0.2, 0.5, 0.3), with a state or an input, and then the weights of "+
			"its present value and of its lags")
	}
	placed := func(node ast.Node) ast.Node {
		node.SetLocation(call.Location())
		return node
	}
	sum := placed(&ast.BinaryNode{Operator: "*", Left: arguments[1], Right: arguments[0]})
	for i, weight := range arguments[2:] {
		lag := placed(&ast.CallNode{
			Callee:    &ast.IdentifierNode{Value: "lag"},
			Arguments: []ast.Node{arguments[0], &ast.IntegerNode{Value: i + 1}},
		})
		term := placed(&ast.BinaryNode{Operator: "*", Left: weight, Right: lag})
		sum = placed(&ast.BinaryNode{Operator: "+", Left: sum, Right: term})
	}
	b.delays[call] = sum
	return c.compile(sum)
}

// lagOf returns the name and the steps that a call of lag has. It gives no name, or 0 steps, for a call that is not
// well formed.
func lagOf(call ast.Node) (name string, back int) {
	_, arguments := callOf(call)
	if len(arguments) == 0 {
		return "", 0
	}
	if column, isName := arguments[0].(*ast.IdentifierNode); isName {
		name = column.Value
	}
	if len(arguments) == 1 {
		return name, 1
	}
	if steps, isWhole := arguments[1].(*ast.IntegerNode); isWhole && len(arguments) == 2 {
		back = steps.Value
	}
	return name, back
}

// layOutLags gives the lags their columns, after the states.
func (d *Dynamics) layOutLags() {
	d.carried = len(d.states)
	for i := range d.observations {
		o := &d.observations[i]
		o.firstLag = d.carried
		d.carried += o.lags
		d.Lags = max(d.Lags, o.lags)
	}
	for i := range d.states {
		m := &d.states[i]
		m.firstLag = d.carried
		d.carried += m.lags
		d.StateLags += m.lags
	}
	d.columnCount = d.carried + len(d.draws)
	for i := range d.observations {
		if o := &d.observations[i]; o.lags > 0 {
			o.forgotten = d.columnCount
			d.columnCount++
		}
	}
	d.columnCount += len(d.observations)
}

// lagColumns are some columns of an ensemble, from firstLag on and the newest first.
type lagColumns struct{ firstLag, lags int }

// push forgets the oldest lag.
func (l lagColumns) push(columns [][]float64, newest []float64) {
	if l.lags == 0 {
		return
	}
	lags := columns[l.firstLag:][:l.lags]
	oldest := lags[l.lags-1]
	copy(lags[1:], lags)
	lags[0] = oldest
	assign(&lags[0], newest)
}

// fill gives every lag the same values.
func (l lagColumns) fill(columns [][]float64, values []float64) {
	for lag := range l.lags {
		assign(&columns[l.firstLag+lag], values)
	}
}
