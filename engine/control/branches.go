package control

import (
	"context"

	"github.com/prequel/prequel/engine/internal/nn"
	"github.com/prequel/prequel/engine/parallel"
	"github.com/prequel/prequel/engine/random"
)

// imaginedRollouts returns the steps of branches that the policy takes off real states, evenly over the worlds.
func (t *training) imaginedRollouts(ctx context.Context, m *imagination, key random.Key) (rolloutBuffer, error) {
	byWorld := make([]rolloutBuffer, len(m.particles))
	err := t.pool.InTurns(ctx, len(m.particles), func(turn *parallel.Turn, world int) error {
		stream, b := key.At(world).Stream(), t.newRolloutBuffer()
		for b.count()*len(m.particles) < stepsInARound {
			if err := turn.Pass(ctx); err != nil {
				return err
			}
			s := &m.scratch[turn.Slot]
			for _, branch := range t.branches(s, m, m.particles[world], &stream) {
				t.addRun(s, &b, &branch, 0, branch.Steps(), 0)
			}
		}
		byWorld[world] = b
		return nil
	})
	all := t.newRolloutBuffer()
	for _, b := range byWorld {
		all.add(&b, 0, b.count())
	}
	return all, err
}

const branchesAtOnce = 12

// branches runs a few branches at once in one world. Some begin where real runs did, and the rest anywhere.
func (t *training) branches(s *nn.Scratch, m *imagination, theta []float32, stream *random.Stream) []Experience {
	const count, startEvery = branchesAtOnce, 4
	s.Release(0)
	observations, next := s.Matrix(count, t.Observations), s.Vector(m.targets)
	branches, going := make([]Experience, count), make([]int, count)
	for branch := range going {
		going[branch] = branch
		copy(observations.Row(branch), m.start(stream, branch%startEvery != 0))
	}
	mark := s.Mark()
	for step := 0; step < t.Branch && len(going) > 0; step++ {
		s.Release(mark)
		seen, inputs := s.Matrix(len(going), t.Observations), s.Matrix(len(going), t.Observations+t.Actions)
		for i, branch := range going {
			t.policy.standardise(seen.Row(i), observations.Row(branch))
		}
		actions := t.choose(s, t.policy.Networks.Actor, seen, stream)
		for i, branch := range going {
			m.encode(inputs.Row(i), observations.Row(branch), actions.Row(i))
		}
		outputs, scales := m.predict(s, theta, inputs)
		noise := s.Matrix(len(going), m.targets)
		stream.Normals(noise.Data)
		still := going[:0]
		for i, branch := range going {
			from := observations.Row(branch)
			reward, ended := m.outcome(next, from, outputs.Row(i), scales.Row(i), noise.Row(i), endBar(stream),
				valuedSteps)
			reward = min(reward, t.bestReward)
			branches[branch].add(from, actions.Row(i), next[:len(from)], reward, ended)
			copy(from, next)
			if !ended {
				still = append(still, branch)
			}
		}
		going = still
	}
	return branches
}
