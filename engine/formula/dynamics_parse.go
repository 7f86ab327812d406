package formula

import (
	"cmp"
	"math"
	"slices"

	"github.com/expr-lang/expr/ast"

	"github.com/prequel/prequel/engine/fault"
)

// These are the limits of a Dynamics.
const (
	MostStates = 100
	LongestLag = 1000
)

// dynamicsBuilder makes a Dynamics from statements. What is the same for all members is left to its builder.
type dynamicsBuilder struct {
	*builder
	made *Dynamics
	// vectors are the names and the lags whose values differ between members.
	vectors map[string]vector
	lagged  map[ast.Node]vector
	// delays are the calls of delay, written out.
	delays     map[ast.Node]ast.Node
	isExternal bool
	// isSimulator lets it have a design, as a Model does.
	isSimulator bool
	followed    []string // the reports that change with time
}

// ParseDynamics reads a model of a series. An error points at its place.
func ParseDynamics(text string) (*Dynamics, error) { return parseDynamics(text, false) }

// ParseDeclaration reads a model whose steps another program takes. Its observe lines have only a name.
// Every observed column has one lag.
func ParseDeclaration(text string) (*Dynamics, error) { return parseDynamics(text, true) }

func parseDynamics(text string, isExternal bool) (*Dynamics, error) {
	return newDynamicsBuilder(isExternal).parse(text)
}

func newDynamicsBuilder(isExternal bool) *dynamicsBuilder {
	b := &dynamicsBuilder{
		builder: newBuilder(), made: &Dynamics{}, vectors: map[string]vector{}, lagged: map[ast.Node]vector{},
		delays: map[ast.Node]ast.Node{}, isExternal: isExternal,
	}
	b.lag = b.compileLag
	return b
}

func (b *dynamicsBuilder) parse(text string) (*Dynamics, error) {
	d := b.made
	d.time, _ = b.declareGiven(statement{name: Time}) // It is the first name.
	err := b.build(text,
		pass{
			rowsLine: b.refuse, drawLine: b.refuse, nextLine: b.refuse, slopeLine: b.refuse, jumpLine: b.refuse,
			inputLine: b.declareColumn, observeLine: b.declareColumn, stateLine: b.declareHidden,
			initialLine: b.declareHidden, levelsLine: b.refuse, priorLine: b.checkIndex, definitionLine: b.checkIndex,
			reportLine: b.checkIndex,
		},
		pass{priorLine: b.addPrior, definitionLine: b.define, reportLine: b.report, drawLine: b.addDraw},
		pass{
			stateLine: b.move, initialLine: b.move, nextLine: b.move, slopeLine: b.move, jumpLine: b.move,
			observeLine: b.observe, inputLine: b.setInput,
		},
	)
	if err := cmp.Or(err, b.listIndices(d.Observed), b.checkIndexed()); err != nil {
		return nil, err
	}
	if len(d.Observed) == 0 {
		return nil, fault.Invalidf("formula: it needs a column to forecast, on a line such as " +
			"`observe y ~ normal(x, 1)`")
	}
	d.model = b.Model
	d.Parameters = b.Parameters
	d.Hidden = slices.Concat(d.States, b.followed)
	for _, name := range d.Hidden {
		d.hidden = append(d.hidden, b.vectors[name])
	}
	d.layOutLags()
	return d, nil
}

// refuse passes the lines that this sort of model can have.
func (b *dynamicsBuilder) refuse(s statement) error {
	switch {
	case s.kind == levelsLine:
		return s.errorf("levels are only for a model that has no states")
	case s.kind == rowsLine && b.isSimulator:
		return b.setRows(s)
	case s.kind == rowsLine:
		return s.errorf("a forecaster takes its rows from the data; remove this line")
	case b.isExternal:
		return s.errorf("the program takes each step itself; remove this line")
	}
	return nil
}

func (b *dynamicsBuilder) checkIndex(s statement) error {
	if s.index != nil && (b.isExternal || b.isSimulator) {
		return s.errorf("an index is for a formula that forecasts, or for inference by one with no states and no lags")
	}
	return nil
}

func (b *dynamicsBuilder) declareColumn(s statement) error {
	d := b.made
	switch {
	case slices.Contains(d.Observed, s.name) || slices.Contains(d.Inputs, s.name):
		return s.errorf("%s already names a column of the data", fault.Quote(s.name))
	case s.kind == observeLine && b.isExternal && s.right != "":
		return s.errorf("the program draws the observations itself; write only `observe %s`", s.name)
	case s.kind == observeLine && !b.isExternal && s.right == "":
		return s.errorf("say how it is observed, as in `observe %s ~ normal(x, 1)`", s.name)
	case s.kind == observeLine:
		d.Observed = append(d.Observed, s.name)
		d.observations = append(d.observations, observation{most: math.Inf(1)})
		d.observations[len(d.Observed)-1].lags = int(truth(b.isExternal))
		return nil
	case s.name == Time:
		return s.errorf("in this model t counts the steps, from 1 at the first row; remove this line")
	case s.right != "" && !b.isSimulator:
		return s.errorf("an input takes its values from the data; for a constant, leave out the word input")
	}
	slot, err := b.declareGiven(s)
	b.program.inputs = append(b.program.inputs, slot)
	d.inputs = append(d.inputs, inputSlot{slot: slot, input: len(d.Inputs)})
	d.Inputs = append(d.Inputs, s.name)
	d.IsHeld = append(d.IsHeld, b.isExternal)
	b.Inputs = d.Inputs
	b.values = append(b.values, nil)
	return err
}

func (b *dynamicsBuilder) declareHidden(s statement) error {
	d := b.made
	column := len(d.states)
	if b.isExternal && s.kind == initialLine {
		return s.errorf("a program declares a state as `state %s = 0`", s.name)
	}
	if column == MostStates {
		return s.errorf("a formula can have up to %d states", MostStates)
	}
	b.states[s.name] = column
	b.vectors[s.name] = func(e *Ensemble) []float64 { return e.columns[column] }
	d.states = append(d.states, movement{})
	d.States = append(d.States, s.name)
	_, err := b.declare(s, ofStates)
	return err
}

// formulaOf compiles the right side of a statement.
func (b *dynamicsBuilder) formulaOf(s statement, role string, most level) (formula, error) {
	f := formula{name: s.name, line: s.line}
	err := b.compile(s, role, most, func(c *compiler, node ast.Node) {
		nodes := []ast.Node{node}
		if s.isDrawn {
			drawn := c.draw(node)
			nodes = drawn.nodes
			f.family = samplerOf(drawn, s.bounds != nil)
		} else {
			c.compile(node)
		}
		if c.err != nil {
			return
		}
		b.markHeld(c)
		b.program.forced = b.program.forced || c.timed && s.kind == slopeLine
		for _, node := range nodes {
			f.arguments = append(f.arguments, b.vectorOf(c, node))
		}
		if last := nodes[len(nodes)-1]; f.family != nil && f.family.arguments[len(nodes)-1] == "chance" {
			f.arguments = append(f.arguments, b.complementOf(c, last))
		}
		if s.kind == observeLine && f.family != nil && f.family.name == "binomial" {
			b.boundTrials(s.name, c.compiled[nodes[0]])
		}
	})
	return f, err
}

func (b *dynamicsBuilder) markHeld(c *compiler) {
	for node := range c.compiled {
		var name string
		if identifier, isName := node.(*ast.IdentifierNode); isName {
			name = identifier.Value
		} else if function, _ := callOf(node); function == "lag" {
			name, _ = lagOf(node)
		}
		if input := slices.Index(b.made.Inputs, name); input >= 0 && c.kind != jumpLine {
			b.made.IsHeld[input] = true
		}
	}
}

func (b *dynamicsBuilder) boundTrials(name string, trials compiled) {
	if trials.level == constant {
		constants := b.program.start(make([]float64, len(b.Parameters))).values
		b.made.observations[slices.Index(b.made.Observed, name)].most = trials.value(constants)
	}
}

// define works out a value that differs between members only when it is read, and then once until they change.
func (b *dynamicsBuilder) define(s statement) error {
	if s.index != nil {
		return b.addDefinition(s)
	}
	f, err := b.formulaOf(s, "", ofStates)
	if err == nil {
		err = b.addDefinition(s)
	}
	if err != nil {
		return err
	}
	d, number := b.made, b.made.definitions
	d.definitions++
	if b.variables[s.name].level == ofInputs {
		d.driven = append(d.driven, b.program.moving[len(b.program.moving)-1])
	}
	b.vectors[s.name] = func(e *Ensemble) []float64 {
		known := &e.known[number]
		if known.moment != e.moment {
			*known = knownValue{e.moment, f.arguments[0](e)}
		}
		return known.values
	}
	return nil
}

func (b *dynamicsBuilder) report(s statement) error {
	if err := b.define(s); err != nil {
		return err
	}
	if named := b.variables[s.name]; named.level <= ofParameters || s.index != nil {
		b.made.Reports = append(b.made.Reports, s.name)
		b.program.reports = append(b.program.reports, b.program.fixed[len(b.program.fixed)-1])
	} else {
		b.followed = append(b.followed, s.name)
	}
	return nil
}

func (b *dynamicsBuilder) addDraw(s statement) error {
	f, err := b.formulaOf(s, "", ofStates)
	if err != nil {
		return err
	}
	number := len(b.made.draws)
	b.made.draws = append(b.made.draws, f)
	b.vectors[s.name] = func(e *Ensemble) []float64 { return e.columns[e.carried+number] }
	_, err = b.declare(s, ofStates)
	return err
}

func (b *dynamicsBuilder) move(s statement) (err error) {
	i, isState := b.states[s.name]
	if !isState {
		return s.errorf("%s needs a value at time 0, on a line such as `state %s = 0`", fault.Quote(s.name), s.name)
	}
	m := &b.made.states[i]
	field, isChange := map[kind]*formula{nextLine: &m.next, slopeLine: &m.slope, jumpLine: &m.jump}[s.kind]
	switch {
	case !isChange:
		m.start, err = b.startOf(s, i)
	case field.exists():
		return s.errorf("%s has two such lines", fault.Quote(s.name))
	case s.kind != jumpLine && (m.next.exists() || m.slope.exists()):
		return s.errorf("%s can have a next line or a differential equation, but not both", fault.Quote(s.name))
	default:
		*field, err = b.formulaOf(s, "", ofStates)
	}
	return err
}

// startOf lets a start read the states above it. Any other value that differs between members is not yet there.
func (b *dynamicsBuilder) startOf(s statement, state int) (formula, error) {
	for _, name := range b.made.States[:state] {
		named := b.variables[name]
		named.hasStarted = true
		b.variables[name] = named
	}
	return b.formulaOf(s, "a value at time 0", ofInputs)
}

func (b *dynamicsBuilder) observe(s statement) error {
	f := formula{name: s.name, line: s.line}
	var err error
	if !b.isExternal {
		f, err = b.formulaOf(s, "", ofStates)
	}
	b.made.observations[slices.Index(b.made.Observed, s.name)].formula = f
	return err
}
