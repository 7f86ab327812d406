package nn

import (
	"math"
	"slices"
	"testing"

	"github.com/prequel/prequel/engine/internal/gradcheck"
	"github.com/prequel/prequel/engine/internal/simd"
	"github.com/prequel/prequel/engine/random"
)

func normals(key random.Key, rows, cols int) simd.Matrix {
	m := simd.Matrix{Rows: rows, Cols: cols, Data: make([]float32, rows*cols)}
	stream := key.Stream()
	stream.Normals(m.Data)
	return m
}

func dot(a, b simd.Matrix) (sum float64) {
	for i, v := range a.Data {
		sum += float64(v) * float64(b.Data[i])
	}
	return sum
}

func TestLayoutNamesWeightsInStorageOrder(t *testing.T) {
	t.Parallel()
	var l Layout
	l.Add("intercept", 1, nil, Axes{{""}})
	lag := l.Add("lag", 2, Axes{Count(2), {"flow", "rain"}}, Axes{{""}})
	want := []string{"intercept", "lag[1,flow]", "lag[1,rain]", "lag[2,flow]", "lag[2,rain]"}
	if got := l.Names(); !slices.Equal(got, want) {
		t.Errorf("names %q, want %q", got, want)
	}
	if got := lag.In(l.PriorSD()); got.Rows != 4 || !slices.Equal(got.Data, []float32{2, 2, 2, 2}) {
		t.Errorf("lag's prior scales are %v", got)
	}
}

func TestDenseGradients(t *testing.T) {
	t.Parallel()
	var l Layout
	var s Scratch
	dense := NewDense(&l, "dense", Count(5), Count(11), 1, 1)
	theta, x, dy := normals(1, 1, l.Size()).Data, normals(2, 7, 5), normals(3, 7, 11)
	f := func() float64 { return dot(dense.Forward(&s, theta, x), dy) }

	grad, dx := make([]float32, l.Size()), s.Zeros(7, 5)
	dense.Backward(grad, x, dy)
	dense.AddInputGradient(&s, dx, dy, theta)
	gradcheck.Compare(t, f, theta, grad)
	gradcheck.Compare(t, f, x.Data, dx.Data)
}

func TestTileAndRepeatGradients(t *testing.T) {
	t.Parallel()
	var s Scratch
	x, dy := normals(1, 3, 5), normals(2, 12, 5)
	gradcheck.Compare(t, func() float64 { return dot(Tile(&s, x, 4), dy) }, x.Data, SumTiles(&s, dy, 4).Data)
	gradcheck.Compare(t, func() float64 { return dot(Repeat(&s, x, 4), dy) }, x.Data, SumRepeats(&s, dy, 4).Data)
}

func TestGRUFollowsItsEquations(t *testing.T) {
	t.Parallel()
	var l Layout
	gru := NewGRU(&l, "gru", Count(1), 1)
	theta, x := normals(1, 1, l.Size()).Data, normals(2, 6, 1)
	w := func(i int) float64 { return float64(theta[i]) }
	sigmoid := func(v float64) float64 { return 1 / (1 + math.Exp(-v)) }
	var h float64
	for _, input := range x.Data {
		v := float64(input)
		r, k := sigmoid(v*w(0)+w(1)+h*w(2)), sigmoid(v*w(3)+w(4)+h*w(5))
		h = k*h + (1-k)*math.Tanh(v*w(6)+w(7)+r*h*w(8))
	}
	if got := gru.Forward(new(Scratch), theta, x, 1).State.Data[0]; math.Abs(float64(got)-h) > 1e-5 {
		t.Errorf("last state %g, want %g", got, h)
	}
}

func TestGRUGradient(t *testing.T) {
	t.Parallel()
	for _, steps := range []int{1, 4} {
		const batch, inputs, width = 3, 2, 9
		var l Layout
		var s Scratch
		gru := NewGRU(&l, "gru", Count(inputs), width)
		theta := normals(1, 1, l.Size()).Data
		x := normals(2, steps*batch, inputs)
		dh := normals(3, batch, width)
		simd.Mul(theta, theta, l.PriorSD())

		grad := make([]float32, l.Size())
		pass := gru.Forward(&s, theta, x, batch)
		gru.Backward(&s, theta, grad, &pass, normals(3, batch, width))
		gradcheck.Compare(t, func() float64 {
			s.Release(0)
			return dot(gru.Forward(&s, theta, x, batch).State, dh)
		}, theta, grad)
	}
}
