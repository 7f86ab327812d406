package formula

import (
	"cmp"
	"encoding/json"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/expr-lang/expr/ast"

	"github.com/prequel/prequel/engine/fault"
)

// These are the limits of a model.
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
	// lag compiles a call of lag or delay. It is nil where there are no time steps.
	lag func(*compiler, ast.Node) expression
}

func newBuilder() *builder {
	return &builder{
		Model:     &Model{Levels: map[string][]string{}, program: &program{time: -1, isRead: map[int]bool{}}},
		variables: map[string]variable{}, states: map[string]int{},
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
	if err == nil && b.program.priors == nil {
		return fault.Invalidf("formula: it needs from 1 to %d parameters, each on a line such as `a ~ "+
			"normal(0, 1)`", MostParameters)
	}
	return err
}

// Parse reads a model. An error points at its place.
func Parse(text string) (*Model, error) {
	if takesSteps(text) {
		return parseSteps(text, false)
	}
	b := newBuilder()
	// States and inputs can be used above their own lines, and equations can use any definition.
	err := b.build(text,
		pass{inputLine: b.declareInput, slopeLine: b.declareState, rowsLine: b.setRows},
		pass{slopeLine: b.needTime},
		pass{priorLine: b.addPrior, definitionLine: b.addDefinition, reportLine: b.addReport, drawLine: b.addHidden},
		pass{
			inputLine: b.setInput, slopeLine: b.setEquation, initialLine: b.setEquation, jumpLine: b.setEquation,
			observeLine: b.addObservation,
		},
		pass{slopeLine: b.needStart, levelsLine: b.nameOutcomes},
	)
	if err == nil {
		err = cmp.Or(b.listIndices(b.Observed), b.checkGradient())
	}
	if err != nil {
		return nil, err
	}
	b.publish()
	b.layOutDesign()
	return b.Model, nil
}

func (b *builder) listIndices(observed []string) error {
	for _, l := range b.program.lookups {
		for _, column := range l.columns {
			if slices.Contains(observed, column) {
				return l.statement.errorf("%s is observed, and so cannot be an index", fault.Quote(column))
			}
			if !slices.Contains(b.Indices, column) {
				b.Indices = append(b.Indices, column)
			}
		}
	}
	return nil
}

// checkGradient refuses what an indexed model for inference cannot have.
func (b *builder) checkGradient() error {
	if p := b.program; b.IsIndexed() && (p.states != nil || p.observations == nil || !p.hasDensity()) {
		return b.IndexErrorf("", "indexed parameters are sampled by their gradient, so the model needs observations "+
			"that all have distributions, and no draw and no differential equation")
	}
	return nil
}

func (b *builder) declare(s statement, l level) (slot int, err error) {
	if _, taken := b.variables[s.name]; taken {
		return 0, s.errorf("%s is defined twice", fault.Quote(s.name))
	}
	slot = b.program.newSlot()
	b.variables[s.name] = variable{slot: slot, level: l, timed: s.name == Time && l == ofInputs}
	return slot, nil
}

// declareAs declares a name that is more than its level.
func (b *builder) declareAs(s statement, named variable) (slot int, err error) {
	named.slot, err = b.declare(s, named.level)
	if err == nil {
		b.variables[s.name] = named
	}
	return named.slot, err
}

// declareGiven declares an input, or time.
func (b *builder) declareGiven(s statement) (slot int, err error) {
	return b.declareAs(s, variable{level: ofInputs, timed: s.name == Time, reads: []int{b.program.slots}})
}

func (b *builder) declareInput(s statement) error {
	slot, err := b.declareGiven(s)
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
	c.program = b.program
	c.own = b.program.dimensionOf(s)
	use(c, node)
	b.program.nodes += c.nodes
	b.program.breaks = append(b.program.breaks, c.breaks...)
	return c.err
}

// family returns the distribution that a call names, or nil after a failure, and the nodes of its arguments.
func (c *compiler) family(call ast.Node) (*distribution, []ast.Node) {
	name, arguments := callOf(call)
	lower := strings.ToLower(name)
	d, compound := distributions[lower], compounds[lower]
	switch {
	case compound != nil && (c.lag != nil || c.kind == priorLine):
		c.fail(call, "%s is only for the observations and draws of a model that has no states", lower)
	case compound != nil:
		d, arguments = compound.of(c, arguments)
		if d == nil {
			c.fail(call, "it is written %s", compound.form)
		}
	case d == nil:
		names := slices.Concat(slices.Sorted(maps.Keys(distributions)), slices.Sorted(maps.Keys(compounds)))
		c.fail(call, "there is no distribution %s%s; they are %s",
			fault.Quote(name), fault.Suggest(name, names), strings.Join(names, ", "))
	case len(arguments) != len(d.arguments):
		c.fail(call, "it is written %s(%s)", lower, strings.Join(d.arguments, ", "))
	}
	return d, slices.Clone(arguments)
}

// draw compiles a right side. A right side that comes after no ~ is its own value exactly.
func (c *compiler) draw(node ast.Node) draw {
	name, _ := callOf(node)
	d := draw{distribution: exactly, nodes: []ast.Node{node}, name: strings.ToLower(name), line: c.line}
	if c.isDrawn {
		d.distribution, d.nodes = c.family(node)
	}
	for _, argument := range d.nodes {
		d.expressions = append(d.expressions, c.compile(argument))
	}
	if c.err == nil && c.bounds != nil {
		c.truncate(&d, node)
	} else if last := len(d.nodes) - 1; c.err == nil && d.arguments[last] == "chance" {
		d.expressions = append(d.expressions, c.oneMinus(d.nodes[last]))
	}
	for _, argument := range d.nodes {
		d.slopes = append(d.slopes, c.compiled[argument].slope)
	}
	return d
}

func (b *builder) addPrior(s statement) error {
	var prior draw
	most, named := ofParameters, variable{level: ofParameters, isActive: true}
	if s.index != nil {
		most = ofInputs
	}
	err := b.compile(s, "a prior (for data, begin the line with `observe`)", most, func(c *compiler, node ast.Node) {
		prior = c.draw(node)
		prior.spread = c.newSpread()
		named.dimension = c.own
	})
	switch {
	case err != nil:
		return err
	case prior.fromNormal == nil:
		return s.errorAt(s.start, "a parameter cannot be a count; for data, begin the line with `observe`")
	case len(b.program.priors) == MostParameters:
		return s.errorf("a formula can have from 1 to %d parameters, each of which may have an index", MostParameters)
	}
	prior.slot, err = b.declareAs(s, named)
	if err != nil {
		return err
	}
	prior.variable = s.name
	prior.after = len(b.program.fixed)
	b.program.priors = append(b.program.priors, prior)
	if s.index != nil {
		return nil
	}
	b.Parameters = append(b.Parameters, s.name)
	if medians := b.FromNormal(make([]float64, len(b.Parameters))); math.IsNaN(medians[len(medians)-1]) {
		return s.errorAt(s.start, "%s needs %s", prior.name, prior.needs)
	}
	return nil
}

func (b *builder) addDefinition(s statement) error {
	d, most := definition{name: s.name}, ofDraws
	if s.index != nil {
		most = ofInputs
	}
	var named variable
	err := b.compile(s, "an indexed value", most, func(c *compiler, node ast.Node) {
		d.expression = c.compile(node)
		d.slope = c.compiled[node].slope
		d.spread = c.newSpread()
		named = variable{
			level: c.level, timed: c.timed, complement: c.compiled[node].complement, isActive: d.slope != nil,
			dimension: c.own, reads: slices.Compact(slices.Sorted(slices.Values(c.reads))),
		}
	})
	if err == nil {
		d.slot, err = b.declareAs(s, named)
	}
	if named.level <= ofParameters || s.index != nil {
		b.program.fixed = append(b.program.fixed, d)
	} else {
		b.program.moving = append(b.program.moving, d)
	}
	return err
}

func (b *builder) addReport(s statement) error {
	p, before := b.program, len(b.program.fixed)
	if err := b.addDefinition(s); err != nil {
		return err
	}
	if len(p.fixed) == before {
		return s.errorf("a report cannot differ from row to row, nor pick out one group; let it depend on parameters " +
			"alone, or give it an index, as in `report total[school] = ...`")
	}
	p.reports = append(p.reports, p.fixed[before])
	return nil
}

func (b *builder) addHidden(s statement) error {
	var hidden draw
	err := b.compile(s, "", ofDraws, func(c *compiler, node ast.Node) { hidden = c.draw(node) })
	if err == nil {
		hidden.slot, err = b.declare(s, ofDraws)
	}
	hidden.after = len(b.program.moving)
	b.program.draws = append(b.program.draws, hidden)
	return err
}

func (b *builder) setEquation(s statement) error {
	i, isState := b.states[s.name]
	if !isState {
		return s.errorf("%s has no equation, such as `%[2]s' = -%[2]s`", fault.Quote(s.name), s.name)
	}
	state, most, role := &b.program.states[i], ofStates, "an equation with no `state` line"
	field := map[kind]*expression{slopeLine: &state.slope, initialLine: &state.initial, jumpLine: &state.jump}[s.kind]
	if *field != nil {
		return s.errorf("%s has two such lines", fault.Quote(s.name))
	}
	if s.kind == initialLine {
		most = ofInputs
		role = "a value at time 0"
	}
	return b.compile(s, role, most, func(c *compiler, node ast.Node) {
		*field = c.compile(node)
		b.program.forced = b.program.forced || c.timed && s.kind == slopeLine
	})
}

func (b *builder) addObservation(s statement) error {
	if slices.Contains(b.Observed, s.name) || slices.Contains(b.Inputs, s.name) {
		return s.errorf("%s already names a column of the data", fault.Quote(s.name))
	}
	if s.right == "" {
		return s.errorf("say how it is observed, as in `observe %s ~ normal(a, 1)`", s.name)
	}
	b.Observed = append(b.Observed, s.name)
	return b.compile(s, "", ofDraws, func(c *compiler, node ast.Node) {
		b.program.observations = append(b.program.observations, c.draw(node))
	})
}

// nameOutcomes reads a list of the words that stand for 1, 2, ... in an observed column.
func (b *builder) nameOutcomes(s statement) error {
	var words []string
	place := slices.Index(b.Observed, s.name)
	if !b.HasOutcomes(s.name) {
		return s.errorf("levels are for a column that is observed as categorical or ordered")
	}
	if json.Unmarshal([]byte(s.right), &words) != nil {
		return s.errorAt(s.start, `they are written as in ["low", "medium", "high"]`)
	}
	outcomes := b.program.observations[place].outcomes
	if len(words) != outcomes || len(slices.Compact(slices.Sorted(slices.Values(words)))) != outcomes {
		return s.errorAt(s.start, "its distribution has %d outcomes, so it needs that many different words", outcomes)
	}
	b.Levels[s.name] = words
	return nil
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
	b.DeclaredRows = b.Design.Rows
	if b.IsIndexed() || slices.ContainsFunc(b.values, func(values []float64) bool { return values == nil }) {
		b.Design.Rows = 0
	}
	for row := range b.Design.Rows {
		for _, values := range b.values {
			b.Design.Inputs = append(b.Design.Inputs, values[min(row, len(values)-1)])
		}
	}
}
