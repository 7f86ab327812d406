package forecast

import (
	"context"

	"github.com/prequel/prequel/engine/random"
)

// Declared is a Model that the user has written, and that names its own columns.
type Declared interface {
	Model
	// Declare comes before any other call. The programs may be nil.
	Declare(programs Programs) (Roles, error)
}

// Mechanism is a Forecaster whose parameters and hidden states mean something to the user. Its theta are the normal
// scores of the parameters' own priors. The learning loop asks only for its parts.
type Mechanism interface {
	Forecaster
	Batched
	Reporter
	Fallible
	// QuantitiesOf picks those of the Quantities that bear on a series. Every series has as many.
	QuantitiesOf(series int) []int
	// Hidden names the states, and then what is reported of them.
	Hidden() []string
	// Follow takes some particles through a series. It visits each step in turn.
	Follow(ctx context.Context, slot int, course Course, visit func(step int, hidden, targets [][]float64)) error
}

// Reporter is a forecaster that gives its parameters in the user's own terms. A job sums them up after each episode.
type Reporter interface {
	// Quantities names the parameters, and then what is reported of them.
	Quantities() []string
	// QuantitiesAt returns their values under one particle.
	QuantitiesAt(theta []float32) []float64
}

// Fallible is a forecaster that some parameters or observations defeat. A particle that fails has an infinite loss.
type Fallible interface {
	// Diagnose says why none of some particles gets as far as a step, or is nil.
	Diagnose(ctx context.Context, slot int, thetas [][]float32, end int) error
	// Impossible lists a few observations that it could not give under any parameters.
	Impossible() []Impossibility
}

// Course is a way through a series. Its particles take in the observations before the step Seen, and go on by
// themselves to End. The draws that it gives are in the same order at every step.
type Course struct {
	Thetas            [][]float32
	Series, Seen, End int
	DrawsEach         int
	// IsSmoothed gives each step before Seen the hidden values that follow from all those observations, and no targets.
	IsSmoothed bool
	Key        random.Key
}

// Impossibility is an observation, and the line of the model that cannot give it.
type Impossibility struct{ Series, Target, Step, Line int }

// Programs are the simulators that the operator has registered. They are safe for concurrent use.
type Programs interface {
	// Declaration is the formula in which one names its parameters, states and columns.
	Declaration(name string) (string, error)
	// Step has one take a batch through a step, and fills its Results.
	Step(ctx context.Context, name string, batch *ProgramStep) error
}

// ProgramStep is a request of docs/tasks/programs.md.
type ProgramStep struct {
	T         int       `json:"t"`
	Particles int       `json:"particles"`
	Members   int       `json:"members"`
	Inputs    []float64 `json:"inputs"`
	Seed      uint32    `json:"seed"`
	// Shared says that every particle must meet the same noise.
	Shared bool `json:"shared"`
	// Numbers are each parameter by particle, and then each state and each newest observation by particle and member.
	// Results are the states and the observations after the step.
	Numbers, Results []float64 `json:"-"`
}
