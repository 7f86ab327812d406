package control

import (
	"context"
	"math"
	"slices"

	"github.com/prequel/prequel/engine/internal/nn"
	"github.com/prequel/prequel/engine/internal/simd"
	"github.com/prequel/prequel/engine/parallel"
	"github.com/prequel/prequel/engine/random"
)

// imagination simulates the worlds of some particles.
type imagination struct {
	*dynamics
	particles [][]float32
	real      *Experience
	pool      *parallel.Pool
	scratch   []nn.Scratch // by slot
	bonus     float32      // taken off each learned reward

	// Under learned rules a path is lost outside these bounds, and gets lostReward for each step that it has left.
	low, high  []float32
	lostReward float32
}

// bound keeps paths near what has been seen, where the model can be believed. It leaves room to
// explore, except on a side that some number of runs have ended beyond.
func (m *imagination) bound(fewestEnds int) {
	const room = 0.5
	x := m.real
	for k := range m.Observations {
		low, high := x.From[k], x.From[k]
		for i := k; i < len(x.From); i += m.Observations {
			low = min(low, x.From[i])
			high = max(high, x.From[i])
		}
		var below, above int
		for i, ended := range x.Terminated {
			if v := x.To[i*m.Observations+k]; ended && v < low {
				below++
			} else if ended && v > high {
				above++
			}
		}
		margin := room * max(high-low, m.Targets.Scale[k])
		if below < fewestEnds {
			low -= margin
		}
		if above < fewestEnds {
			high += margin
		}
		m.low = append(m.low, low)
		m.high = append(m.high, high)
	}
	m.lostReward = min(0, scalingOf(x.Steps(), 1, func(i, _ int) float32 { return x.Rewards[i] }).Centre[0]-m.bonus)
}

func (m *imagination) isLost(observation []float32) bool {
	for k, v := range observation {
		if !(v >= m.low[k] && v <= m.high[k]) {
			return true
		}
	}
	return false
}

// start is the first observation of some real episode or, if anywhere, any real observation.
func (m *imagination) start(stream *random.Stream, anywhere bool) []float32 {
	i := m.real.Starts[int(stream.Float64()*float64(len(m.real.Starts)))]
	if anywhere {
		i = int(stream.Float64() * float64(m.real.Steps()))
	}
	from, _, _ := m.real.At(i)
	return from
}

// predict returns the model's outputs and the sds of its noise, for some encoded inputs.
func (m *imagination) predict(s *nn.Scratch, theta []float32, inputs simd.Matrix) (outputs, scales simd.Matrix) {
	outputs, scales = m.forward(s, theta, inputs, new(nn.PerceptronPass))
	simd.Softplus(scales.Data, scales.Data)
	return outputs, scales
}

// endBar draws what the model's log odds of an end must pass.
func endBar(stream *random.Stream) float32 {
	return float32(-math.Log(1/stream.Float64()-1)) - endOffset
}

// outcome takes one row of a prediction with its noise, and writes the observation that follows at the start of next.
func (m *imagination) outcome(
	next, from, output, scale, noise []float32, bar float32, stepsLeft int,
) (reward float32, ended bool) {
	for k := range next {
		next[k] = m.Targets.Centre[k] + m.Targets.Scale[k]*(output[k]+scale[k]*noise[k])
	}
	to := next[:len(from)]
	simd.Add(to, to, from)
	if m.rules != nil {
		return m.rules(to)
	}
	ended = output[2*m.targets] > bar
	if !ended && m.isLost(to) {
		return m.lostReward * float32(stepsLeft), true
	}
	return next[len(from)] - m.bonus, ended
}

// run returns the total reward of each actor from each start, in one particle's world, in that
// order. All the actors meet the same noise. Unless x is nil, the transitions are added to it.
func (m *imagination) run(
	ctx context.Context, turn *parallel.Turn, theta []float32, actors []actor, starts [][]float32, steps int,
	stream *random.Stream, x *Experience,
) ([]float64, error) {
	const workInATurn = 1e9
	own := new(nn.Scratch) // A slot's memory does not last beyond a turn.
	paths := len(actors) * len(starts)
	totals, going := make([]float64, paths), make([]int, paths)
	observations := own.Matrix(paths, m.Observations)
	actions := own.Zeros(paths, m.Actions)
	next := own.Vector(m.targets)
	noise := own.Matrix(len(starts), m.targets)
	bars := make([]float32, len(starts))
	for path := range going {
		going[path] = path
		copy(observations.Row(path), starts[path%len(starts)])
	}
	for step, work := 0, 0; step < steps && len(going) > 0; step++ {
		work += len(going) * len(theta)
		if work > workInATurn {
			if err := turn.Pass(ctx); err != nil {
				return nil, err
			}
			work = 0
		}
		s := &m.scratch[turn.Slot]
		s.Release(0)
		inputs := s.Matrix(len(going), m.Observations+m.Actions)
		for i, path := range going {
			actors[path/len(starts)](observations.Row(path), actions.Row(path))
			m.encode(inputs.Row(i), observations.Row(path), actions.Row(path))
		}
		outputs, scales := m.predict(s, theta, inputs)
		stream.Normals(noise.Data)
		for i := 0; i < len(bars) && m.rules == nil; i++ {
			bars[i] = endBar(stream)
		}
		still := going[:0]
		for i, path := range going {
			from, start := observations.Row(path), path%len(starts)
			reward, ended := m.outcome(next, from, outputs.Row(i), scales.Row(i), noise.Row(start), bars[start],
				steps-step)
			to := next[:len(from)]
			totals[path] += float64(reward)
			if x != nil {
				x.add(from, actions.Row(path), to, reward, ended)
			}
			copy(from, to)
			if !ended {
				still = append(still, path)
			}
		}
		going = still
	}
	return totals, nil
}

// values returns the actors' mean total rewards over all the worlds, from some starts in each. With branch, every other
// start is from the middle of real experience.
func (m *imagination) values(
	ctx context.Context, actors []actor, starts, steps int, branch bool, key random.Key,
) ([]float64, error) {
	totals := make([][]float64, len(m.particles))
	err := m.pool.InTurns(ctx, len(m.particles), func(turn *parallel.Turn, world int) (err error) {
		stream := key.At(world).Stream()
		from := make([][]float32, starts)
		for i := range from {
			from[i] = m.start(&stream, branch && i%2 == 1)
		}
		totals[world], err = m.run(ctx, turn, m.particles[world], actors, from, steps, &stream, nil)
		return err
	})
	values := make([]float64, len(actors))
	for i, total := range slices.Concat(totals...) {
		values[i/starts%len(actors)] += total / float64(starts*len(totals))
	}
	return values, err
}

// wander gathers at least that many transitions, by random actions from the start, evenly over the worlds.
func (m *imagination) wander(ctx context.Context, transitions int, key random.Key) (x *Experience, err error) {
	const pathsAtOnce, longest = 16, 100
	x = new(Experience)
	return x, m.pool.InTurns(ctx, 1, func(turn *parallel.Turn, _ int) error {
		stream := key.Stream()
		starts := make([][]float32, pathsAtOnce)
		for world, theta := range m.particles {
			for x.Steps()*len(m.particles) < transitions*(world+1) {
				for i := range starts {
					starts[i] = m.start(&stream, false)
				}
				_, err := m.run(ctx, turn, theta, []actor{randomly(m.Spec, stream.Key())}, starts, longest, &stream, x)
				if err != nil {
					return err
				}
			}
		}
		return nil
	})
}
