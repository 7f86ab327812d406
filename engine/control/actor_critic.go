package control

import (
	"context"
	"math"
	"slices"

	"github.com/prequel/prequel/engine/environment"
	"github.com/prequel/prequel/engine/internal/nn"
	"github.com/prequel/prequel/engine/internal/simd"
	"github.com/prequel/prequel/engine/optimize"
	"github.com/prequel/prequel/engine/parallel"
	"github.com/prequel/prequel/engine/random"
)

// actorCritic trains a network policy by proximal policy optimisation. With a model it learns from simulated branches
// off real states, in many rounds after each episode. Without one it has one round, on the real episode.
type actorCritic struct {
	Settings
	*networks
	pool *parallel.Pool
}

const (
	// stepsInARound are simulated, and then learned from in a few passes of large batches.
	stepsInARound, imaginedPasses, imaginedBatch = 12_000, 3, 512
	// A real episode is short, so it gets more passes and smaller batches.
	realPasses, realBatch = 10, 64
)

func (actorCritic) first(environment.Spec) Policy { return Policy{} }

// standardise writes an observation as the policy's networks take it.
func (p Policy) standardise(to, observation []float32) {
	for k, v := range observation {
		to[k] = (v - p.Centre[k]) / p.Scale[k]
	}
}

// drawing acts by the policy's draws or, with no stream, by its means. An untrained policy does nothing.
func (l actorCritic) drawing(p Policy, stream *random.Stream) actor {
	s := new(nn.Scratch)
	return func(observation, action []float32) {
		if p.Networks == nil {
			return
		}
		s.Release(0)
		seen := s.Matrix(1, len(observation))
		p.standardise(seen.Data, observation)
		copy(action, l.choose(s, p.Networks.Actor, seen, stream).Data)
	}
}

func (l actorCritic) actor(p Policy) actor { return l.drawing(p, nil) }

func (l actorCritic) explore(a *Agent, _ environment.Spec, key random.Key) actor {
	return l.drawing(a.Policy, new(key.Stream()))
}

func (l actorCritic) tryAlone(a *Agent, spec environment.Spec, key random.Key) actor {
	return l.explore(a, spec, key.At(0).At(a.Experience.Steps()))
}

// learnAlone makes no update from the random episodes, since the policy did not play them.
func (l actorCritic) learnAlone(ctx context.Context, a *Agent, key random.Key) error {
	played := a.Policy.Networks != nil
	key = key.At(1).At(a.Experience.Steps())
	t := l.begin(&a.Experience, a.Policy, key.At(0))
	a.Policy = t.policy
	if !played {
		return nil
	}
	return t.learn(ctx, t.realRollouts(&a.Experience), realPasses, realBatch, key.At(1))
}

func (l actorCritic) plan(ctx context.Context, m *imagination, p Policy, key random.Key) (Policy, error) {
	t := l.begin(m.real, p, key.At(0))
	for round := range l.Rounds {
		imagined, err := t.imaginedRollouts(ctx, m, key.At(1).At(round))
		if err == nil {
			err = t.learn(ctx, imagined, imaginedPasses, imaginedBatch, key.At(2).At(round))
		}
		if err != nil {
			return p, err
		}
	}
	return t.policy, nil
}

// rescaleInputs has a network give the same from observations that are standardised another way.
func rescaleInputs(network nn.Perceptron, theta []float32, from, to Scaling) {
	weights, bias := network[0].In(theta), network[0].Bias.In(theta).Data
	for k, centre := range to.Centre {
		simd.AddScaled(bias, bias, weights.Row(k), (centre-from.Centre[k])/from.Scale[k])
		simd.Scale(weights.Row(k), weights.Row(k), to.Scale[k]/from.Scale[k])
	}
}

// training is the learning that follows one episode. It changes its policy's networks in place.
type training struct {
	actorCritic
	unit float32 // of reward
	// bestReward bounds the rewards of the worlds, which may be absurd far from the real states.
	bestReward float32
	policy     Policy
}

// begin starts the networks, or has them take observations as all the real experience standardises them.
func (l actorCritic) begin(real *Experience, p Policy, key random.Key) *training {
	scaling := real.observationScaling()
	if p.Networks == nil {
		p.Networks = l.start(key)
	} else {
		rescaleInputs(l.means, p.Networks.Actor, p.Scaling, scaling)
		rescaleInputs(l.critic, p.Networks.Critic, p.Scaling, scaling)
	}
	p.Scaling = scaling
	lowest, highest := slices.Min(real.Rewards), slices.Max(real.Rewards)
	best := highest + (highest-lowest)/2 - float32(l.SurvivalBonus)
	return &training{actorCritic: l, unit: l.rewardUnit(real), bestReward: best, policy: p}
}

// learn goes over a rollout buffer a few times. The actor and the critic learn side by side.
func (t *training) learn(ctx context.Context, all rolloutBuffer, passes, batchSize int, key random.Key) error {
	all.standardiseAdvantages()
	w := t.policy.Networks
	err := t.pool.InTurns(ctx, 2, func(turn *parallel.Turn, network int) error {
		theta, moments, loss, rate := w.Actor, &w.ActorMoments, t.actorLoss, t.Rate
		if network == 1 {
			theta, moments, loss, rate = w.Critic, &w.CriticMoments, t.criticLoss, 3*t.Rate
		}
		adam := optimize.Adam{Steps: math.MaxInt, Rate: rate}
		s, stream, batch := new(nn.Scratch), key.At(network).Stream(), t.newRolloutBuffer()
		grad, rows := make([]float32, len(theta)), make([]int, batchSize)
		for range max(1, passes*all.count()/batchSize) {
			if err := turn.Pass(ctx); err != nil {
				return err
			}
			for i := range rows {
				rows[i] = int(stream.Float64() * float64(all.count()))
			}
			batch.pick(&all, rows)
			s.Release(0)
			loss(s, theta, batch, grad)
			optimize.Clip(grad)
			adam.Step(theta, grad, moments)
		}
		return nil
	})
	logSpreads := t.logSpreads(w.Actor)
	simd.Clamp(logSpreads, logSpreads, float32(math.Log(max(t.Exploration, narrowestSpread))), 0)
	return err
}
