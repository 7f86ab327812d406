package lasso

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/prequel/prequel/engine/internal/simd"
)

// regression gives a shift from some regressors. Its zero value agrees with the network.
type regression struct {
	Coefficients []float32
	// LogWidth compares its errors with the network's.
	LogWidth float32
}

func (r regression) predict(x []float32) (sum float32) {
	for k, c := range r.Coefficients {
		sum += c * x[k]
	}
	return sum
}

// sample has a row for each case: its regressors, and then its outcome.
type sample struct {
	rows    simd.Matrix
	weights []float32
	// independent is how many independent cases they are worth.
	independent float64
}

// regress reweights its least squares, so that a wild outcome counts as under Huber's loss.
func (s sample) regress() (r regression) {
	const rounds = 3
	width := s.rows.Cols - 1
	coefficients := make([]float64, width)
	r.Coefficients = make([]float32, width)
	before := s.meanError(r)
	for range rounds {
		descend(coefficients, s.moments(r, 1.5*s.meanError(r)), s.independent)
		for k, c := range coefficients {
			r.Coefficients[k] = float32(c)
		}
	}
	// Each coefficient that is not 0 flatters the fit by about one case.
	fittedCount := float64(floats.Count(func(c float64) bool { return c != 0 }, coefficients))
	if before > 0 {
		r.LogWidth = float32(min(math.Log(max(s.meanError(r)/before, 0.05))+fittedCount/s.independent, 0))
	}
	return r
}

func (s sample) errorAt(r regression, i int) float64 {
	row := s.rows.Row(i)
	return math.Abs(float64(row[len(row)-1] - r.predict(row)))
}

func (s sample) meanError(r regression) float64 {
	var sum, total float64
	for i, weight := range s.weights {
		sum += float64(weight) * s.errorAt(r, i)
		total += float64(weight)
	}
	return sum / total
}

// moments are the mean products of the columns. A case counts less if a regression misses it by more than a corner.
func (s sample) moments(r regression, corner float64) [][]float64 {
	weighted := simd.Matrix{Rows: s.rows.Rows, Cols: s.rows.Cols, Data: make([]float32, len(s.rows.Data))}
	var total float32
	for i, weight := range s.weights {
		if miss := s.errorAt(r, i); miss > corner {
			weight *= float32(corner / miss)
		}
		simd.Scale(weighted.Row(i), s.rows.Row(i), weight)
		total += weight
	}
	sums := simd.Matrix{Rows: s.rows.Cols, Cols: s.rows.Cols, Data: make([]float32, s.rows.Cols*s.rows.Cols)}
	simd.AddTransposedProduct(sums, weighted, s.rows)
	simd.Scale(sums.Data, sums.Data, 1/total)
	moments := make([][]float64, sums.Rows)
	for k := range moments {
		moments[k] = simd.Widened(sums.Row(k))
	}
	return moments
}

// descend takes some coefficients towards the scaled lasso (Sun and Zhang 2012), by coordinate descent. Its penalty
// follows the size of the errors, so it needs no cross-validation.
func descend(coefficients []float64, moments [][]float64, cases float64) {
	const sweeps = 30
	const shareOfUniversal = 0.6 // The universal penalty keeps out all noise, and with it many weak effects.
	width := len(coefficients)
	outcome := moments[width]
	// left has each column's mean product with the errors.
	left := append([]float64{}, outcome...)
	for k, c := range coefficients {
		floats.AddScaled(left, -c, moments[k])
	}
	perSD := shareOfUniversal * math.Sqrt(2*math.Log(float64(width))/cases)
	for range sweeps {
		penalty := perSD * math.Sqrt(max(left[width]-floats.Dot(coefficients, left[:width]), 0))
		for k, old := range coefficients {
			square := moments[k][k]
			if square < 1e-9 {
				continue
			}
			pull := left[k] + square*old
			coefficients[k] = math.Copysign(max(math.Abs(pull)-penalty*math.Sqrt(square), 0), pull) / square
			if coefficients[k] != old {
				floats.AddScaled(left, old-coefficients[k], moments[k])
			}
		}
	}
}
