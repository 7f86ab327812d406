package formula

import (
	"math"
	"slices"

	"github.com/expr-lang/expr/ast"
)

// program is a compiled formula. Every name has a slot in one vector of values.
type program struct {
	slots, nodes  int
	priors        []draw
	fixed, moving []definition // those that depend on parameters alone or have an index, and the rest
	reports       []definition // some of the fixed ones
	inputs        []int        // their slots
	time          int          // its place among the inputs, or -1
	states        []state
	draws         []draw // the hidden ones of each row
	observations  []draw
	forced        bool         // some equation depends on time itself
	breaks        []expression // the times at which one may switch

	// isRead has the slots that some line other than a prior names.
	isRead map[int]bool

	dimensions []*dimension
	lookups    []lookup
	spreads    []*spread
	groups     []groups // of each spread; nil until the model is bound
}

func (p *program) newSlot() int {
	p.slots++
	return p.slots - 1
}

type definition struct {
	name string
	slot int
	expression
	slope  slope   // may be nil
	spread *spread // may be nil
}

type state struct {
	slot                 int
	initial, slope, jump expression // jump may be nil
}

// draw is a distribution with its arguments.
type draw struct {
	*distribution
	name        string
	line        int
	nodes       []ast.Node // of the arguments
	expressions []expression
	slopes      []slope // of the nodes; any may be nil

	// These fields are for a parameter or a hidden draw: its name and place, and how many definitions come before it.
	variable    string
	slot, after int
	spread      *spread // may be nil
}

func (d *draw) argumentsAt(values, buffer []float64) []float64 {
	buffer = buffer[:0]
	for _, e := range d.expressions {
		buffer = append(buffer, e(values))
	}
	return buffer
}

func define(definitions []definition, values []float64) {
	for _, d := range definitions {
		values[d.slot] = d.expression(values)
	}
}

// groupsOf returns the groups of a spread. There are none until the model is bound.
func (p *program) groupsOf(s *spread) groups {
	if p.groups == nil {
		return groups{}
	}
	return p.groups[s.place]
}

// eachValue visits the slot of a name or, if it is indexed, that of each group with the group at hand.
func (p *program) eachValue(s *spread, slot int, values []float64, visit func(slot int)) {
	if s == nil {
		visit(slot)
		return
	}
	g := p.groupsOf(s)
	values[slot] = float64(g.first)
	for group, given := range g.given {
		values[s.slot] = float64(group)
		for i, v := range given {
			values[s.reads[i]] = v
		}
		define(p.moving[:s.moving], values)
		visit(g.first + group)
	}
}

func (p *program) defineFixed(definitions []definition, values []float64) {
	for i := range definitions {
		d := &definitions[i]
		p.eachValue(d.spread, d.slot, values, func(slot int) { values[slot] = d.expression(values) })
	}
}

// mostArguments is room for the arguments of any family but a compound one, which then allocates.
const mostArguments = 5

// walkPriors sets each parameter to what choose returns, and returns all the values that follow from them.
func (p *program) walkPriors(choose func(i int, prior *draw, args []float64) float64) []float64 {
	values := make([]float64, p.slots, p.slots+mostArguments)
	var defined, chosen int
	for i := range p.priors {
		prior := &p.priors[i]
		p.defineFixed(p.fixed[defined:prior.after], values)
		p.eachValue(prior.spread, prior.slot, values, func(slot int) {
			values[slot] = choose(chosen, prior, prior.argumentsAt(values, values[p.slots:]))
			chosen++
		})
		defined = prior.after
	}
	p.defineFixed(p.fixed[defined:], values)
	return values
}

// run is one evaluation of a program.
type run struct {
	*program
	values, buffer []float64
	slopes         int // evaluations of the equations so far
}

func (p *program) start(theta []float64) *run {
	return p.runOn(p.walkPriors(func(i int, _ *draw, _ []float64) float64 { return theta[i] }))
}

func (p *program) runOn(values []float64) *run {
	return &run{program: p, values: values, buffer: values[p.slots:]}
}

// loadRow gives the inputs and the lookups their values in a row. An input that is blank there stays as it was.
func (p *program) loadRow(values []float64, d Data, row int) {
	for i, v := range d.Inputs[row*len(p.inputs):][:len(p.inputs)] {
		if !math.IsNaN(v) {
			values[p.inputs[i]] = v
		}
	}
	for i := range p.lookups {
		values[p.lookups[i].slot] = float64(d.Groups[row*len(p.lookups)+i])
	}
}

func (r *run) setInputs(inputs []float64) {
	for i, slot := range r.inputs {
		r.values[slot] = inputs[i]
	}
}

// eachRow brings the values to each row in turn. Rows are in the order of time. An input holds from
// its row until the next that gives it, and before its first row too.
func (r *run) eachRow(d Data, visit func(row int) error) error {
	n := len(r.inputs)
	for row := d.Rows - 1; row >= 0; row-- {
		if row == 0 || slices.ContainsFunc(d.Inputs[:n], math.IsNaN) {
			r.loadRow(r.values, d, row)
		}
	}
	var s *solver
	if r.states != nil && d.Rows > 0 {
		s = r.newSolver(d.Inputs[(d.Rows-1)*n+r.time])
	}
	for row := range d.Rows {
		if s != nil {
			if err := s.advance(d.Inputs[row*n+r.time]); err != nil {
				return err
			}
			r.jump(s, d.Inputs[row*n:][:n])
		}
		r.loadRow(r.values, d, row)
		define(r.moving, r.values)
		if err := visit(row); err != nil {
			return err
		}
	}
	return nil
}

// newSolver returns a solver that runs up to the time end. Where nothing moves, steps grow until they could leap over a
// pulse in the forcing, so they are bounded, and end at every time that an equation tests for.
func (r *run) newSolver(end float64) *solver {
	const patience, mostSlopes = 2000, 200_000
	s := &solver{system: system{
		slopesAt: r.slopesAt, breaks: r.breaks, values: r.values, forced: r.forced, members: 1,
		longest: end, patience: patience, mostSlopes: mostSlopes,
	}}
	s.resize(len(r.states))
	if r.forced {
		s.longest = end / 300
	}
	r.moveTo(0, s.x)
	for i, state := range r.states {
		s.x[i] = state.initial(r.values)
	}
	return s
}

func (r *run) moveTo(t float64, x []float64) {
	r.values[r.inputs[r.time]] = t
	for i := range r.states {
		r.values[r.states[i].slot] = x[i]
	}
	define(r.moving, r.values)
}

func (r *run) slopesAt(t float64, x, slopes []float64) {
	r.moveTo(t, x)
	r.slopes++
	for i := range r.states {
		slopes[i] = r.states[i].slope(r.values)
	}
}

// jump adds to the states what a row gives them, if its inputs for that are not blank.
func (r *run) jump(s *solver, inputs []float64) {
	var room [8]float64
	held := room[:0]
	for _, slot := range r.inputs {
		held = append(held, r.values[slot])
	}
	r.setInputs(inputs)
	r.moveTo(s.now, s.x)
	for i, state := range r.states {
		if state.jump != nil {
			if amount := state.jump(r.values); !math.IsNaN(amount) {
				s.x[i] += amount
			}
		}
	}
	r.setInputs(held)
	r.moveTo(s.now, s.x)
}
