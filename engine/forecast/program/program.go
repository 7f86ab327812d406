// Package program is the model "program": a simulator in any language, which the operator has registered.
package program

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"gonum.org/v1/gonum/floats"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/forecast/internal/filter"
	"github.com/prequel/prequel/engine/formula"
	"github.com/prequel/prequel/engine/smc"
)

// Model is a forecast.Declared. See package settings for the tags.
type Model struct {
	Forecaster string `json:"forecaster,omitempty" doc:"For model=program, the name under which --forecaster has registered it."`
	// Formula is recorded, so that a stored job opens without its program.
	Formula string `json:"formula,omitempty" doc:"For model=program it is the program's own declaration, unless it is set to give other priors."`
	Members int    `json:"members" min:"8" max:"1024" auto:"64"`

	dynamics *formula.Dynamics
	programs forecast.Programs
}

var errNoPrograms = fault.Invalidf("no forecaster is registered here; start Prequel with --forecaster NAME=COMMAND")

// Declare implements forecast.Declared.
func (m *Model) Declare(programs forecast.Programs) (roles forecast.Roles, err error) {
	m.programs = programs
	if m.Forecaster == "" {
		return roles, fault.Invalidf("model=program needs forecaster, the name of one that --forecaster registers")
	}
	if m.Formula == "" {
		m.Formula, m.dynamics, err = m.ask()
	} else {
		m.dynamics, err = formula.ParseDeclaration(m.Formula)
	}
	if err != nil {
		return roles, err
	}
	return filter.Roles(m.dynamics), nil
}

// ask returns what the program declares now.
func (m *Model) ask() (string, *formula.Dynamics, error) {
	if m.programs == nil {
		return "", nil, errNoPrograms
	}
	text, err := m.programs.Declaration(m.Forecaster)
	if err != nil {
		return "", nil, err
	}
	d, err := formula.ParseDeclaration(text)
	if err != nil {
		return "", nil, fault.Invalidf("the forecaster %s declares a %v", fault.Quote(m.Forecaster), err)
	}
	return text, d, nil
}

// checkNames refuses a program that would read the numbers of a request as other things than the job means.
func (m *Model) checkNames() error {
	_, live, err := m.ask()
	if err != nil {
		return err
	}
	names := func(d *formula.Dynamics) [][]string { return [][]string{d.Parameters, d.States, d.Inputs, d.Observed} }
	if !slices.EqualFunc(names(live), names(m.dynamics), slices.Equal) {
		return fault.Invalidf("the forecaster %s declares other parameters, states or columns than the job's "+
			"formula has, or in another order; start a new job, and leave formula out", fault.Quote(m.Forecaster))
	}
	return nil
}

// Suits implements forecast.Model.
func (m *Model) Suits(task *forecast.Task) error {
	if !task.Scoring.IsPlainEnergy() {
		return fault.Invalidf("model=program takes only the energy score, with beta 1")
	}
	return filter.Check(m.dynamics, task)
}

// batch is how many particles a request has, and how many chains step together.
const batch = 64

// Advise implements forecast.Model.
func (*Model) Advise(task *forecast.Task) forecast.Advice {
	return filter.Advice(task, smc.Size{Chains: batch, ChainLength: 4})
}

// New implements forecast.Model. It takes a step to cost as much as a few lines of NumPy.
func (m *Model) New(task *forecast.Task, threads int) (forecast.Forecaster, error) {
	m.Members = cmp.Or(m.Members, filter.UsualMembers)
	return filter.New(filter.Model{
		Name: "program", Identity: [...]any{m.programs, m.Forecaster, m.Formula}, Dynamics: m.dynamics,
		Members: m.Members, Batch: batch, Step: m.stepper().step, MemberSeconds: 50e-9, CallSeconds: 150e-6,
	}, task, threads), nil
}

type stepper struct {
	*Model
	isChecked atomic.Bool
	requests  sync.Pool
}

func (m *Model) stepper() *stepper {
	return &stepper{Model: m, requests: sync.Pool{New: func() any { return new(forecast.ProgramStep) }}}
}

func (s *stepper) step(
	ctx context.Context, ensembles []*formula.Ensemble, inputs *formula.Inputs, noise filter.Noise,
) error {
	request := s.requests.Get().(*forecast.ProgramStep)
	defer s.requests.Put(request)
	s.describe(request, ensembles, inputs)
	request.Seed = uint32(noise.Key >> 33)
	request.Shared = noise.Shared
	if err := s.send(ctx, request); err != nil {
		return err
	}
	columns := make([][]float64, len(ensembles[0].Carried()))
	for particle, e := range ensembles {
		for k := range columns {
			columns[k] = request.Results[(k*len(ensembles)+particle)*e.Size:][:e.Size]
		}
		e.StepTo(columns)
	}
	return nil
}

// send first makes sure, once, that the program is the job's, and that it gives one request the same reply twice.
func (s *stepper) send(ctx context.Context, request *forecast.ProgramStep) error {
	if s.isChecked.Load() {
		return s.programs.Step(ctx, s.Forecaster, request)
	}
	if err := s.checkNames(); err != nil {
		return err
	}
	again := *request
	again.Results = make([]float64, len(request.Results))
	for _, batch := range []*forecast.ProgramStep{request, &again} {
		if err := s.programs.Step(ctx, s.Forecaster, batch); err != nil {
			return err
		}
	}
	if !floats.Same(request.Results, again.Results) {
		return fault.Invalidf("the forecaster %s gave two replies to the same request; it must take all its "+
			"randomness from the seed, which in Python means from noise", fault.Quote(s.Forecaster))
	}
	s.isChecked.Store(true)
	return nil
}

func (s *stepper) describe(request *forecast.ProgramStep, ensembles []*formula.Ensemble, inputs *formula.Inputs) {
	first := ensembles[0]
	request.T = first.T + 1
	request.Particles = len(ensembles)
	request.Members = first.Size
	request.Inputs = make([]float64, len(s.dynamics.Inputs))
	for input := range request.Inputs {
		request.Inputs[input] = inputs.At(input, request.T)
	}
	numbers := request.Numbers[:0]
	for parameter := range s.dynamics.Parameters {
		for _, e := range ensembles {
			numbers = append(numbers, e.Parameter(parameter))
		}
	}
	results := len(first.Carried()) * len(ensembles) * first.Size
	for k := range first.Carried() {
		for _, e := range ensembles {
			column := e.Carried()[k]
			for range e.Size / len(column) {
				numbers = append(numbers, column...)
			}
		}
	}
	request.Numbers = numbers
	request.Results = slices.Grow(request.Results[:0], results)[:results]
}
