package gaussian

import (
	"math"

	"github.com/prequel/prequel/engine/internal/simd"
)

// stretch is some steps of one target, with a mean of 0 and a variance of 1, and their inputs.
type stretch struct {
	values []float32
	inputs simd.Matrix
}

// addGradient adds the gradient of minus the log marginal likelihood of a stretch, by the logs of the hyperparameters.
// The stretch has whatever scale suits it best. See Rasmussen and Williams (2006), equation 5.9.
func (k *kernel) addGradient(grad []float32, s stretch) {
	n := len(s.values)
	var observed float64
	for _, v := range s.values {
		if !math.IsNaN(float64(v)) {
			observed++
		}
	}
	factor := k.factor(s.inputs, n)
	alpha := append([]float32{}, s.values...)
	perScale := float32(observed / max(factor.Solve(alpha), 1e-6))
	inverse := factor.Inverse()

	// The gradient is the sum over the upper triangle of these weights times the covariances' derivatives.
	alone, withInputs := make([]float32, n), make([]float32, n) // the weights' sums by distance
	likeness, spare := make([]float32, n), make([]float32, n)
	for i := range n {
		weights := inverse.Row(i)[i:]
		simd.AddScaled(weights, weights, alpha[i:], -perScale*alpha[i])
		weights[0] /= 2
		simd.Add(alone[:n-i], alone, weights)
		if k.inputs > 0 {
			alike := likeness[:n-i]
			k.likeness(alike, spare, s.inputs, i, i)
			simd.Mul(alike, alike, weights)
			simd.Add(withInputs[:n-i], withInputs, alike)
			simd.Mul(alike, alike, k.withInputs)
			k.addInputsGradient(grad, weights, alike, spare[:n-i], s.inputs, i)
		}
	}
	*k.noise(grad) += alone[0] * *k.noise(k.values)
	for term := range k.terms() {
		sums := alone
		if term >= timeTerms {
			sums = withInputs
		}
		k.addTermGradient(k.ofTerm(grad, term), term, sums)
		k.ofTerm(grad, term)[0] += alone[0] * leastNoise * k.ofTerm(k.values, term)[0]
	}
}

// addInputsGradient adds one row's part for the rates and the slopes. weighted is its weights times the terms that the
// rates are in.
func (k *kernel) addInputsGradient(grad, weights, weighted, spare []float32, inputs simd.Matrix, place int) {
	var total float32
	for _, v := range weighted {
		total += v
	}
	for d := range k.inputs {
		x := inputs.Row(d)[place:]
		simd.Mul(spare, x, x)
		simd.AddScaled(spare, spare, x, -2*x[0])
		k.rates(grad)[d] -= k.rates(k.values)[d] * (simd.Dot(weighted, spare) + total*x[0]*x[0])
		k.slopes(grad)[d] += k.slopes(k.values)[d] * x[0] * simd.Dot(weights, x)
	}
}

func (k *kernel) addTermGradient(grad []float32, term int, sums []float32) {
	own := k.ofTerm(k.values, term)
	for distance, sum := range sums {
		part := sum * k.byTerm.Row(term)[distance]
		grad[0] += part
		grad[1] += part * float32(distance*k.stride) / own[1]
		for p, wave := range k.waves {
			grad[2+p] -= part * own[2+p] * wave[distance]
		}
	}
}
