package formula

import (
	"cmp"
	"context"
	"math"
	"regexp"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/prequel/prequel/engine/random"
)

var lagCall = regexp.MustCompile(`\b(lag|delay)\s*\(`)

// takesSteps is true of a text that has states or lags.
func takesSteps(text string) bool {
	statements, _ := splitStatements(text) // Either reading reports the same error.
	return slices.ContainsFunc(statements, func(s statement) bool {
		return s.kind == stateLine || s.kind == nextLine || lagCall.MatchString(s.right)
	})
}

// Stepper takes one step of some ensembles, all of which are at the same step of the same inputs.
type Stepper func(ctx context.Context, ensembles []*Ensemble, inputs *Inputs, key random.Key) error

// stepped runs a Dynamics as a Model, a step for each row. Before the first step, every lag of an observed column is 0.
type stepped struct {
	*Dynamics
	ensembles sync.Pool
}

// ParseExternal is Parse for the declaration of a model whose steps another program takes.
func ParseExternal(text string, stepperFor func(*Dynamics) Stepper) (*Model, error) {
	m, err := parseSteps(text, true)
	if err != nil {
		return nil, err
	}
	s, step := newStepped(m.steps), stepperFor(m.steps)
	m.simulateMany = func(ctx context.Context, thetas [][]float64, d Data, key random.Key) ([][]float64, error, error) {
		return s.simulateMany(ctx, step, thetas, d, key)
	}
	m.Simulate = func(theta []float64, d Data, stream *random.Stream) error {
		all, failure, err := m.simulateMany(context.Background(), [][]float64{theta}, d, stream.Key())
		if err == nil {
			copy(d.Values, all[0])
		}
		return cmp.Or(err, failure)
	}
	return m, nil
}

func parseSteps(text string, isExternal bool) (*Model, error) {
	b := newDynamicsBuilder(isExternal)
	b.isSimulator = true
	d, err := b.parse(text)
	if err != nil {
		return nil, err
	}
	b.layOutDesign()
	m, s := *b.Model, newStepped(d)
	m.steps = d
	m.Observed = d.Observed
	m.publish()
	m.Simulate = s.simulate
	if !isExternal && d.isDeterministic() {
		m.RowLogLikelihoods = s.rowLogLikelihoods
		m.LogLikelihood = func(theta []float64, d Data) float64 { return floats.Sum(s.rowLogLikelihoods(theta, d)) }
	}
	return &m, nil
}

// isDeterministic is true where the parameters and the inputs settle every observation's distribution.
func (d *Dynamics) isDeterministic() bool {
	isRandom := func(m movement) bool { return m.start.family != nil || m.next.family != nil }
	lacksDensity := func(o observation) bool { return o.family == nil }
	return d.draws == nil && d.Lags == 0 && !slices.ContainsFunc(d.states, isRandom) &&
		!slices.ContainsFunc(d.observations, lacksDensity)
}

func newStepped(d *Dynamics) *stepped {
	return &stepped{Dynamics: d, ensembles: sync.Pool{New: func() any { return d.NewEnsemble() }}}
}

func (s *stepped) inputsOf(d Data) *Inputs {
	given := make([][]float64, len(s.Inputs))
	for k, v := range d.Inputs {
		given[k%len(given)] = append(given[k%len(given)], v)
	}
	return NewInputs(given)
}

// start returns an ensemble of one member, to be put back.
func (s *stepped) start(theta []float64, inputs *Inputs, key random.Key) *Ensemble {
	e := s.ensembles.Get().(*Ensemble)
	e.Start(s.Settle(theta), 0, 1, inputs, make([]float64, len(s.Observed)), key)
	return e
}

// record ends a step, and writes what was drawn in it to its row.
func (s *stepped) record(e *Ensemble, values []float64) {
	row := values[(e.T-1)*len(s.Observed):][:len(s.Observed)]
	for i, drawn := range e.Drawn() {
		row[i] = drawn[0]
	}
	e.Remember(row)
}

func (s *stepped) simulate(theta []float64, d Data, stream *random.Stream) error {
	e := s.start(theta, s.inputsOf(d), stream.Key())
	defer s.ensembles.Put(e)
	for e.Failure == nil && e.T < d.Rows {
		e.Step(stream.Key())
		s.record(e, d.Values)
	}
	if e.Failure != nil {
		return e.Failure
	}
	return nil
}

func (s *stepped) simulateMany(
	ctx context.Context, step Stepper, thetas [][]float64, d Data, key random.Key,
) (all [][]float64, failure, err error) {
	inputs := s.inputsOf(d)
	all = make([][]float64, len(thetas))
	ensembles := make([]*Ensemble, len(thetas))
	for i, theta := range thetas {
		ensembles[i] = s.start(theta, inputs, key.At(-1).At(i))
		all[i] = make([]float64, d.Rows*len(s.Observed))
	}
	for row := range d.Rows {
		alive := slices.DeleteFunc(slices.Clone(ensembles), func(e *Ensemble) bool { return e.Failure != nil })
		if len(alive) == 0 {
			break
		}
		if err := step(ctx, alive, inputs, key.At(row)); err != nil {
			return nil, nil, err
		}
		for i, e := range ensembles {
			if e.Failure == nil {
				s.record(e, all[i])
			}
		}
	}
	for i, e := range ensembles {
		if e.Failure != nil {
			all[i] = nil
			failure = cmp.Or[error](failure, e.Failure)
		}
		s.ensembles.Put(e)
	}
	return all, failure, nil
}

func (s *stepped) rowLogLikelihoods(theta []float64, d Data) []float64 {
	e := s.start(theta, s.inputsOf(d), 0)
	defer s.ensembles.Put(e)
	logs := make([]float64, d.Rows)
	for row := range logs {
		if e.Failure == nil {
			e.Step(0)
		}
		if e.Failure != nil {
			logs[row] = math.Inf(-1)
			continue
		}
		for i, value := range d.Values[row*len(s.Observed):][:len(s.Observed)] {
			if !math.IsNaN(value) {
				logs[row] += e.LogDensities(i, value)[0]
			}
		}
	}
	return logs
}
