package boost

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/prequel/prequel/engine/internal/simd"
	. "github.com/prequel/prequel/internal/fixture"
)

// friedman is the first problem of Friedman (1991), whose noise has a variance of 1. Only five features count.
func friedman(rows, features int, seed uint64) (x simd.Matrix, y []float32) {
	r := rand.New(rand.NewPCG(seed, 2))
	x = simd.Matrix{Rows: rows, Cols: features, Data: make([]float32, rows*features)}
	for i := range x.Data {
		x.Data[i] = r.Float32()
	}
	for i := range rows {
		v := simd.Widened(x.Row(i)[:5])
		mean := 10*math.Sin(math.Pi*v[0]*v[1]) + 20*(v[2]-0.5)*(v[2]-0.5) + 10*v[3] + 5*v[4] - 14
		y = append(y, float32(mean+r.NormFloat64()))
	}
	return x, y
}

func fitSquares(t testing.TB, x simd.Matrix, y []float32, s Settings) (Forest, []float32) {
	forest, predictions, err := NewTable(x).Fit(t.Context(), s, func(slopes, predictions []float32) {
		simd.Sub(slopes, y, predictions)
	})
	Check(err)
	return forest, predictions
}

func squaredError(forest Forest, x simd.Matrix, y []float32) (mean float64) {
	for i, v := range y {
		mean += math.Pow(float64(forest.Predict(x.Row(i))-v), 2) / float64(len(y))
	}
	return mean
}

func TestOneTreeFindsAStepAndAGapExactly(t *testing.T) {
	t.Parallel()
	nan := float32(math.NaN())
	x := simd.Matrix{Rows: 6, Cols: 2, Data: []float32{7, 1, 7, 2, 7, 5, 7, 6, 7, nan, 7, nan}}
	forest, _ := fitSquares(t, x, []float32{1, 1, 4, 4, -2, -3},
		Settings{Trees: 1, Leaves: 3, FewestInLeaf: 2, Rate: 1, FeatureShare: 1})
	for _, c := range [][2]float32{{-100, 1}, {3.4, 1}, {3.6, 4}, {100, 4}, {nan, -2.5}} {
		if got := forest.Predict([]float32{7, c[0]}); got != c[1] {
			t.Errorf("at %g it predicts %g, not %g", c[0], got, c[1])
		}
	}
}

func TestAForestComesNearTheNoiseOnNewRows(t *testing.T) {
	t.Parallel()
	x, y := friedman(5000, 10, 1)
	forest, predictions := fitSquares(t, x, y,
		Settings{Trees: 200, Leaves: 15, FewestInLeaf: 20, Rate: 0.1, FeatureShare: 0.5})
	for i, want := range predictions {
		if got := forest.Predict(x.Row(i)); got != want {
			t.Fatalf("row %d was fitted as %g, and is predicted as %g", i, want, got)
		}
	}
	x, y = friedman(5000, 10, 2)
	if got := squaredError(forest, x, y); got > 1.6 { // The outcome's own variance is 25.
		t.Errorf("the squared error is %.2f", got)
	}
}

// scripts/trees_peer.py gives LightGBM the same work.
func BenchmarkTrees(b *testing.B) {
	x, y := friedman(30_000, 80, 1)
	var forest Forest
	for b.Loop() {
		forest, _ = fitSquares(b, x, y,
			Settings{Trees: 100, Leaves: 31, FewestInLeaf: 40, Rate: 0.1, FeatureShare: 0.3})
	}
	x, y = friedman(30_000, 80, 2)
	b.ReportMetric(squaredError(forest, x, y), "squared-error")
}
