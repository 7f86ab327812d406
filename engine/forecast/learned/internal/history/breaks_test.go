package history

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestABreakIsFoundWithItsSizeAndItsEvidence(t *testing.T) {
	t.Parallel()
	const steps, since, size, before = 200, 10, 6, 2*10 + 16
	r := rand.New(rand.NewPCG(1, 2))
	values := make([]float64, steps)
	for step := range values {
		values[step] = r.NormFloat64()
	}
	var a Analysis
	if c := a.findChange(values, 0); c.evidence > 4 {
		t.Errorf("noise has %+v", c)
	}
	for step := steps - since; step < steps; step++ {
		values[step] += size
	}
	c, standardError := a.findChange(values, 0), math.Sqrt(1.0/since+1.0/before)
	if c.length != since || math.Abs(c.size-size) > 3*standardError ||
		math.Abs(c.evidence*c.noise*standardError-c.size) > 1e-9 {
		t.Errorf("the break is %+v", c)
	}
}

func TestWarpingManyValuesIsWarpingEach(t *testing.T) {
	t.Parallel()
	values := []float64{-50, 0, 9, 10, 14, 30, 1000, math.NaN()}
	for _, w := range []Warp{{Centre: 10}, {Centre: 10, Width: 8, Knee: 3}} {
		warped := append([]float64(nil), values...)
		w.applyAll(warped, make([]float64, len(values)))
		for i, v := range values {
			if want := w.Apply(v); math.Abs(warped[i]-want) > 1e-12 || math.IsNaN(want) != math.IsNaN(warped[i]) {
				t.Errorf("%v turns %g into %g, not %g", w, v, warped[i], want)
			}
		}
	}
}
