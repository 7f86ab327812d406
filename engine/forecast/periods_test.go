package forecast

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestALongCycleIsFoundToTheStep(t *testing.T) {
	for seed := range uint64(20) {
		source := rand.New(rand.NewPCG(seed, 1))
		for _, period := range []float64{2, 7, 24} {
			values := make([]float64, 600)
			for step := range values {
				values[step] = 10*math.Cos(2*math.Pi*float64(step)/period) + source.NormFloat64()/2
				if source.Float64() < 0.05 {
					values[step] = math.NaN()
				}
			}
			if got := findPeriod(values); got != period {
				t.Errorf("seed %d finds %g for %g", seed, got, period)
			}
		}
	}
}
