package control

import (
	"math"
	"slices"

	"github.com/prequel/prequel/engine/environment"
	"github.com/prequel/prequel/engine/internal/nn"
	"github.com/prequel/prequel/engine/internal/simd"
	"github.com/prequel/prequel/engine/random"
	"github.com/prequel/prequel/engine/score"
)

// Scaling standardises some values.
type Scaling struct{ Centre, Scale []float32 }

func noScaling(width int) Scaling {
	return Scaling{make([]float32, width), slices.Repeat([]float32{1}, width)}
}

// scalingOf returns the scaling that standardises some columns. A column that does not vary gets the scale 1.
func scalingOf(rows, width int, value func(row, column int) float32) (s Scaling) {
	for column := range width {
		var sum, squares float64
		for row := range rows {
			sum += float64(value(row, column))
		}
		mean := sum / float64(rows)
		for row := range rows {
			gap := float64(value(row, column)) - mean
			squares += gap * gap
		}
		sd := math.Sqrt(squares / float64(rows))
		if sd < 1e-6 {
			sd = 1
		}
		s.Centre = append(s.Centre, float32(mean))
		s.Scale = append(s.Scale, float32(sd))
	}
	return s
}

func (x *Experience) observationScaling() Scaling {
	width := len(x.From) / x.Steps()
	return scalingOf(x.Steps(), width, func(row, column int) float32 { return x.From[row*width+column] })
}

// target is the change in one value of the observation or, after those, the reward.
func (x *Experience) target(i, column int) float32 {
	if from, _, to := x.At(i); column < len(from) {
		return to[column] - from[column]
	}
	return x.Rewards[i]
}

// World is what is fixed about an environment once its random episodes have been played.
type World struct {
	environment.Spec
	Inputs, Targets Scaling
}

// rules give the reward and the end that go with a new observation.
type rules func(observation []float32) (reward float32, terminated bool)

// dynamics is the generative model of a transition: a linear map and a perceptron beside it give
// a location and the scale of independent noise for each target, and then the log odds of an end.
type dynamics struct {
	World
	rules   rules // nil if they are to be learned
	targets int
	layout  nn.Layout
	linear  nn.Weights
	network nn.Perceptron
}

// noiseOffset starts the noise at about an eighth of a target's sd.
const noiseOffset = -2

func newDynamics(w World, rules rules, hidden int) *dynamics {
	d := &dynamics{World: w, rules: rules, targets: w.Observations}
	outputs := 2 * d.targets
	if rules == nil {
		d.targets, outputs = d.targets+1, outputs+3
	}
	inputs := w.Observations + w.Actions
	d.linear = d.layout.Add("linear", 0.7, nn.Axes{nn.Count(inputs)}, nn.Axes{nn.Count(outputs)})
	d.layout.VaryPrior(func(_, output int) float64 {
		if output >= d.targets && output < 2*d.targets {
			return 0.05
		}
		return 1
	})
	d.network = nn.Perceptron{
		nn.NewDense(&d.layout, "hidden1", nn.Count(inputs), nn.Count(hidden), nn.FanInSD(inputs), nn.BiasSD),
		nn.NewDense(&d.layout, "hidden2", nn.Count(hidden), nn.Count(hidden), nn.FanInSD(hidden), nn.BiasSD),
		nn.NewDense(&d.layout, "output", nn.Count(hidden), nn.Count(outputs), nn.FanInSD(hidden), 1),
	}
	return d
}

// inputSpread allows for a good policy going further than a random one did.
const inputSpread = 2

func (d *dynamics) encode(row, observation, action []float32) {
	for i, v := range observation {
		row[i] = (v - d.Inputs.Centre[i]) / (inputSpread * d.Inputs.Scale[i])
	}
	copy(row[len(observation):], action)
}

// forward returns the model's outputs, and the noise's scales before their softplus, a row for each row of x.
func (d *dynamics) forward(
	s *nn.Scratch, theta []float32, x simd.Matrix, pass *nn.PerceptronPass,
) (outputs, rawScales simd.Matrix) {
	outputs = d.network.Forward(s, theta, x, nn.Dropout{}, pass)
	rawScales = s.Matrix(x.Rows, d.targets)
	d.linear.AddProduct(outputs, x, theta)
	for i := range x.Rows {
		for k, v := range outputs.Row(i)[d.targets : 2*d.targets] {
			rawScales.Data[i*d.targets+k] = v + noiseOffset
		}
	}
	return outputs, rawScales
}

// endOffset starts the chance of an end at about 2%.
const endOffset = -4

// loss is the weighted sum, over some transitions, of each target's energy score and the log score of the end.
func (d *dynamics) loss(
	s *nn.Scratch, x *Experience, theta []float32, examples []int, weights []float32, noise random.Key, grad []float32,
) (total float64) {
	const chunk = 128
	clear(grad)
	stream := noise.Stream()
	for from := 0; from < len(examples); from += chunk {
		s.Release(0)
		to := min(from+chunk, len(examples))
		total += d.addLoss(s, x, theta, examples[from:to], weights[from:to], &stream, grad)
	}
	return total
}

func (d *dynamics) addLoss(
	s *nn.Scratch, x *Experience, theta []float32, examples []int, weights []float32, stream *random.Stream,
	grad []float32,
) float64 {
	const draws = 4
	n, cells := len(examples), len(examples)*d.targets
	inputs := s.Matrix(n, d.Observations+d.Actions)
	misses := s.Matrix(cells, 1)
	shares := s.Vector(cells)
	for i, example := range examples {
		from, action, _ := x.At(example)
		d.encode(inputs.Row(i), from, action)
	}
	var pass nn.PerceptronPass
	outputs, scales := d.forward(s, theta, inputs, &pass)
	for i, example := range examples {
		for k, location := range outputs.Row(i)[:d.targets] {
			misses.Data[i*d.targets+k] = (x.target(example, k)-d.Targets.Centre[k])/d.Targets.Scale[k] - location
			shares[i*d.targets+k] = weights[i]
		}
	}
	// The draws are taken about their location, and each target is scored as a row of its own.
	z := s.Vector(draws * cells)
	sds := s.Vector(cells)
	drawn := s.Matrix(draws*cells, 1)
	dDrawn := []float32(nil)
	stream.Normals(z)
	simd.Softplus(sds, scales.Data)
	for draw := range draws {
		simd.Mul(drawn.Data[draw*cells:][:cells], z[draw*cells:], sds)
	}
	if grad != nil {
		dDrawn = s.Vector(draws * cells)
	}
	total := score.Energy(s, drawn, misses, shares, dDrawn)
	dOutputs := s.Matrix(n, outputs.Cols)
	for i := 0; i < n && d.rules == nil; i++ {
		sign := 1.0 // of the log odds against what happened
		if x.Terminated[examples[i]] {
			sign = -1
		}
		against := sign * float64(outputs.Row(i)[2*d.targets]+endOffset)
		total += float64(weights[i]) * (max(against, 0) + math.Log1p(math.Exp(-math.Abs(against))))
		dOutputs.Row(i)[2*d.targets] = weights[i] * float32(sign/(1+math.Exp(-against)))
	}
	if grad == nil {
		return total
	}
	dLocations := s.Zeros(n, d.targets)
	dScales := s.Zeros(n, d.targets)
	simd.AddRows(dLocations.Data, simd.Matrix{Rows: draws, Cols: cells, Data: dDrawn})
	simd.Mul(dDrawn, dDrawn, z)
	simd.AddRows(dScales.Data, simd.Matrix{Rows: draws, Cols: cells, Data: dDrawn})
	simd.Sigmoid(scales.Data, scales.Data)
	simd.Mul(dScales.Data, dScales.Data, scales.Data)
	for i := range n {
		copy(dOutputs.Row(i), dLocations.Row(i))
		copy(dOutputs.Row(i)[d.targets:], dScales.Row(i))
	}
	d.linear.Backward(grad, inputs, dOutputs)
	d.network.Backward(s, theta, grad, &pass, dOutputs)
	return total
}
