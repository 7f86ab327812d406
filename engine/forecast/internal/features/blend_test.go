package features

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/prequel/prequel/engine/forecast"
	. "github.com/prequel/prequel/internal/fixture"
)

// Each series has a best forecast that is known, and the sd of its errors at some lead. The blend has no model
// behind it, and must come near that forecast by its rules alone.
func TestTheBlendFindsTheRuleThatSuitsASeriesAndKnowsItsError(t *testing.T) {
	t.Parallel()
	const steps, lead, judged = 3000, 3, 2000
	source := rand.New(rand.NewPCG(1, 2))
	week := []float64{0, 9, -4, 6, 6, -12, 2}
	for name, c := range map[string]struct {
		next func(previous float64, step int) float64
		sd   float64
	}{
		"a random walk": {func(y float64, _ int) float64 { return y + source.NormFloat64() }, math.Sqrt(lead + 1)},
		"a drift":       {func(y float64, _ int) float64 { return y + 2 + source.NormFloat64() }, math.Sqrt(lead + 1)},
		"noise":         {func(float64, int) float64 { return 50 + source.NormFloat64() }, 1},
		// A mean over four cycles adds a seventh to the variance.
		"a week": {
			func(_ float64, step int) float64 { return week[step%7] + source.NormFloat64() }, math.Sqrt(8.0 / 7),
		},
	} {
		y := make([]float64, steps)
		for step := 1; step < steps; step++ {
			y[step] = c.next(y[step-1], step)
		}
		task := taskOf(forecast.Roles{Targets: []string{"y"}}, lead+1, []float64{7}, y)
		encoder := Must((&Settings{Features: "auto"}).NewEncoder(task, false))
		var miss, scale float64
		for origin := steps - lead - judged; origin < steps-lead; origin++ {
			units := encoder.Units(forecast.Origin{Step: origin}, lead, 0)
			miss += math.Abs(y[origin+lead]-units.Centre) / judged
			scale += units.Scale / judged
		}
		// An absolute error has an sd of 0.75 of its mean, and overlapping forecasts count as one. The other rules
		// keep some weight, for which 5% is allowed.
		best, tolerance := c.sd*math.Sqrt(2/math.Pi), 3*0.75/math.Sqrt(judged/(lead+1))+0.05
		if math.Abs(miss/best-1) > tolerance || math.Abs(scale/miss-1) > 0.05 {
			t.Errorf("%s: it misses by %.3f and expects %.3f, and the best is %.3f", name, miss, scale, best)
		}
	}
}
