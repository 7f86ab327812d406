// Package environment is the contract of a world that an agent acts in.
package environment

import (
	"context"
	"slices"
)

// Pendulum names the environment that is built in.
const Pendulum = "pendulum"

// Spec describes an environment.
type Spec struct {
	Observations int
	// An action has that many values, from -1 to 1. If it is Discrete, one of them is 1 and the others are 0.
	Actions  int
	Discrete bool
	// Steps is the most that an episode takes.
	Steps int
}

// Outcome is what an action leads to.
type Outcome struct {
	Observation []float32
	Reward      float32
	// Position is how far forward the agent is, or NaN.
	Position float64
	// Terminated is an end in the environment's own terms, and Truncated one that only cuts the episode short.
	Terminated, Truncated bool
}

// Environment is a world to act in. The same seed and actions must give the same episode.
type Environment interface {
	Spec() Spec
	Reset(seed uint32) (Outcome, error)
	Step(action []float32) (Outcome, error)
	Close()
}

// Registry has those that the operator has registered.
type Registry interface {
	// Describe may start one to find out, and says why if it cannot be used.
	Describe(ctx context.Context, name string) (Spec, error)
	// Open starts an environment, which stops when it is closed or the context ends.
	Open(ctx context.Context, name string) (Environment, error)
}

// Choice is the place of a discrete action's 1, or of the highest of some values.
func Choice(action []float32) int { return slices.Index(action, slices.Max(action)) }
