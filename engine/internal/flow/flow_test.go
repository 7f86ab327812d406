package flow

import (
	"math"
	"testing"

	"github.com/prequel/prequel/engine/internal/gradcheck"
	"github.com/prequel/prequel/engine/internal/nn"
	"github.com/prequel/prequel/engine/internal/simd"
	"github.com/prequel/prequel/engine/random"
)

// bent returns a flow that is far from the identity, with some rows of one context.
func bent(dims, rows int) (f *Flow, theta []float32, context simd.Matrix) {
	var layout nn.Layout
	f = New(&layout, "flow", dims, 2, Size{Layers: 2, Hidden: 5, Bins: 4})
	theta = make([]float32, layout.Size())
	stream := random.Key(dims).Stream()
	stream.Normals(theta)
	simd.Scale(theta, theta, 0.3)
	return f, theta, nn.Repeat(new(nn.Scratch), simd.Matrix{Rows: 1, Cols: 2, Data: []float32{0.5, -1}}, rows)
}

func TestADrawMapsBackToItsBaseWithTheSameDensity(t *testing.T) {
	t.Parallel()
	for _, dims := range []int{1, 2, 5} {
		f, theta, context := bent(dims, 2000)
		var s nn.Scratch
		var drawn, scored Pass
		stream := random.Key(1).Stream()
		x, want := f.Sample(&s, theta, context, &stream, &drawn)
		for row, got := range f.LogDensity(&s, theta, x, context, nn.Dropout{}, &scored) {
			gap := drawn.base.Row(row)[0] - scored.base.Row(row)[0]
			if !(math.Abs(float64(got-want[row])) < 1e-3 && math.Abs(float64(gap)) < 1e-4) {
				t.Fatalf("%d dimensions: log density %g against %g, and the base is off by %g",
					dims, got, want[row], gap)
			}
		}
	}
}

func TestTheDensityIntegratesToOneAndHasTheMomentsOfTheDraws(t *testing.T) {
	t.Parallel()
	const side, step, draws = 600, 0.05, 40000
	for dims, cells := range map[int]int{1: side, 2: side * side} {
		f, theta, context := bent(dims, max(cells, draws))
		var s nn.Scratch
		grid := s.Matrix(cells, dims)
		for k := range grid.Data {
			grid.Data[k] = step * (float32([]int{k / dims % side, k / dims / side}[k%dims]) - side/2)
		}
		var mass, second, fourth, sampled float64
		for row, log := range f.LogDensity(&s, theta, grid, context.Slice(0, cells), nn.Dropout{}, new(Pass)) {
			p, x := math.Exp(float64(log))*math.Pow(step, float64(dims)), float64(grid.Row(row)[0])
			mass, second, fourth = mass+p, second+p*x*x, fourth+p*x*x*x*x
		}
		stream := random.Key(1).Stream()
		x, _ := f.Sample(&s, theta, context.Slice(0, draws), &stream, new(Pass))
		for row := range draws {
			sampled += math.Pow(float64(x.Row(row)[0]), 2) / draws
		}
		if math.Abs(mass-1) > 2e-3 || math.Abs(sampled-second) > 4*math.Sqrt((fourth-second*second)/draws) {
			t.Errorf("%d dimensions: mass %g; second moment %g, and %g in the draws", dims, mass, second, sampled)
		}
	}
}

func TestGradientsMatchFiniteDifferences(t *testing.T) {
	t.Parallel()
	for _, dims := range []int{1, 3} {
		f, theta, context := bent(dims, 3)
		var s nn.Scratch
		var pass Pass
		x := simd.Matrix{Rows: 3, Cols: dims, Data: []float32{0.3, -1.2, 9, 2, 0.8, -0.4, -3, 1.5, 0.1}[:3*dims]}
		weights := []float32{1, -0.5, 0.2}
		loss := func() (sum float64) {
			stream := random.Key(2).Stream()
			for row, log := range f.LogDensity(&s, theta, x, context, nn.Dropout{Rate: 0.2, Stream: &stream}, &pass) {
				sum += float64(weights[row] * log)
			}
			return sum
		}
		grad := make([]float32, len(theta))
		loss()
		dContext := f.Backward(&s, theta, grad, &pass, weights)
		gradcheck.Compare(t, loss, theta, grad)
		gradcheck.Compare(t, loss, context.Data, dContext.Data)
	}
}
