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

// Networks are the weights of a soft actor-critic, with all that its next update needs.
type Networks struct {
	Actor, Critics []float32
	// SlowCritics trail the Critics, and give the values that those are trained towards.
	SlowCritics                 []float32
	ActorMoments, CriticMoments optimize.Moments
	// Temperature is what a unit of the policy's entropy is worth.
	Temperature float32
}

// A policy's entropy is negative, so a high temperature makes an early end look good. Values then sharpen, the entropy
// falls, and the temperature would rise without end.
const highestTemperature = 0.02

// softNetworks lay out soft actor-critic (Haarnoja et al. 2018). The actor gives the mean and the spread of a normal
// for each value of an action, which is then squashed by tanh. Each of two critics values an observation and an action.
type softNetworks struct {
	environment.Spec
	actorLayout, criticLayout nn.Layout
	actor                     nn.Perceptron
	critics                   [2]nn.Perceptron
}

func newSoftNetworks(spec environment.Spec, hidden int) *softNetworks {
	n := &softNetworks{Spec: spec}
	n.actor = nn.NewPerceptron(&n.actorLayout, "actor", spec.Observations, hidden, 2*spec.Actions, 0.01)
	for i := range n.critics {
		n.critics[i] = nn.NewPerceptron(&n.criticLayout, "critic", spec.Observations+spec.Actions, hidden, 1, 0.1)
	}
	return n
}

func (n *softNetworks) start(key random.Key) *Networks {
	stream := key.Stream()
	draw := func(l *nn.Layout) []float32 {
		weights := make([]float32, l.Size())
		stream.Normals(weights)
		simd.Mul(weights, weights, l.PriorSD())
		return weights
	}
	w := &Networks{Actor: draw(&n.actorLayout), Critics: draw(&n.criticLayout), Temperature: highestTemperature}
	w.SlowCritics = slices.Clone(w.Critics)
	return w
}

// The log of a normal's sd runs from lowestLogSD up by logSDRange.
const lowestLogSD, logSDRange = -4, 5

// choices are some actions, one for each row of standardised observations.
type choices struct {
	actions      simd.Matrix
	logDensities []float32

	// These are for actorBackward. An offset is an action's distance from its mean, before it is squashed.
	pass            nn.PerceptronPass
	offsets, shares []float32
}

// choose draws them. With no stream it takes each normal's mean.
func (n *softNetworks) choose(s *nn.Scratch, theta []float32, seen simd.Matrix, stream *random.Stream) *choices {
	cells := seen.Rows * n.Actions
	c := &choices{
		actions: s.Matrix(seen.Rows, n.Actions), logDensities: s.Zeros(1, seen.Rows).Data,
		offsets: s.Vector(cells), shares: s.Vector(cells),
	}
	outputs := n.actor.Forward(s, theta, seen, nn.Dropout{}, &c.pass)
	noise, doubled, bends := s.Zeros(1, cells).Data, s.Vector(cells), s.Vector(cells)
	if stream != nil {
		stream.Normals(noise)
	}
	for i := range seen.Rows {
		copy(doubled[i*n.Actions:], outputs.Row(i)[:n.Actions])
		copy(c.shares[i*n.Actions:], outputs.Row(i)[n.Actions:])
	}
	simd.Sigmoid(c.shares, c.shares)
	simd.Scale(c.offsets, c.shares, logSDRange)
	simd.Exp(c.offsets, c.offsets)
	simd.Scale(c.offsets, c.offsets, float32(math.Exp(lowestLogSD)))
	simd.Mul(c.offsets, c.offsets, noise)
	simd.Add(doubled, doubled, c.offsets)
	simd.Scale(doubled, doubled, 2)
	simd.Sigmoid(c.actions.Data, doubled)
	simd.Softplus(bends, doubled)
	constant := float32(-lowestLogSD - math.Log(2*math.Pi)/2 - math.Log(4))
	for k, z := range noise {
		c.actions.Data[k] = 2*c.actions.Data[k] - 1
		// The slope of tanh at u has the log: log 4 + 2u - 2 softplus(2u).
		c.logDensities[k/n.Actions] += constant - z*z/2 - logSDRange*c.shares[k] - doubled[k] + 2*bends[k]
	}
	return c
}

// actorBackward takes the gradient of each action, and each row's weight in a loss that has its log density times the
// temperature. It adds to grad, and returns the gradient of the standardised observations.
func (n *softNetworks) actorBackward(
	s *nn.Scratch, w *Networks, grad []float32, c *choices, dActions simd.Matrix, weights []float32,
) simd.Matrix {
	dOutputs := s.Matrix(c.actions.Rows, 2*n.Actions)
	for i := range c.actions.Rows {
		dLogDensity := w.Temperature * weights[i]
		for k, action := range c.actions.Row(i) {
			cell := i*n.Actions + k
			dMean := dActions.Data[cell]*(1-action*action) + 2*action*dLogDensity
			dLogSD := dMean*c.offsets[cell] - dLogDensity
			dOutputs.Row(i)[k] = dMean
			dOutputs.Row(i)[n.Actions+k] = dLogSD * logSDRange * c.shares[cell] * (1 - c.shares[cell])
		}
	}
	return n.actor.Backward(s, w.Actor, grad, &c.pass, dOutputs)
}

// values has each critic's, for each row.
func (n *softNetworks) values(
	s *nn.Scratch, theta []float32, seen, actions simd.Matrix,
) (values [2][]float32, passes *[2]nn.PerceptronPass) {
	inputs := s.Matrix(seen.Rows, seen.Cols+actions.Cols)
	for i := range seen.Rows {
		copy(inputs.Row(i), seen.Row(i))
		copy(inputs.Row(i)[seen.Cols:], actions.Row(i))
	}
	passes = new([2]nn.PerceptronPass)
	for i := range n.critics {
		values[i] = n.critics[i].Forward(s, theta, inputs, nn.Dropout{}, &passes[i]).Data
	}
	return values, passes
}

// lessons are what the networks learn from. Each has an action, the discounted reward of some steps from there on, and
// the observation after those, with its own discount. Observations are standardised.
type lessons struct {
	seen, actions, later simd.Matrix
	rewards, discounts   []float32
}

// criticGradient overwrites grad with that of the critics' mean squared errors, halved.
func (n *softNetworks) criticGradient(s *nn.Scratch, w *Networks, l lessons, stream *random.Stream, grad []float32) {
	next := n.choose(s, w.Actor, l.later, stream)
	later, _ := n.values(s, w.SlowCritics, l.later, next.actions)
	values, passes := n.values(s, w.Critics, l.seen, l.actions)
	clear(grad)
	for c := range n.critics {
		errors := s.Matrix(l.seen.Rows, 1)
		for i, value := range values[c] {
			worth := min(later[0][i], later[1][i]) - w.Temperature*next.logDensities[i]
			errors.Data[i] = (value - l.rewards[i] - l.discounts[i]*worth) / float32(l.seen.Rows)
		}
		n.critics[c].Backward(s, w.Critics, grad, &passes[c], errors)
	}
}

// worth is the lower critic's value of the actor's choices at some observations, with what their entropy adds.
// It adds to grad the gradient of minus its weighted sum, and returns that of the observations too.
func (n *softNetworks) worth(
	s *nn.Scratch, w *Networks, seen simd.Matrix, weights []float32, stream *random.Stream, grad []float32,
) (worths []float32, dSeen simd.Matrix) {
	c := n.choose(s, w.Actor, seen, stream)
	values, passes := n.values(s, w.Critics, seen, c.actions)
	dValues := [2]simd.Matrix{s.Zeros(seen.Rows, 1), s.Zeros(seen.Rows, 1)}
	worths = s.Vector(seen.Rows)
	for i, weight := range weights {
		var lower int
		if values[1][i] < values[0][i] {
			lower = 1
		}
		worths[i] = values[lower][i] - w.Temperature*c.logDensities[i]
		dValues[lower].Data[i] = -weight
	}
	dInputs := n.critics[0].Backward(s, w.Critics, nil, &passes[0], dValues[0])
	simd.Add(dInputs.Data, dInputs.Data, n.critics[1].Backward(s, w.Critics, nil, &passes[1], dValues[1]).Data)
	dActions := s.Matrix(seen.Rows, n.Actions)
	for i := range seen.Rows {
		copy(dActions.Row(i), dInputs.Row(i)[seen.Cols:])
	}
	dSeen = n.actorBackward(s, w, grad, c, dActions, weights)
	for i := range seen.Rows {
		simd.Add(dSeen.Row(i), dSeen.Row(i), dInputs.Row(i))
	}
	return worths, dSeen
}
