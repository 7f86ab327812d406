package smc

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// fitted is a Student distribution with the mean and the covariance of some particles. Its proposals leave it as it is,
// so they are nearly all accepted where the target is like it, however far they go.
type fitted struct {
	mean           []float64
	lower, inverse mat.TriDense
}

const fittedFreedom = 10

// fitTo is nil where the particles are too few, or too much alike, to show a covariance.
func fitTo(particles [][]float64) *fitted {
	const fewestForEach = 8
	n, dimensions := len(particles), len(particles[0])
	if n < fewestForEach*dimensions {
		return nil
	}
	f, all := &fitted{mean: make([]float64, dimensions)}, mat.NewDense(n, dimensions, nil)
	for i, z := range particles {
		all.SetRow(i, z)
		floats.AddScaled(f.mean, 1/float64(n), z)
	}
	var covariance mat.SymDense
	var factor mat.Cholesky
	stat.CovarianceMatrix(&covariance, all, nil)
	if !factor.Factorize(&covariance) {
		return nil
	}
	factor.LTo(&f.lower)
	if f.inverse.InverseTri(&f.lower) != nil {
		return nil
	}
	return f
}

// distance is the square of that between two points, in sds.
func (f *fitted) distance(a, b []float64) float64 {
	gap := mat.NewVecDense(len(a), floats.SubTo(make([]float64, len(a)), a, b))
	gap.MulVec(&f.inverse, gap)
	return mat.Dot(gap, gap)
}

// from is a step of Crank and Nicolson, in its form for Student's distribution (Kamatani 2018). With a reach of 1 it is
// an independent draw. It also returns the log of the ratio of the densities at its start and its end.
func (f *fitted) from(z []float64, reach float64, source *rand.Rand) (proposal []float64, logRatio float64) {
	shape, before := (fittedFreedom+float64(len(z)))/2, fittedFreedom+f.distance(z, f.mean)
	scale := reach / math.Sqrt(distuv.Gamma{Alpha: shape, Beta: before / 2, Src: source}.Rand())
	proposal = make([]float64, len(z))
	for k := range proposal {
		proposal[k] = scale * source.NormFloat64()
	}
	noise := mat.NewVecDense(len(z), proposal)
	noise.MulVec(&f.lower, noise)
	for k, mean := range f.mean {
		proposal[k] += mean + math.Sqrt(1-reach*reach)*(z[k]-mean)
	}
	return proposal, shape * math.Log((fittedFreedom+f.distance(proposal, f.mean))/before)
}
