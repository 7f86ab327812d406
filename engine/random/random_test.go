package random

import (
	"math"
	"testing"
)

func TestNormalsHaveGaussianMomentsAndSiblingsAreUncorrelated(t *testing.T) {
	const n = 400_001
	x, y := make([]float32, n), make([]float32, n)
	first, second := Key(1).At(0).Stream(), Key(1).At(1).Stream()
	first.Normals(x)
	second.Normals(y)
	moments := []struct {
		name           string
		of             func(i int) float32
		want, variance float64
	}{
		{"mean", func(i int) float32 { return x[i] }, 0, 1},
		{"variance", func(i int) float32 { return x[i] * x[i] }, 1, 2},
		{"fourth moment", func(i int) float32 { return x[i] * x[i] * x[i] * x[i] }, 3, 96},
		{"lag-one correlation", func(i int) float32 { return x[i] * x[(i+1)%n] }, 0, 1},
		{"correlation between streams", func(i int) float32 { return x[i] * y[i] }, 0, 1},
	}
	for _, m := range moments {
		var sum float64
		for i := range n {
			sum += float64(m.of(i))
		}
		if got := sum / n; math.Abs(got-m.want) > 4*math.Sqrt(m.variance/n) {
			t.Errorf("%s is %.4f, want %g", m.name, got, m.want)
		}
	}
}

func TestPositionsGiveDistinctKeys(t *testing.T) {
	seen := map[Key]bool{}
	for i := range 27_000 {
		seen[Key(i/900).At(i/30%30).At(i%30)] = true
	}
	if len(seen) != 27_000 {
		t.Errorf("%d distinct keys from 27000 positions", len(seen))
	}
}
