package control

import (
	"context"

	"github.com/prequel/prequel/engine/environment"
	"github.com/prequel/prequel/engine/random"
)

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
	x.From = append(x.From, from...)
	x.Actions = append(x.Actions, action...)
	x.To = append(x.To, to...)
	x.Rewards = append(x.Rewards, reward)
	x.Terminated = append(x.Terminated, terminated)
}

// actor writes an action. What is there already is the one before it.
type actor func(observation, action []float32)

// play adds one run of at most that many steps to some experience.
func play(
	ctx context.Context, env environment.Environment, act actor, key random.Key, steps int, x *Experience,
) (total, distance float64, err error) {
	start, err := env.Reset(uint32(key) >> 1)
	now, action := start, make([]float32, env.Spec().Actions)
	x.Starts = append(x.Starts, x.Steps())
	for step := 0; step < steps && !now.Terminated && !now.Truncated && err == nil; step++ {
		from := now.Observation
		act(from, action)
		now, err = env.Step(action)
		if err == nil {
			x.add(from, action, now.Observation, now.Reward, now.Terminated)
			total, err = total+float64(now.Reward), ctx.Err()
		}
	}
	return total, now.Position - start.Position, err
}

func choose(action []float32, choice int) {
	clear(action)
	action[max(choice, 0)] = 1
}

// randomly acts at random. It holds a continuous action for a few steps, to get further from the start.
func randomly(s environment.Spec, key random.Key) actor {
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
func exploring(s environment.Spec, act actor, amount float64, key random.Key) actor {
	stream := key.Stream()
	wild := randomly(s, key.At(0))
	noise := make([]float32, s.Actions)
	return func(observation, action []float32) {
		act(observation, action)
		if !s.Discrete {
			stream.Normals(noise)
			for i, z := range noise {
				action[i] = min(max(action[i]+float32(amount)*z, -1), 1)
			}
		} else if stream.Float64() < amount {
			wild(observation, action)
		}
	}
}
