package metric

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"
)

func TestTailChancesFollowTheDistributionAndErrTowardNoSurprise(t *testing.T) {
	t.Parallel()
	draws := make([]float64, 1024)
	for i := range draws {
		draws[i] = distuv.UnitNormal.Quantile((float64(i) + 0.5) / 1024)
	}
	for y, most := range map[float64]float64{0: 1.01, 2: 1.05, 2.6: 1.2, 3.1: 2, 4: 20} {
		want := distuv.UnitNormal.Survival(y)
		below, _ := TailChances(draws, -y)
		_, above := TailChances(draws, y)
		if math.Abs(below/above-1) > 1e-9 || above < 0.85*want || above > most*want {
			t.Errorf("at %g they are %g and %g, for %g", y, below, above, want)
		}
	}
	if _, above := TailChances(draws, 20); above > 1e-7 {
		t.Errorf("20 sds have a chance of %g", above)
	}
	rare := append(make([]float64, 1020), 1, 1, 1, 1)
	if below, above := TailChances(rare, 1); below != 1 || above < 0.001 || above > 0.005 {
		t.Errorf("a count that comes 4 times in 1,024 has %g and %g", below, above)
	}
}
