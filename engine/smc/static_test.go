package smc

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/prequel/prequel/engine/parallel"
	"github.com/prequel/prequel/engine/random"
	"github.com/prequel/prequel/internal/fixture"
)

// Each coordinate has one reading of 1, with a precision of 99. The islands are independent, so their spread
// measures the Monte Carlo error.
func TestAStaticSamplerGivesTheExactPosteriorAndEvidenceByEitherMove(t *testing.T) {
	t.Parallel()
	fixture.Slow(t)
	const dim, precision, islands = 3, 99.0, 40
	gradient := func(z, grad []float64) (loss float64) {
		for k, v := range z {
			loss += precision * (v - 1) * (v - 1) / 2
			grad[k] = precision * (v - 1)
		}
		return loss
	}
	const mean, variance = precision / (precision + 1), 1 / (precision + 1)
	logEvidence := dim * (math.Log(variance) - mean) / 2
	for name, hierarchy := range map[string]*Hierarchy{"metropolis": nil, "hmc": {gradient, []int{0}}} {
		s := StaticSampler{
			Dimensions: dim, Pool: parallel.NewPool(2), Chains: 32, ChainLength: 16, Thin: 3, ESSTarget: 0.5,
			Loss: func(z []float64) float64 { return gradient(z, make([]float64, dim)) }, Hierarchy: hierarchy,
		}
		samples, err := s.Run(t.Context(), islands, 1)
		if err != nil {
			t.Fatal(err)
		}
		ratios := map[string][]float64{} // Each is an estimate over its exact value.
		for i, sample := range samples {
			var sum, squares float64
			for _, z := range sample.Draws(500, random.Key(i)) {
				sum += z[0] / 500
				squares += (z[0] - mean) * (z[0] - mean) / 500
			}
			ratios["mean"] = append(ratios["mean"], sum/mean)
			ratios["variance"] = append(ratios["variance"], squares/variance)
			ratios["evidence"] = append(ratios["evidence"], math.Exp(sample.LogEvidence-logEvidence))
		}
		for what, all := range ratios {
			ratio, sd := stat.MeanStdDev(all, nil)
			if !(math.Abs(ratio-1) < 4*sd/math.Sqrt(islands)) || sd > 0.5 {
				t.Errorf("%s: the %s is %.4f times the exact one, with an sd of %.4f", name, what, ratio, sd)
			}
		}
	}
}
