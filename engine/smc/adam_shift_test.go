package smc

import (
	"math"
	"testing"
)

func TestAnAdamShiftBringsSharedWeightsToTheModeAndTheRestKeepTheirSpread(t *testing.T) {
	t.Parallel()
	const dim, islands, rows = 6, 48, 400
	problem := newMeans(rows, dim)
	s := newSampler(problem.loss, dim, kernels["preconditioned"], 0, 0, 2)
	s.Size = Size{Islands: islands, Chains: 1, ChainLength: 16, Thin: 10, Batch: 32, ESSTarget: 0.5}
	s.AdamShift = AdamShift{Steps: 250, Rate: 0.05, Shared: []float32{0, 1, 1, 1, 1, 1}}
	all, _ := temper(t, s, s.Start(1), []Block{{0, rows / 2, 0, 1}}, 8, 1)
	all, _ = temper(t, s, all, []Block{{0, rows / 2, 1, 1}, {rows / 2, rows, 0, 1}}, 8, 2)

	var variance float64
	for _, island := range all {
		first, last := island.Particles[0], island.Particles[15]
		for k := 1; k < dim; k++ {
			// Adam's mini-batches leave it about one posterior sd from the mode.
			if mean, sd, _ := problem.posterior(k); first[k] != last[k] || math.Abs(float64(last[k])-mean) > 4*sd {
				t.Fatalf("coordinate %d runs from %v to %v, and the mode is %v", k, first[k], last[k], mean)
			}
		}
		mean, sd, _ := problem.posterior(0)
		variance += math.Pow((float64(last[0])-mean)/sd, 2) / islands
	}
	if math.Abs(variance-1) > 4*math.Sqrt(2.0/islands) {
		t.Errorf("the free coordinate has %v times its variance", variance)
	}
}
