package score

import (
	"math"

	"github.com/prequel/prequel/engine/internal/nn"
	"github.com/prequel/prequel/engine/internal/simd"
)

// Variogram is the score of Scheuerer and Hamill (2015):
// the mean, over pairs of observed components, of (|y_a - y_b|^p - E |x_a - x_b|^p)^2
// with p = 1/2, estimated without bias. It sees only differences between components, and so cannot
// place a forecast by itself: energyWeight times the energy score is added.
func Variogram(energyWeight float32) Rule {
	return func(s *nn.Scratch, draws, observed simd.Matrix, weights, grad []float32) float64 {
		total := float64(energyWeight) * Energy(s, draws, observed, weights, grad)
		simd.Scale(grad, grad, energyWeight)
		pairs := draws.Cols * (draws.Cols - 1) / 2
		for r, weight := range weights {
			for a := range draws.Cols {
				for b := range a {
					total += variogramPair(draws, observed, r, a, b, float64(weight)/float64(pairs), grad)
				}
			}
		}
		return total
	}
}

// variogramPair takes the draws as errors.
func variogramPair(errors, observed simd.Matrix, r, a, b int, weight float64, grad []float32) float64 {
	gap := float64(observed.Row(r)[a] - observed.Row(r)[b])
	if math.IsNaN(gap) {
		return 0
	}
	m := errors.Rows / observed.Rows
	want := math.Sqrt(math.Abs(gap))
	drawn := func(i int) float64 { row := errors.Row(i*observed.Rows + r); return gap + float64(row[a]-row[b]) }
	var sum, squares float64
	for i := range m {
		miss := math.Sqrt(math.Abs(drawn(i))) - want
		sum, squares = sum+miss, squares+miss*miss
	}
	weight /= float64(m * (m - 1))
	for i := 0; i < m && grad != nil; i++ {
		// The root's slope is unbounded at zero; the floor keeps one draw from deciding a step.
		root := math.Sqrt(math.Abs(drawn(i)))
		g := float32(weight * (sum - (root - want)) * math.Copysign(1/max(root, 0.01), drawn(i)))
		at := (i*observed.Rows + r) * errors.Cols
		grad[at+a], grad[at+b] = grad[at+a]+g, grad[at+b]-g
	}
	return weight * (sum*sum - squares)
}
