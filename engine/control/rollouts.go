package control

import (
	"cmp"
	"math"

	"github.com/prequel/prequel/engine/internal/nn"
	"github.com/prequel/prequel/engine/internal/simd"
)

// rolloutBuffer holds what the networks learn from. Each of its rows is one step that the policy took.
type rolloutBuffer struct {
	seen, draws  simd.Matrix
	logDensities []float32 // of the draws, when they were made
	// values estimate the discounted reward from each step on, and advantages how far that beat the critic's guess.
	values, advantages []float32
}

func (n *networks) newRolloutBuffer() rolloutBuffer {
	return rolloutBuffer{seen: simd.Matrix{Cols: n.Observations}, draws: simd.Matrix{Cols: n.Actions}}
}

func (b *rolloutBuffer) count() int { return len(b.values) }

// add appends some rows of another buffer.
func (b *rolloutBuffer) add(other *rolloutBuffer, from, to int) {
	b.seen.Data = append(b.seen.Data, other.seen.Data[from*b.seen.Cols:to*b.seen.Cols]...)
	b.draws.Data = append(b.draws.Data, other.draws.Data[from*b.draws.Cols:to*b.draws.Cols]...)
	b.logDensities = append(b.logDensities, other.logDensities[from:to]...)
	b.values = append(b.values, other.values[from:to]...)
	b.advantages = append(b.advantages, other.advantages[from:to]...)
	b.seen.Rows, b.draws.Rows = b.count(), b.count()
}

// pick replaces the rows by some rows of another buffer, and keeps their memory.
func (b *rolloutBuffer) pick(other *rolloutBuffer, rows []int) {
	b.seen.Data, b.draws.Data = b.seen.Data[:0], b.draws.Data[:0]
	b.logDensities, b.values, b.advantages = b.logDensities[:0], b.values[:0], b.advantages[:0]
	for _, row := range rows {
		b.add(other, row, row+1)
	}
}

func (b *rolloutBuffer) standardiseAdvantages() {
	scaling := scalingOf(b.count(), 1, func(row, _ int) float32 { return b.advantages[row] })
	for i, advantage := range b.advantages {
		b.advantages[i] = (advantage - scaling.Centre[0]) / scaling.Scale[0]
	}
}

// rewardUnit returns the unit of rewards. It goes by the size of the first rewards, and keeps the critic's values near
// 1.
func (l actorCritic) rewardUnit(x *Experience) float32 {
	const rewardsInAUnit = 100
	var squares float64
	for _, reward := range x.Rewards[:l.EpisodeSteps] {
		squares += float64(reward) * float64(reward) / float64(l.EpisodeSteps)
	}
	return float32(rewardsInAUnit * cmp.Or(math.Sqrt(squares), 1))
}

const (
	// valuedSteps is about how far ahead a reward still counts.
	valuedSteps = 200
	discount    = 1 - 1.0/valuedSteps
	// traceDecay is lambda: how far an advantage rests on the rewards that followed, and not on the critic.
	traceDecay = 0.95
)

// advantagesOf is generalised advantage estimation (Schulman et al. 2016) along one run. There is one guess more than
// there are rewards, for the observation that it stopped at.
func advantagesOf(rewards, guesses []float32) []float32 {
	advantages := make([]float32, len(rewards))
	var later float32
	for i := len(rewards) - 1; i >= 0; i-- {
		later = rewards[i] + discount*guesses[i+1] - guesses[i] + discount*traceDecay*later
		advantages[i] = later
	}
	return advantages
}

// addRun adds some steps that follow each other to a buffer. The bonus is taken off each reward.
func (t *training) addRun(s *nn.Scratch, to *rolloutBuffer, x *Experience, first, steps int, bonus float32) {
	defer s.Release(s.Mark())
	w := t.policy.Networks
	seen, draws, rewards := s.Matrix(steps+1, t.Observations), s.Matrix(steps, t.Actions), s.Vector(steps)
	for i := range steps {
		from, action, next := x.At(first + i)
		t.policy.standardise(seen.Row(i), from)
		if i == steps-1 {
			t.policy.standardise(seen.Row(steps), next)
		}
		for k, value := range action {
			draws.Row(i)[k] = drawOf(value)
		}
		rewards[i] = (x.Rewards[first+i] - bonus) / t.unit
	}
	guesses := t.critic.Forward(s, w.Critic, seen, nn.Dropout{}, new(nn.PerceptronPass)).Data
	if x.Terminated[first+steps-1] {
		guesses[steps] = 0
	}
	seen = simd.Matrix{Rows: steps, Cols: seen.Cols, Data: seen.Data[:steps*seen.Cols]}
	run := rolloutBuffer{seen: seen, draws: draws, values: s.Vector(steps), advantages: advantagesOf(rewards, guesses)}
	simd.Add(run.values, run.advantages, guesses)
	run.logDensities, _ = t.logDensities(s, w.Actor, seen, draws, new(nn.PerceptronPass))
	to.add(&run, 0, steps)
}

// realRollouts returns the steps of the newest episode, which is all that the present policy played.
func (t *training) realRollouts(x *Experience) rolloutBuffer {
	b, s := t.newRolloutBuffer(), new(nn.Scratch)
	for run, end := len(x.Starts)-1, x.Steps(); end > x.Steps()-t.EpisodeSteps; run-- {
		t.addRun(s, &b, x, x.Starts[run], end-x.Starts[run], float32(t.SurvivalBonus))
		end = x.Starts[run]
	}
	return b
}
