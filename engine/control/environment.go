package control

import (
	"context"
	"slices"

	"github.com/prequel/prequel/engine/random"
)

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

// Environments are those that the operator has registered.
type Environments interface {
	// Describe may start one to find out, and says why if it cannot be used.
	Describe(ctx context.Context, name string) (Spec, error)
	// Open starts one, which stops when it is closed or the context ends.
	Open(ctx context.Context, name string) (Environment, error)
}

// Experience holds transitions, each one's values together.
type Experience struct {
	From, Actions, To []float32
	Rewards           []float32
	Terminated        []bool
	// Starts has each episode's first transition.
	Starts []int
}

// Steps is the number of transitions.
func (x *Experience) Steps() int { return len(x.Rewards) }

// At returns one transition's vectors.
func (x *Experience) At(i int) (from, action, to []float32) {
	d, k := len(x.From)/x.Steps(), len(x.Actions)/x.Steps()
	return x.From[i*d:][:d], x.Actions[i*k:][:k], x.To[i*d:][:d]
}

func (x *Experience) add(from, action, to []float32, reward float32, terminated bool) {
	x.From, x.Actions, x.To = append(x.From, from...), append(x.Actions, action...), append(x.To, to...)
	x.Rewards, x.Terminated = append(x.Rewards, reward), append(x.Terminated, terminated)
}

// actor writes an action. What is there already is the one before it.
type actor func(observation, action []float32)

// play adds one episode to some experience.
func play(ctx context.Context, env Environment, act actor, key random.Key, x *Experience) (total, distance float64, err error) {
	start, err := env.Reset(uint32(key) >> 1)
	now, action := start, make([]float32, env.Spec().Actions)
	x.Starts = append(x.Starts, x.Steps())
	for step := 0; step < env.Spec().Steps && !now.Terminated && !now.Truncated && err == nil; step++ {
		from := now.Observation
		act(from, action)
		if now, err = env.Step(action); err == nil {
			x.add(from, action, now.Observation, now.Reward, now.Terminated)
			total, err = total+float64(now.Reward), ctx.Err()
		}
	}
	return total, now.Position - start.Position, err
}

// Choice is the place of a discrete action's 1, or of the highest of some values.
func Choice(action []float32) int { return slices.Index(action, slices.Max(action)) }

func choose(action []float32, choice int) {
	clear(action)
	action[max(choice, 0)] = 1
}

// randomly acts at random. It holds a continuous action for a few steps, to get further from the start.
func (s Spec) randomly(key random.Key) actor {
	stream := key.Stream()
	return func(_, action []float32) {
		if s.Discrete {
			choose(action, int(stream.Float64()*float64(s.Actions)))
		} else if action[0] == 0 || stream.Float64() < 0.3 {
			stream.Uniforms(action)
		}
	}
}

// exploring makes that share of discrete actions random, or adds noise of that sd to continuous ones.
func (s Spec) exploring(act actor, amount float64, key random.Key) actor {
	stream, wild, noise := key.Stream(), s.randomly(key.At(0)), make([]float32, s.Actions)
	return func(observation, action []float32) {
		if act(observation, action); !s.Discrete {
			stream.Normals(noise)
			for i, z := range noise {
				action[i] = min(max(action[i]+float32(amount)*z, -1), 1)
			}
		} else if stream.Float64() < amount {
			wild(observation, action)
		}
	}
}
