package assimilate

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/prequel/prequel/engine/table"
)

func TestRunsThatBelongToASeriesAreSeldomTakenForAStuckFeed(t *testing.T) {
	const steps = 3000
	r := rand.New(rand.NewPCG(1, 2))
	for name, valueAt := range map[string]func(step float64) float64{
		"sunshine, as the nights grow": func(step float64) float64 {
			return max(math.Sin(step*math.Pi/12)+0.5-step/steps, 0) * r.Float64()
		},
		"rare sales":      func(float64) float64 { return math.Floor(r.ExpFloat64() / 2) },
		"rounded values":  func(float64) float64 { return math.Round(2 * r.NormFloat64()) },
		"a monthly price": func(step float64) float64 { return math.Floor(step / 30) },
	} {
		var values table.Values
		var stuck float64
		for step := range steps {
			values.Data = append(values.Data, valueAt(float64(step)))
			if chanceOfRun(values, step) < NotableChance {
				stuck++
			}
		}
		if expected := NotableChance * steps; stuck > expected+3*math.Sqrt(expected) {
			t.Errorf("%s: %g readings are stuck", name, stuck)
		}
	}
}
