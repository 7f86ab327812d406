package assimilate_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/prequel/prequel/engine/assimilate"
	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/ingest"
	"github.com/prequel/prequel/engine/table"
	. "github.com/prequel/prequel/internal/fixture"
)

const gaugedDays = 400

// gauged has a flow of twice the day's rain, plus 10. On each day, the rain of the next two is forecast by some
// members.
func gauged(members int, expected func(r *rand.Rand, issued, member int, rain float64) float64) *table.Table {
	r, errors := newSource(), rand.New(rand.NewPCG(*seed+2, 4))
	file := []byte("date,issued,member,flow,rain\n")
	var rain []float64
	for range gaugedDays + 2 {
		rain = append(rain, 10+3*r.NormFloat64())
	}
	for day := range gaugedDays {
		file = fmt.Appendf(file, "%s,,,%g,%g\n", Day(day), 10+2*rain[day]+0.5*r.NormFloat64(), rain[day])
		for i := range 2 * members {
			then, member := day+1+i%2, i/2
			file = fmt.Appendf(file, "%s,%s,%d,,%g\n", Day(then), Day(day), member,
				expected(errors, day, member, rain[then]))
		}
	}
	return Must(ingest.Read(file, ingest.Options{Issued: "issued", Member: "member"}))
}

const gaugeRoles = `"targets": "flow", "known": "rain", "horizon": 2`

var modelsWithInputs = map[string]string{
	"learned": gaugeRoles, "gru": gaugeRoles + `, "model": "gru", "hidden": 4, "window": 3`,
	"linear": gaugeRoles + `, "model": "linear", "features": "levels", "window": 1, "episode": 200, "chains": 4`,
	"formula": `"model": "formula", "horizon": 2, "episode": 200, "chains": 8, "formula":
		"input rain\na ~ normal(10, 1)\nb ~ normal(2, 0.3)\nobserve flow ~ normal(a + b*rain, 0.5)"`,
}

func TestPathsRunThroughAnEnsemblesMembers(t *testing.T) {
	t.Parallel()
	Slow(t)
	// The newest ensemble has two wet members in five, and their mean is between the two flows.
	data := gauged(5, func(_ *rand.Rand, issued, member int, rain float64) float64 {
		if issued < gaugedDays-1 {
			return rain
		}
		return []float64{14, 14, 6, 6, 6}[member]
	})
	for name, settings := range modelsWithInputs {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			drawn := finalPaths(t, data, 0, `{"backtest_every": 100, `+settings+`}`)
			wet, _ := drawn.Chance(0, func(v float64) bool { return v > 30 })
			_, between := drawn.Chance(0, func(v float64) bool { return math.Abs(v-28.4) < 1 })
			if math.Abs(wet[0]-0.4) > 0.02 || math.Abs(wet[1]-0.4) > 0.02 || between > 0.05 {
				t.Errorf("the chances of a high flow are %.3f, and of a middling one %.3f", wet, between)
			}
		})
	}
}

func TestABacktestUsesOnlyWhatHadBeenIssued(t *testing.T) {
	t.Parallel()
	const origin = 300
	forecasts := func(changedFrom int) ([]forecast.Summary, []string) {
		job := makeJob(t, gauged(1, func(r *rand.Rand, issued, _ int, rain float64) float64 {
			if issued >= changedFrom {
				rain += 5
			}
			return rain + r.NormFloat64()
		}), 2, "{"+gaugeRoles+"}")
		origins := job.Origins(origin, origin+1, 1)
		return Must(job.Summaries(t.Context(), job.Predictive(assimilate.State{}), origins, 2, 1)), job.InputHashes()
	}
	plain, plainHashes := forecasts(gaugedDays)
	later, laterHashes := forecasts(origin)
	earlier, _ := forecasts(origin - 1)
	if !reflect.DeepEqual(plain, later) || earlier[1].Mean < plain[1].Mean+5 {
		t.Errorf("the means are %g, %g and %g", plain[1].Mean, later[1].Mean, earlier[1].Mean)
	}
	if !slices.Equal(plainHashes[:3], laterHashes[:3]) || plainHashes[3] == laterHashes[3] {
		t.Error("the fourth episode must be redone, and no other")
	}
}

func TestASingleForecastsErrorsWidenTheIntervals(t *testing.T) {
	t.Parallel()
	Slow(t)
	data := gauged(1, func(r *rand.Rand, _, _ int, rain float64) float64 { return rain + 2*r.NormFloat64() })
	job := makeJob(t, data, 2, "{"+gaugeRoles+`, "forecast_draws": 256}`)
	var covered, cases float64
	source := job.Predictive(assimilate.State{})
	for _, f := range Must(job.Summaries(t.Context(), source, job.Origins(100, gaugedDays, 1), 1, 1)) {
		cases++
		if y := job.Outcome(f); y >= f.Quantiles[0] && y <= f.Quantiles[18] {
			covered++
		}
	}
	// The range of 16 members holds 15 outcomes in 17. Without them the intervals would hold a fifth.
	if want := 15.0 / 17; math.Abs(covered/cases-want) > 4*math.Sqrt(want*(1-want)/cases) {
		t.Errorf("the 90%% intervals cover %.2f", covered/cases)
	}
}
