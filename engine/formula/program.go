package formula

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/expr-lang/expr/ast"

	"github.com/prequel/prequel/engine/random"
)

// program is a compiled formula. Every name has a slot in one vector of values.
type program struct {
	slots, nodes  int
	priors        []draw
	fixed, moving []definition // those that depend on parameters alone, and the rest
	inputs        []int        // their slots
	time          int          // its place among the inputs, or -1
	states        []state
	observations  []draw
	forced        bool         // some equation depends on time itself
	breaks        []expression // the times at which one may switch
}

type definition struct {
	slot int
	expression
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
	slot, after int // of a parameter: its place, and how many fixed definitions come before it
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

// walkPriors sets each parameter to what choose returns, and returns all the values that follow from them.
func (p *program) walkPriors(choose func(i int, d *distribution, args []float64) float64) []float64 {
	values, defined := make([]float64, p.slots, p.slots+3), 0
	for i := range p.priors {
		prior := &p.priors[i]
		define(p.fixed[defined:prior.after], values)
		values[prior.slot] = choose(i, prior.distribution, prior.argumentsAt(values, values[p.slots:]))
		defined = prior.after
	}
	define(p.fixed[defined:], values)
	return values
}

// run is one evaluation of a program.
type run struct {
	*program
	values, buffer []float64
	slopes         int // evaluations of the equations so far
}

func (p *program) start(theta []float64) *run {
	values := p.walkPriors(func(i int, _ *distribution, _ []float64) float64 { return theta[i] })
	return &run{program: p, values: values, buffer: values[p.slots:]}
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
	held := make([]float64, n)
	hold := func(row int) {
		for i, v := range d.Inputs[row*n:][:n] {
			if !math.IsNaN(v) {
				held[i] = v
			}
		}
		r.setInputs(held)
	}
	for row := d.Rows - 1; row >= 0 && n > 0; row-- {
		hold(row)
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
		hold(row)
		define(r.moving, r.values)
		if err := visit(row); err != nil {
			return err
		}
	}
	return nil
}

// newSolver takes the last time. Where nothing moves, steps grow until they could leap over a pulse in
// the forcing, so they are bounded, and end at every time that an equation tests for.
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
	r.setInputs(inputs)
	r.moveTo(s.now, s.x)
	for i, state := range r.states {
		if state.jump != nil {
			if amount := state.jump(r.values); !math.IsNaN(amount) {
				s.x[i] += amount
			}
		}
	}
	r.moveTo(s.now, s.x)
}

func (p *program) simulate(theta []float64, d Data, stream *random.Stream) error {
	r := p.start(theta)
	return r.eachRow(d, func(row int) error {
		for i := range p.observations {
			value := &d.Values[row*len(p.observations)+i]
			drawn, err := r.observe(&p.observations[i], stream)
			if err == nil {
				*value = drawn
			} else if !math.IsNaN(*value) {
				return err
			}
		}
		return nil
	})
}

func (r *run) observe(o *draw, stream *random.Stream) (float64, error) {
	args := o.argumentsAt(r.values, r.buffer)
	if !o.allows(args) {
		return 0, fmt.Errorf("line %d: %s needs finite arguments and %s, and got %.4g",
			o.line, o.name, o.needs, slices.Clone(args[:len(o.arguments)]))
	}
	value := o.draw(args, stream)
	if !finite(value) {
		return 0, fmt.Errorf("line %d: the value is not finite", o.line)
	}
	return value, nil
}

var errImpossible = errors.New("the data cannot come from these parameters")

func (p *program) logLikelihood(theta []float64, d Data) (sum float64) {
	r := p.start(theta)
	err := r.eachRow(d, func(row int) error {
		for i := range p.observations {
			o, value := &p.observations[i], d.Values[row*len(p.observations)+i]
			if math.IsNaN(value) {
				continue
			}
			args := o.argumentsAt(r.values, r.buffer)
			if !o.allows(args) {
				return errImpossible
			}
			sum += o.logDensity(args, value)
		}
		return nil
	})
	if err != nil || !finite(sum) {
		return math.Inf(-1)
	}
	return sum
}
