package forecast

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/prequel/prequel/engine/smc"
)

func TestTheEnergyScoreMatchesTheNormalsClosedForm(t *testing.T) {
	t.Parallel()
	const y, repeats = 0.7, 20_000
	source := rand.New(rand.NewPCG(1, 2))
	scores := make([]float64, repeats)
	for i := range scores {
		scores[i] = energyScore([]float64{source.NormFloat64(), source.NormFloat64(), source.NormFloat64()}, y)
	}
	crps := y*(2*distuv.UnitNormal.CDF(y)-1) + 2*distuv.UnitNormal.Prob(y) - 1/math.SqrtPi
	mean, sd := stat.MeanStdDev(scores, nil)
	if math.Abs(mean-2*crps) > 4*sd/math.Sqrt(repeats) {
		t.Errorf("the score is %.4f, and twice the CRPS %.4f", mean, 2*crps)
	}
}

// With no noise the loss is twice the distance, so quadrature gives the posterior.
func TestUpdatesInPiecesWithGapsEndAtTheExactPosterior(t *testing.T) {
	t.Parallel()
	const gamma = 0.7
	pieces := [][]float64{{9, 1.2, math.NaN()}, {}, {0.4, 2.5}, {1.9, 0.8}}
	p := Posterior{Gamma: gamma, Seed: 1, Size: smc.Size{Chains: 64}, Simulator: Simulator{
		Parameters: []Parameter{{"level", 2}},
		Next:       func(theta, _ []float64, _ *rand.Rand) float64 { return theta[0] },
	}}
	for _, piece := range pieces {
		if err := p.Update(t.Context(), piece...); err != nil {
			t.Fatal(err)
		}
	}
	var levels, weights []float64
	for level := -6.0; level < 8; level += 0.001 {
		energy := level * level / 8
		for _, y := range []float64{1.2, 0.4, 2.5, 1.9, 0.8} { // Nothing forecasts the first value.
			energy += gamma * 2 * math.Abs(level-y)
		}
		levels = append(levels, level)
		weights = append(weights, math.Exp(-energy))
	}
	wantMean, wantSD := stat.PopMeanStdDev(levels, weights)
	mean, sd := stat.MeanStdDev(p.Draws()["level"], nil)
	const independent = 800
	if math.Abs(mean-wantMean) > 4*wantSD/math.Sqrt(independent) || math.Abs(sd/wantSD-1) > 4/math.Sqrt(independent) {
		t.Errorf("it is %.3f ± %.3f, and exactly %.3f ± %.3f", mean, sd, wantMean, wantSD)
	}
}
