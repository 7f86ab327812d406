// Package networktest has what the tests of every network share.
package networktest

import (
	"math"
	"slices"
	"testing"

	"github.com/prequel/prequel/engine/forecast/internal/network"
	"github.com/prequel/prequel/engine/internal/gradcheck"
	"github.com/prequel/prequel/engine/internal/nn"
	"github.com/prequel/prequel/engine/internal/simd"
	"github.com/prequel/prequel/engine/random"
	"github.com/prequel/prequel/engine/score"
)

// Examples are made of standard normal values. Every third lacks its first observation, and one is censored.
type Examples struct{ Of network.Shape }

// Shape implements network.Examples.
func (e Examples) Shape() network.Shape { return e.Of }

// Fill implements network.Examples.
func (e Examples) Fill(b *network.Batch, i, example int) {
	stream, h := random.Key(example).Stream(), e.Of.Horizon
	for step := range e.Of.Window {
		stream.Normals(b.Sequence.Row(step*b.Size + i))
	}
	stream.Normals(b.Origin.Row(i))
	stream.Normals(b.Lead.Slice(i*h, (i+1)*h).Data)
	stream.Normals(b.Observed.Slice(i*h, (i+1)*h).Data)
	if example == 7 {
		b.Censor(i*h, 0, 0.3)
	}
	if example%3 == 0 {
		b.Observed.Row(i * h)[0] = float32(math.NaN())
	}
}

// PriorDraw is the same every time.
func PriorDraw(f network.Network) []float32 {
	theta := make([]float32, f.Layout().Size())
	stream := random.Key(5).Stream()
	stream.Normals(theta)
	simd.Mul(theta, theta, f.Layout().PriorSD())
	simd.Scale(theta, theta, 0.7)
	return theta
}

// These are the shapes on which networks are tested.
var (
	OneStep = network.Shape{Window: 3, Horizon: 1, Targets: nn.Count(3), Step: nn.Count(3)}
	Lags    = network.Shape{Horizon: 2, Targets: nn.Count(2), Origin: nn.Axes{nn.Count(3)}, Lead: nn.Count(1)}
	Paths   = network.Shape{
		Window: 3, Horizon: 5, Targets: nn.Count(1), Step: nn.Count(2), Origin: nn.Axes{nn.Count(3)},
		Lead: nn.Count(2), Smooth: true,
	}
	Field = network.Shape{Window: 2, Horizon: 1, Targets: nn.Count(30), Step: nn.Count(30), Height: 5, Width: 6}
	Strip = network.Shape{Window: 1, Horizon: 1, Targets: nn.Count(3), Step: nn.Count(3), Height: 1, Width: 3}
)

// Energy is the energy score of some draws, and of their paths' means.
func Energy(draws int) network.Scoring {
	return network.Scoring{Rule: score.Energy, Draws: draws, TotalWeight: 0.7}
}

// Squared is the scoring of a network that forecasts one point.
var Squared = network.Scoring{Rule: score.Squared, Draws: 1, TotalWeight: 0.7}

// CheckGradient compares a network's with finite differences, and checks that taking it allocates nothing.
func CheckGradient(t *testing.T, n network.Network, shape network.Shape, scoring network.Scoring) {
	t.Helper()
	var from network.Examples = Examples{shape}
	runner, theta := network.NewRunner(n, scoring), PriorDraw(n)
	examples := []int{0, 1, 2, 7}
	weights := []float32{1, 2, 0.5, 1}
	grad := slices.Clone(theta)
	runner.Loss(theta, from, examples, weights, 9, grad)
	gradcheck.Compare(t, func() float64 { return runner.Loss(theta, from, examples, weights, 9, nil) }, theta, grad)
	if count := testing.AllocsPerRun(5, func() { runner.Loss(theta, from, examples, weights, 9, grad) }); count > 0 {
		t.Errorf("a gradient allocates %g times", count)
	}
}
