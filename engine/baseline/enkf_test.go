package baseline

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/prequel/prequel/engine/random"
)

// The model is x' = A x + N(0, I/4), observed with noise. The exact filter takes one component
// at a time, which is the same as all at once and so checks the ensemble's matrix algebra.
func TestEnKFAgreesWithTheExactKalmanFilter(t *testing.T) {
	const members = 20000
	a := mat.NewDense(2, 2, []float64{0.9, 0.4, -0.2, 0.7})
	dynamics := func(x []float64, stream *random.Stream) {
		copy(x, Perturbed([]float64{0.9*x[0] + 0.4*x[1], -0.2*x[0] + 0.7*x[1]}, 0.5, stream))
	}
	for _, f := range []EnKF{
		{Noise: 1, Inflation: 1}, {Noise: 0.7, Inflation: 1.3}, {Noise: 1.2, Inflation: 1, Tolerance: 2},
	} {
		stream := random.Key(1).Stream()
		f.Start([]float64{1, -1}, members, &stream)
		mean := mat.NewVecDense(2, []float64{1, -1})
		p := mat.NewDense(2, 2, []float64{f.Noise * f.Noise, 0, 0, f.Noise * f.Noise})
		for _, y := range [][]float64{{2, 0}, {math.NaN(), -1.5}, {6, 1}, {math.NaN(), math.NaN()}, {0.5, -2}} {
			f.Predict(dynamics, &stream)
			f.Update(y, &stream)

			mean.MulVec(a, mat.VecDenseCopyOf(mean))
			p.Product(a, mat.DenseCopyOf(p), a.T())
			p.Add(p, mat.NewDiagDense(2, []float64{0.25, 0.25}))
			p.Scale(f.Inflation*f.Inflation, p)
			noise := f.Noise * f.Noise
			for k := range y {
				if miss := y[k] - mean.AtVec(k); f.Tolerance > 0 && !math.IsNaN(miss) {
					noise += f.Noise * f.Noise * miss * miss / (f.Tolerance * f.Tolerance)
				}
			}
			for k := range y {
				if column := mat.VecDenseCopyOf(p.ColView(k)); !math.IsNaN(y[k]) {
					variance := p.At(k, k) + noise
					mean.AddScaledVec(mean, (y[k]-mean.AtVec(k))/variance, column)
					p.RankOne(p, -1/variance, column, column)
				}
			}
		}
		for k := range 2 {
			var values []float64
			for _, member := range f.Members {
				values = append(values, member[k])
			}
			// The error in the gain about doubles that of plain sampling.
			got, variance := stat.MeanVariance(values, nil)
			if math.Abs(got-mean.AtVec(k)) > 8*math.Sqrt(p.At(k, k)/members) ||
				math.Abs(variance/p.At(k, k)-1) > 8*math.Sqrt(2.0/members) {
				t.Errorf("inflation %g, tolerance %g: component %d is %.3f with variance %.3f, want "+
					"%.3f and %.3f", f.Inflation, f.Tolerance, k, got, variance, mean.AtVec(k), p.At(k, k))
			}
		}
	}
}
