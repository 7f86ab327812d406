package nn

import (
	"math"
	"testing"

	"github.com/prequel/prequel/engine/random"
)

func TestAConvolutionIsTheSumOverNeighbours(t *testing.T) {
	t.Parallel()
	checkConvolution(t, false)
}

func TestAConvolutionThatWrapsTakesNeighboursAcrossTheSeam(t *testing.T) {
	t.Parallel()
	checkConvolution(t, true)
}

func checkConvolution(t *testing.T, wraps bool) {
	const count, height, width, inputs, outputs = 2, 4, 5, 3, 17
	var s Scratch
	var layout Layout
	layer := NewConvolution(&layout, "c", inputs, outputs, 1, 1)
	layer.Wraps = wraps
	stream := random.Key(1).Stream()
	x := s.Images(count, height, width, inputs)
	theta := make([]float32, layout.Size())
	stream.Normals(theta)
	stream.Normals(x.Data)
	x.ClearEdges()
	y := layer.Forward(&s, theta, x)
	for i := range count * height * width * outputs {
		image := i / outputs / width / height
		row := i / outputs / width % height
		column := i / outputs % width
		output := i % outputs
		want := layer.Bias.In(theta).Data[output]
		for k := range 9 * inputs {
			r, c := row+k/inputs/3-1, column+k/inputs%3-1
			if wraps {
				c = (c + width) % width
			}
			if r >= 0 && r < height && c >= 0 && c < width {
				want += x.Line(image, r)[c*inputs+k%inputs] * layer.In(theta).Data[k*outputs+output]
			}
		}
		if got := y.Line(image, row)[column*outputs+output]; math.Abs(float64(got-want)) > 1e-4 {
			t.Fatalf("output %d is %g, want %g", i, got, want)
		}
	}
}
