package formula

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/expr-lang/expr/ast"

	"github.com/prequel/prequel/engine/fault"
)

// The limits of a model.
const (
	MostBytes      = 20_000
	MostParameters = 50
	MostRows       = 1000 // of its design
)

// builder makes a model from statements.
type builder struct {
	*Model
	variables map[string]variable
	states    map[string]int
	rows      statement
	values    [][]float64 // of each input in the design
	// lag compiles a call of that function. It is nil where there are no time steps.
	lag func(*compiler, ast.Node) expression
}

func newBuilder() *builder {
	return &builder{
		Model: &Model{program: &program{time: -1}}, variables: map[string]variable{}, states: map[string]int{},
	}
}

// pass says what to do with some kinds of statement.
type pass map[kind]func(statement) error

// build takes a text through some passes, and stops at the first error.
func (b *builder) build(text string, passes ...pass) error {
	if len(text) > MostBytes {
		return fault.Invalidf("formula: it is longer than the limit of %d bytes", MostBytes)
	}
	statements, err := splitStatements(text)
	for _, pass := range passes {
		for _, s := range statements {
			if step := pass[s.kind]; step != nil && err == nil {
				err = step(s)
			}
		}
	}
	if err == nil && (len(b.Parameters) == 0 || len(b.Parameters) > MostParameters) {
		return fault.Invalidf("formula: it needs from 1 to %d parameters, each on a line such as `a ~ "+
			"normal(0, 1)`", MostParameters)
	}
	b.program.slots = len(b.variables)
	return err
}

func refuseDynamics(s statement) error {
	if s.kind == observeLine && s.isDrawn {
		return nil
	}
	return s.errorf("this line is for a forecaster; set model=formula, or write the model on its dataset's page")
}

// Parse reads a model. An error points at its place.
func Parse(text string) (*Model, error) {
	b := newBuilder()
	// States and inputs can be used above their own lines, and equations can use any definition.
	err := b.build(text,
		pass{
			stateLine: refuseDynamics, drawLine: refuseDynamics, nextLine: refuseDynamics, reportLine: refuseDynamics,
			observeLine: refuseDynamics,
		},
		pass{inputLine: b.declareInput, slopeLine: b.declareState, rowsLine: b.setRows},
		pass{slopeLine: b.needTime},
		pass{priorLine: b.addPrior, definitionLine: b.addDefinition},
		pass{
			inputLine: b.setInput, slopeLine: b.setEquation, initialLine: b.setEquation, jumpLine: b.setEquation,
			observeLine: b.addObservation,
		},
		pass{slopeLine: b.needStart},
	)
	if err != nil {
		return nil, err
	}
	if b.Observed != nil {
		b.Simulate, b.LogLikelihood = b.program.simulate, b.program.logLikelihood
	}
	b.layOutDesign()
	return b.Model, nil
}

func (b *builder) declare(s statement, l level) (slot int, err error) {
	if _, taken := b.variables[s.name]; taken {
		return 0, s.errorf("%s is defined twice", fault.Quote(s.name))
	}
	slot = len(b.variables)
	b.variables[s.name] = variable{slot: slot, level: l, timed: s.name == Time && l == ofInputs}
	return slot, nil
}

func (b *builder) declareInput(s statement) error {
	slot, err := b.declare(s, ofInputs)
	if s.name == Time {
		b.program.time = len(b.Inputs)
	}
	b.Inputs = append(b.Inputs, s.name)
	b.program.inputs = append(b.program.inputs, slot)
	b.values = append(b.values, nil)
	return err
}

func (b *builder) declareState(s statement) error {
	slot, err := b.declare(s, ofStates)
	b.states[s.name] = len(b.program.states)
	b.program.states = append(b.program.states, state{slot: slot})
	return err
}

func (b *builder) needTime(s statement) error {
	s.name = Time
	if b.program.time < 0 {
		return b.declareInput(s)
	}
	return nil
}

func (b *builder) needStart(s statement) error {
	if b.program.states[b.states[s.name]].initial == nil {
		return s.errorf("%s needs a value at time 0, on a line such as `%[2]s(0) = 1`", fault.Quote(s.name), s.name)
	}
	return nil
}

func (b *builder) setRows(s statement) error {
	b.Design.Rows, _ = strconv.Atoi(s.right)
	if b.Design.Rows < 1 || b.Design.Rows > MostRows {
		return s.errorAt(s.start, "rows must be from 1 to %d", MostRows)
	}
	b.rows = s
	return nil
}

// compile hands the right side of a statement to use.
func (b *builder) compile(s statement, role string, most level, use func(*compiler, ast.Node)) error {
	node, err := s.parse()
	if err != nil {
		return err
	}
	c := &compiler{statement: s, variables: b.variables, role: role, most: most, compiled: map[ast.Node]compiled{}}
	c.lag = b.lag
	use(c, node)
	b.program.nodes += c.nodes
	b.program.breaks = append(b.program.breaks, c.breaks...)
	return c.err
}

func (c *compiler) draw(node ast.Node) draw {
	name, arguments := callOf(node)
	d := draw{name: strings.ToLower(name), line: c.line}
	d.distribution = distributions[d.name]
	if d.distribution == nil {
		names := slices.Sorted(maps.Keys(distributions))
		c.fail(node, "there is no distribution %s%s; they are %s",
			fault.Quote(name), fault.Suggest(name, names), strings.Join(names, ", "))
	} else if len(arguments) != len(d.arguments) {
		c.fail(node, "it is written %s(%s)", d.name, strings.Join(d.arguments, ", "))
	}
	d.nodes = slices.Clone(arguments)
	for _, argument := range arguments {
		d.expressions = append(d.expressions, c.compile(argument))
	}
	if c.err == nil && c.bounds != nil {
		c.truncate(&d, node)
		return d
	}
	if c.err == nil && d.arguments[len(arguments)-1] == "chance" {
		d.expressions = append(d.expressions, c.oneMinus(arguments[len(arguments)-1]))
	}
	return d
}

func (b *builder) addPrior(s statement) error {
	var prior draw
	err := b.compile(s, "a prior (for data, begin the line with `observe`)", ofParameters,
		func(c *compiler, node ast.Node) { prior = c.draw(node) })
	if err != nil {
		return err
	}
	if prior.fromNormal == nil {
		return s.errorAt(s.start, "a parameter cannot be a count; for data, begin the line with `observe`")
	}
	prior.slot, err = b.declare(s, ofParameters)
	if err != nil {
		return err
	}
	prior.after = len(b.program.fixed)
	b.Parameters = append(b.Parameters, s.name)
	b.program.priors = append(b.program.priors, prior)
	b.program.slots = len(b.variables)
	if medians := b.FromNormal(make([]float64, len(b.Parameters))); math.IsNaN(medians[len(medians)-1]) {
		return s.errorAt(s.start, "%s needs %s", prior.name, prior.needs)
	}
	return nil
}

func (b *builder) addDefinition(s statement) error {
	var d definition
	var named variable
	err := b.compile(s, "", ofStates, func(c *compiler, node ast.Node) {
		d.expression = c.compile(node)
		named = variable{level: c.level, timed: c.timed, complement: c.compiled[node].complement}
	})
	if err == nil {
		d.slot, err = b.declare(s, named.level)
		named.slot = d.slot
		b.variables[s.name] = named
	}
	if named.level <= ofParameters {
		b.program.fixed = append(b.program.fixed, d)
	} else {
		b.program.moving = append(b.program.moving, d)
	}
	return err
}

func (b *builder) setEquation(s statement) error {
	i, isState := b.states[s.name]
	if !isState {
		return s.errorf("%s has no equation, such as `%[2]s' = -%[2]s`", fault.Quote(s.name), s.name)
	}
	state, most := &b.program.states[i], ofStates
	field := map[kind]*expression{slopeLine: &state.slope, initialLine: &state.initial, jumpLine: &state.jump}[s.kind]
	if *field != nil {
		return s.errorf("%s has two such lines", fault.Quote(s.name))
	}
	if s.kind == initialLine {
		most = ofInputs
	}
	return b.compile(s, "a value at time 0", most, func(c *compiler, node ast.Node) {
		*field = c.compile(node)
		b.program.forced = b.program.forced || c.timed && s.kind == slopeLine
	})
}

func (b *builder) addObservation(s statement) error {
	if slices.Contains(b.Observed, s.name) || slices.Contains(b.Inputs, s.name) {
		return s.errorf("%s already names a column of the data", fault.Quote(s.name))
	}
	b.Observed = append(b.Observed, s.name)
	return b.compile(s, "", ofStates, func(c *compiler, node ast.Node) {
		b.program.observations = append(b.program.observations, c.draw(node))
	})
}

// setInput reads a number, a list of them, or seq(from, to, by).
func (b *builder) setInput(s statement) error {
	if s.right == "" {
		return nil
	}
	var values []float64
	err := b.compile(s, "an input", constant, func(c *compiler, node ast.Node) {
		name, items := callOf(node)
		if list, isList := node.(*ast.ArrayNode); isList {
			items = list.Nodes
		} else if name != "seq" {
			items = []ast.Node{node}
		}
		b.program.slots = len(b.variables)
		constants := b.program.start(make([]float64, len(b.Parameters))).values
		for _, item := range items {
			values = append(values, c.compile(item)(constants))
		}
		if name == "seq" {
			values = sequence(values)
		}
		if len(values) == 0 || len(values) > MostRows ||
			slices.ContainsFunc(values, func(v float64) bool { return !finite(v) }) {
			c.fail(node, "an input is a number, or up to %d of them as [1, 2, 5] or seq(from, to, by)", MostRows)
		} else if s.name == Time && b.program.states != nil && (!slices.IsSorted(values) || values[0] < 0) {
			c.fail(node, "times must rise from 0 or later")
		}
	})
	if err == nil && len(values) > 1 {
		if b.Design.Rows > 0 && len(values) != b.Design.Rows {
			return s.errorAt(s.start, "these are %d values, and line %d makes it %d rows",
				len(values), b.rows.line, b.Design.Rows)
		}
		b.Design.Rows, b.rows = len(values), s
	}
	b.values[slices.Index(b.Inputs, s.name)] = values
	return err
}

func sequence(a []float64) (values []float64) {
	for i := 0.0; len(a) == 3 && a[2] > 0 && i*a[2] <= (a[1]-a[0])*(1+1e-12) && i <= MostRows; i++ {
		values = append(values, a[0]+i*a[2])
	}
	return values
}

func (b *builder) layOutDesign() {
	b.Defaults = make([]float64, len(b.Inputs))
	for i, values := range b.values {
		b.Defaults[i] = math.NaN()
		if len(values) == 1 {
			b.Defaults[i] = values[0]
		}
	}
	b.Design.Rows = max(b.Design.Rows, 1)
	if slices.ContainsFunc(b.values, func(values []float64) bool { return values == nil }) {
		b.Design.Rows = 0
	}
	for row := range b.Design.Rows {
		for _, values := range b.values {
			b.Design.Inputs = append(b.Design.Inputs, values[min(row, len(values)-1)])
		}
	}
}
