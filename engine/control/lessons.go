package control

import (
	"cmp"
	"math"

	"github.com/prequel/prequel/engine/internal/nn"
	"github.com/prequel/prequel/engine/internal/simd"
)

// lessons are what the networks learn from. Each is one step that the policy took.
type lessons struct {
	seen, draws  simd.Matrix
	logDensities []float32 // of the draws, when they were made
	// values estimate the discounted reward from each step on, and advantages how far that beat the critic's guess.
	values, advantages []float32
}

func (n *networks) noLessons() lessons {
	return lessons{seen: simd.Matrix{Cols: n.Observations}, draws: simd.Matrix{Cols: n.Actions}}
}

func (l *lessons) count() int { return len(l.values) }

// add appends some of the other lessons.
func (l *lessons) add(other *lessons, from, to int) {
	l.seen.Data = append(l.seen.Data, other.seen.Data[from*l.seen.Cols:to*l.seen.Cols]...)
	l.draws.Data = append(l.draws.Data, other.draws.Data[from*l.draws.Cols:to*l.draws.Cols]...)
	l.logDensities = append(l.logDensities, other.logDensities[from:to]...)
	l.values = append(l.values, other.values[from:to]...)
	l.advantages = append(l.advantages, other.advantages[from:to]...)
	l.seen.Rows, l.draws.Rows = l.count(), l.count()
}

// pick replaces the lessons by some of the others, and keeps their memory.
func (l *lessons) pick(other *lessons, rows []int) {
	l.seen.Data, l.draws.Data = l.seen.Data[:0], l.draws.Data[:0]
	l.logDensities, l.values, l.advantages = l.logDensities[:0], l.values[:0], l.advantages[:0]
	for _, row := range rows {
		l.add(other, row, row+1)
	}
}

func (l *lessons) standardiseAdvantages() {
	scaling := scalingOf(l.count(), 1, func(row, _ int) float32 { return l.advantages[row] })
	for i, advantage := range l.advantages {
		l.advantages[i] = (advantage - scaling.Centre[0]) / scaling.Scale[0]
	}
}

// rewardUnit goes by the size of the first rewards, and keeps the critic's values near 1.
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

// addRun adds the lessons of some steps that follow each other. The bonus is taken off each reward.
func (t *training) addRun(s *nn.Scratch, to *lessons, x *Experience, first, steps int, bonus float32) {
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
	run := lessons{seen: seen, draws: draws, values: s.Vector(steps), advantages: advantagesOf(rewards, guesses)}
	simd.Add(run.values, run.advantages, guesses)
	run.logDensities, _ = t.logDensities(s, w.Actor, seen, draws, new(nn.PerceptronPass))
	to.add(&run, 0, steps)
}

// realLessons are those of the newest episode, which is all that the present policy played.
func (t *training) realLessons(x *Experience) lessons {
	l, s := t.noLessons(), new(nn.Scratch)
	for run, end := len(x.Starts)-1, x.Steps(); end > x.Steps()-t.EpisodeSteps; run-- {
		t.addRun(s, &l, x, x.Starts[run], end-x.Starts[run], float32(t.SurvivalBonus))
		end = x.Starts[run]
	}
	return l
}
