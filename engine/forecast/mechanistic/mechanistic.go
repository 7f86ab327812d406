// Package mechanistic is the model "formula": a stochastic model with hidden states, which the user writes as text.
package mechanistic

import (
	"cmp"
	"context"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/forecast/internal/filter"
	"github.com/prequel/prequel/engine/formula"
	"github.com/prequel/prequel/engine/smc"
)

// Model is a forecast.Declared. See package settings for the tags.
type Model struct {
	Formula string `json:"formula,omitempty" doc:"For model=formula, the model as text. In prequel run, --formula gives it from a file."`
	Members int    `json:"members" min:"8" max:"1024" auto:"64" doc:"The size of the ensemble of hidden states that each particle carries. Under the log score it grows, up to 16 times."`

	dynamics *formula.Dynamics
}

// Declare implements forecast.Declared.
func (m *Model) Declare(forecast.Programs) (roles forecast.Roles, err error) {
	if m.Formula == "" {
		return roles, fault.Coded("no_formula", fault.Invalidf("model=formula needs a formula"))
	}
	m.dynamics, err = formula.ParseDynamics(m.Formula)
	if err != nil {
		return roles, err
	}
	return filter.Roles(m.dynamics), nil
}

// Suits implements forecast.Model.
func (m *Model) Suits(task *forecast.Task) error {
	isLog := task.Scoring.Score == "log"
	if !isLog && !task.Scoring.IsPlainEnergy() {
		return fault.Invalidf("model=formula takes the energy score, with beta 1, or the log score")
	}
	for target, name := range m.dynamics.Observed {
		if isLog && !m.dynamics.HasDensity(target) {
			return fault.Invalidf("score=log needs a density, and line %d gives %s none; write it with a ~, or use "+
				"the energy score", m.dynamics.LineOf(target), fault.Quote(name))
		}
	}
	return filter.Check(m.dynamics, task)
}

// Advise implements forecast.Model.
func (*Model) Advise(task *forecast.Task) forecast.Advice {
	return filter.Advice(task, smc.Size{ChainLength: 16})
}

// New implements forecast.Model.
func (m *Model) New(task *forecast.Task, threads int) (forecast.Forecaster, error) {
	const operationSeconds = 0.5e-9
	m.Members = cmp.Or(m.Members, filter.UsualMembers)
	dynamics, err := filter.Bind(m.dynamics, task)
	if err != nil {
		return nil, err
	}
	return filter.New(filter.Model{
		Name: "formula", Identity: m.Formula, Dynamics: dynamics, Members: m.Members, Batch: 1, Step: step,
		MemberSeconds: operationSeconds * float64(m.dynamics.Operations()),
	}, task, threads), nil
}

func step(_ context.Context, ensembles []*formula.Ensemble, _ *formula.Inputs, noise filter.Noise) error {
	for i, e := range ensembles {
		e.Step(noise.Of(i))
	}
	return nil
}
