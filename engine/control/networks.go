package control

import (
	"math"
	"slices"

	"github.com/prequel/prequel/engine/environment"
	"github.com/prequel/prequel/engine/internal/nn"
	"github.com/prequel/prequel/engine/internal/simd"
	"github.com/prequel/prequel/engine/optimize"
	"github.com/prequel/prequel/engine/random"
)

// Networks are the weights of an actor and its critic, with all that their next update needs.
type Networks struct {
	// Actor ends with the log of each action's spread.
	Actor, Critic               []float32
	ActorMoments, CriticMoments optimize.Moments
}

// networks lay out an actor, which gives the mean of a normal for each value of an action, and a critic, which values
// an observation. An action is the tanh of a draw from those normals. Both take standardised observations.
type networks struct {
	environment.Spec
	actorLayout, criticLayout nn.Layout
	means, critic             nn.Perceptron
}

func newNetworks(spec environment.Spec, hidden int) *networks {
	n := &networks{Spec: spec}
	n.means = nn.NewPerceptron(&n.actorLayout, "actor", spec.Observations, hidden, spec.Actions, 0.01)
	n.critic = nn.NewPerceptron(&n.criticLayout, "critic", spec.Observations, hidden, 1, 0.1)
	return n
}

// An action's spread begins wide, and is learned.
const firstSpread, narrowestSpread = 0.6, 0.01

func (n *networks) start(key random.Key) *Networks {
	stream := key.Stream()
	draw := func(l *nn.Layout) []float32 {
		weights := make([]float32, l.Size())
		stream.Normals(weights)
		simd.Mul(weights, weights, l.PriorSD())
		return weights
	}
	logSpreads := slices.Repeat([]float32{float32(math.Log(firstSpread))}, n.Actions)
	return &Networks{Actor: append(draw(&n.actorLayout), logSpreads...), Critic: draw(&n.criticLayout)}
}

func (n *networks) logSpreads(actor []float32) []float32 { return actor[n.actorLayout.Size():] }

// choose returns an action for each row. With no stream it takes each normal's mean.
func (n *networks) choose(s *nn.Scratch, actor []float32, seen simd.Matrix, stream *random.Stream) simd.Matrix {
	actions := n.means.Forward(s, actor, seen, nn.Dropout{}, new(nn.PerceptronPass))
	if stream != nil {
		noise, spreads := s.Vector(len(actions.Data)), s.Vector(n.Actions)
		stream.Normals(noise)
		simd.Exp(spreads, n.logSpreads(actor))
		for i, z := range noise {
			actions.Data[i] += z * spreads[i%n.Actions]
		}
	}
	for i, draw := range actions.Data {
		actions.Data[i] = float32(math.Tanh(float64(draw)))
	}
	return actions
}

// drawOf undoes the tanh.
func drawOf(action float32) float32 {
	const furthest = 1 - 1e-7
	return float32(math.Atanh(min(max(float64(action), -furthest), furthest)))
}

// logDensities returns the log density of each row's draws, up to a constant. It also returns the draws in sds from
// their means.
func (n *networks) logDensities(
	s *nn.Scratch, actor []float32, seen, draws simd.Matrix, pass *nn.PerceptronPass,
) (logs []float32, deviations simd.Matrix) {
	deviations = n.means.Forward(s, actor, seen, nn.Dropout{}, pass)
	simd.Sub(deviations.Data, draws.Data, deviations.Data)
	logs = s.Zeros(1, seen.Rows).Data
	for k, logSpread := range n.logSpreads(actor) {
		inverse := float32(math.Exp(-float64(logSpread)))
		for i := range logs {
			z := deviations.Row(i)[k] * inverse
			deviations.Row(i)[k] = z
			logs[i] -= z*z/2 + logSpread
		}
	}
	return logs, deviations
}

// trust is how far an action's density may move from the density at which it was drawn, as a share of it.
const trust = 0.2

// widestMean is where a charge on a mean begins. Far beyond it the tanh is flat, and no draw tells how to come back.
const widestMean = 2

// actorLoss is the clipped loss of proximal policy optimisation (Schulman et al. 2017), with that charge. It
// overwrites grad.
func (n *networks) actorLoss(s *nn.Scratch, actor []float32, b rolloutBuffer, grad []float32) (loss float64) {
	var pass nn.PerceptronPass
	logs, deviations := n.logDensities(s, actor, b.seen, b.draws, &pass)
	ratios, inverses := s.Vector(len(logs)), s.Vector(n.Actions)
	simd.Sub(ratios, logs, b.logDensities)
	simd.Clamp(ratios, ratios, -10, 10)
	simd.Exp(ratios, ratios)
	simd.Scale(inverses, n.logSpreads(actor), -1)
	simd.Exp(inverses, inverses)

	clear(grad)
	dMeans, dLogSpreads := s.Zeros(len(logs), n.Actions), n.logSpreads(grad)
	for i, ratio := range ratios {
		share := b.advantages[i] / float32(len(logs))
		gain, clipped := share*ratio, share*min(max(ratio, 1-trust), 1+trust)
		loss -= float64(min(gain, clipped))
		if clipped < gain {
			continue
		}
		for k, z := range deviations.Row(i) {
			dMeans.Row(i)[k] = -gain * z * inverses[k]
			dLogSpreads[k] -= gain * (z*z - 1)
		}
	}
	for cell, z := range deviations.Data {
		mean := b.draws.Data[cell] - z/inverses[cell%n.Actions]
		excess := mean - min(max(mean, -widestMean), widestMean)
		loss += float64(excess*excess) / float64(2*len(logs))
		dMeans.Data[cell] += excess / float32(len(logs))
	}
	n.means.Backward(s, actor, grad, &pass, dMeans)
	return loss
}

// criticLoss is half the mean squared error. It overwrites grad.
func (n *networks) criticLoss(s *nn.Scratch, critic []float32, b rolloutBuffer, grad []float32) (loss float64) {
	var pass nn.PerceptronPass
	errors := n.critic.Forward(s, critic, b.seen, nn.Dropout{}, &pass)
	simd.Sub(errors.Data, errors.Data, b.values)
	for _, miss := range errors.Data {
		loss += float64(miss*miss) / float64(2*errors.Rows)
	}
	simd.Scale(errors.Data, errors.Data, 1/float32(errors.Rows))
	clear(grad)
	n.critic.Backward(s, critic, grad, &pass, errors)
	return loss
}
