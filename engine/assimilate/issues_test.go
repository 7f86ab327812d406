package assimilate

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/prequel/prequel/engine/forecast"
	. "github.com/prequel/prequel/internal/fixture"
)

func TestAnIssuedForecastKeepsItsDigitsInLessRoom(t *testing.T) {
	t.Parallel()
	r, p := rand.New(rand.NewPCG(1, 2)), Plan{Task: &forecast.Task{}}
	for name, c := range map[string]struct {
		value          func(z float64) float64
		error, ofFirst float64
	}{
		"usual":    {func(z float64) float64 { return 50 + 3*z }, 5e-6, 0.45},
		"signed":   {func(z float64) float64 { return z / 1e6 }, 5e-13, 0.45},
		"a meter":  {func(z float64) float64 { return 1e9 + z }, 5e-5, 0.45},
		"counts":   {func(z float64) float64 { return math.Round(3e9 + 100*z) }, 0, 0.45},
		"constant": {func(float64) float64 { return math.Pi }, 0, 1},
		"vast":     {func(z float64) float64 { return 1e200 * z }, 0, 1},
		"tiny":     {func(z float64) float64 { return 1e-200 * z }, 0, 1},
	} {
		var all []forecast.Summary
		for i := range 300 {
			f := forecast.Summary{Series: i / 100, Origin: 5000, Lead: i % 100, Mean: r.Float64()}
			f.Disagreement = r.Float64()
			for k := range f.Quantiles {
				f.Quantiles[k] = c.value(float64(k-9)/5 + r.Float64()/5)
			}
			f.Extra = []float64{c.value(-2.5)}
			all = append(all, f)
		}
		stored, first := Must(p.EncodeIssue(all)), Must(encodeSummaries(all))
		if float64(len(stored)) > c.ofFirst*float64(len(first)) {
			t.Errorf("%s: %d bytes, and %d in the first format", name, len(stored), len(first))
		}
		isNear := func(a, b float64) bool { return math.Abs(a-b) <= 1.01*c.error }
		isSame := func(a, b forecast.Summary) bool {
			return a.At() == b.At() && a.Lead == b.Lead && a.Mean == b.Mean && a.Disagreement == b.Disagreement &&
				slices.EqualFunc(append(a.Quantiles[:], a.Extra...), append(b.Quantiles[:], b.Extra...), isNear)
		}
		for _, data := range [][]byte{stored, first} {
			second := Must(p.IssueDecoder(func(series int) bool { return series == 1 })(data))
			if !slices.EqualFunc(Must(p.DecodeIssue(data)), all, isSame) ||
				!slices.EqualFunc(second, all[100:200], isSame) {
				t.Errorf("%s: format %d gives other forecasts", name, data[0])
			}
		}
	}
}
