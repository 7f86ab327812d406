package assimilate_test

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/prequel/prequel/engine/assimilate"
	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/forecasting/query"
	. "github.com/prequel/prequel/internal/fixture"
)

const quick = `"model": "gru", "hidden": 4, "head": 8, "window": 3, "max_stages": 3, "thin": 2, "forecast_draws": 64`

func TestLinearPosteriorMatchesItsClosedFormWithGapsMasked(t *testing.T) {
	t.Parallel()
	const gamma, priorScale = 4.0, 0.5
	y := autoregression(450, 0.5)
	for step := 200; step < 320; step++ { // All of episode 3, and more.
		y[step] = math.NaN()
	}
	job := makeJob(t, tableOf(t, y), 2,
		`{"model": "linear", "features": "none", "score": "squared", "gamma": 4, "prior_scale": 0.5, "window": 2,
			"horizon": 1, "episode": 100}`)
	if names := job.Forecaster.Layout().Names(); !slices.Equal(names, []string{"intercept", "lag[1]", "lag[2]"}) {
		t.Fatalf("parameters %q", names)
	}

	precision, moment, filled := mat.NewSymDense(3, nil), mat.NewVecDense(3, nil), slices.Clone(y)
	for i := range 3 {
		precision.SetSym(i, i, 1/(priorScale*priorScale))
	}
	for step := 2; step < len(y); step++ {
		if math.IsNaN(y[step]) {
			filled[step] = filled[step-1]
			continue
		}
		x := mat.NewVecDense(3, []float64{1, filled[step-1], filled[step-2]})
		precision.SymRankOne(precision, gamma, x)
		moment.AddScaledVec(moment, gamma*y[step], x)
	}
	var factors mat.Cholesky
	var mean mat.VecDense
	if !factors.Factorize(precision) || factors.SolveVecTo(&mean, moment) != nil {
		t.Fatal("no closed form")
	}

	_, last := runJob(t, job)
	white := make([][]float64, 3)
	for _, theta := range slices.Concat(job.Posterior(last)...) {
		v := mat.NewVecDense(3, []float64{float64(theta[0]), float64(theta[1]), float64(theta[2])})
		v.SubVec(v, &mean)
		v.MulVec(factors.RawU(), v)
		for i := range white {
			white[i] = append(white[i], v.AtVec(i))
		}
	}
	const independent = 400 // of 1,024 draws, whose weights may have fallen to half their ESS
	for i := range white {
		m, v := stat.MeanVariance(white[i], nil)
		if math.Abs(m) > 4/math.Sqrt(independent) || math.Abs(v-1) > 4*math.Sqrt(2.0/independent) {
			t.Errorf("direction %d: mean %.3f and variance %.3f, want 0 and 1", i, m, v)
		}
	}
}

// The best forecast of the autoregression has a CRPS of sd/sqrt(pi), and the automatic gamma
// should then settle at 1/(2 CRPS) in the units of the features, or at 1/sd^2 for squared errors.
func TestEveryModelAndScoreLearnsAnAutoregression(t *testing.T) {
	t.Parallel()
	Slow(t)
	const sd, holdout = 2, 1500
	y := autoregression(800+holdout, sd)
	unit := stat.PopStdDev(y[:100], nil)
	for _, choice := range []string{
		`"model": "gru"`, `"model": "gru", "score": "squared"`, `"model": "gru", "prior": "student"`,
		`"model": "linear", "chain_length": 8`, `"model": "linear", "score": "squared"`,
		`"model": "linear", "kernel": "preconditioned"`,
	} {
		t.Run(choice, func(t *testing.T) {
			t.Parallel()
			outcomes, _ := runJob(t, makeJob(t, tableOf(t, y), 2,
				`{"features": "levels", "horizon": 1, "window": 3, "hidden": 8, "holdout": 1500,
					"forecast_draws": 256, `+choice+`}`))
			last := outcomes[len(outcomes)-1].Record
			scores, best := last.Metrics[1], sd/math.SqrtPi
			// One step's CRPS has an sd of 0.75 of its mean; 4% more is allowed for what is left to learn.
			if scores.Split != "holdout" || math.Abs(float64(scores.CRPS)/best-1) > 3*0.75/math.Sqrt(holdout)+0.04 {
				t.Errorf("%+v, and the best CRPS is %.3f", scores, best)
			}
			// The coverage errs by the luck of the rows that set the spread, as well as by that of the holdout.
			if math.Abs(float64(scores.Coverage90)-0.9) > 3*0.3*math.Sqrt(1.0/holdout+1.0/800)+0.03 {
				t.Errorf("coverage %.3f", scores.Coverage90)
			}
			want := unit / (2 * best)
			if strings.Contains(choice, "squared") {
				want = unit * unit / (sd * sd)
			}
			// Gamma follows the losses of single particles, which lie above the best loss.
			if ratio := last.Gamma / want; ratio < 0.55 || ratio > 1.25 {
				t.Errorf("gamma %.2f, want about %.2f", last.Gamma, want)
			}
		})
	}
}

func TestKnownCovariatesAreReadAtEachLead(t *testing.T) {
	t.Parallel()
	Slow(t)
	r := newSource()
	var driver float64
	table := makeTable(t, 603, "x,y", func(step, column int) float64 {
		if column == 0 {
			driver = r.NormFloat64()
			return driver
		}
		if step >= 600 {
			return math.NaN()
		}
		return 3*driver + 0.3*r.NormFloat64()
	})
	for _, name := range []string{"gru", "linear"} {
		job := makeJob(t, table, 2, fmt.Sprintf(
			`{"model": %q, "features": "levels", "known": "x", "horizon": 3, "window": 1, "chains": 2,
				"chain_length": 8, "backtest_every": 50}`, name))
		_, last := runJob(t, job)
		drawn, err := job.Forecast(t.Context(), last, 0)
		if err != nil || len(drawn.Forecasts()) != 1+3 {
			t.Fatal(drawn.Forecasts(), err)
		}
		for _, f := range drawn.Forecasts()[1:] {
			if want := 3 * table.Series[0].Numbers[0][f.Step()]; math.Abs(f.Mean-want) > 0.3 {
				t.Errorf("%s, lead %d: mean %.2f, want %.2f", name, f.Lead, f.Mean, want)
			}
		}
	}
}

func TestAForecastGoesAsFarAsTheKnownCovariates(t *testing.T) {
	t.Parallel()
	withFuture := func(steps int) *query.Job {
		data := makeTable(t, 60+steps, "x,y", func(step, column int) float64 {
			if column == 1 && step >= 60 {
				return math.NaN()
			}
			return math.Sin(float64(step * step))
		})
		return makeJob(t, data, 1, `{"known": "x", "horizon": 4}`)
	}
	if obstacle := withFuture(0).Obstacle(0); obstacle == nil || !strings.Contains(obstacle.Error(), `"x"`) {
		t.Errorf("with no future value: %q", obstacle)
	}
	job := withFuture(3)
	drawn, err := job.Forecast(t.Context(), assimilate.State{}, 0)
	if err != nil || len(drawn.Forecasts()) != 1+3 || len(drawn.Paths(0, 1)[0]) != 3 {
		t.Errorf("with three future values: %v, %v", drawn.Forecasts(), err)
	}
	if !strings.Contains(fmt.Sprint(job.Notes()), "covers 3 of the 4") {
		t.Errorf("notes %v", job.Notes())
	}
}

// forBothDefaults runs a test with the settings of a small GRU, and of the learned model.
func forBothDefaults(t *testing.T, test func(t *testing.T, model string)) {
	t.Run("gru", func(t *testing.T) { test(t, quick) })
	t.Run("learned", func(t *testing.T) { test(t, `"chains": 4, "forecast_draws": 64`) })
}

// textOf has all that some outcomes hold.
func textOf(outcomes ...assimilate.Outcome) (text string) {
	for _, out := range outcomes {
		if out.State.Fit != nil {
			text += string(Must(out.State.Fit.Encode()))
			out.State.Fit = nil
		}
		text += fmt.Sprint(out)
	}
	return text
}

func TestResultsDoNotDependOnThreads(t *testing.T) {
	t.Parallel()
	forBothDefaults(t, func(t *testing.T, model string) {
		table, text := tableOf(t, autoregression(260, 1)), `{"horizon": 2, "holdout": 40, `+model+`}`
		one, _ := runJob(t, makeJob(t, table, 1, text))
		several, _ := runJob(t, makeJob(t, table, 3, text))
		if textOf(one...) != textOf(several...) {
			t.Error("the outcomes differ")
		}
	})
}

func TestAnEpisodeDependsOnlyOnWhatItsHashCovers(t *testing.T) {
	t.Parallel()
	forBothDefaults(t, expectHashesToCoverEpisodes)
}

func expectHashesToCoverEpisodes(t *testing.T, model string) {
	y := autoregression(200, 1)
	text := `{"horizon": 3, "episode": 50, "backtest_every": 1, ` + model + `}`
	whole := makeJob(t, tableOf(t, y), 2, text)
	outcomes, _ := runJob(t, whole)

	altered := slices.Clone(y[:170])
	altered[120] *= 3
	other := makeJob(t, tableOf(t, altered), 2, text)
	otherOutcomes, _ := runJob(t, other)
	for i, hash := range other.InputHashes() {
		sameHash := hash == whole.InputHashes()[i]
		sameOutcome := textOf(outcomes[i]) == textOf(otherOutcomes[i])
		if sameHash != (i < 2) || sameOutcome != sameHash {
			t.Errorf("episode %d: same hash %t, same outcome %t", i+1, sameHash, sameOutcome)
		}
	}
	for i, f := range otherOutcomes[2].Backtest {
		if same := reflect.DeepEqual(f, outcomes[2].Backtest[i]); f.Origin <= 120 && !same || f.Origin == 121 && same {
			t.Errorf("the forecast from origin %d: unchanged is %t", f.Origin, same)
		}
	}
	if outcomes[0].Backtest != nil || len(outcomes[0].Record.Metrics) != 0 {
		t.Error("the prior was scored")
	}
}

func TestUnusableSettingsAreRefusedByName(t *testing.T) {
	t.Parallel()
	table := makeTable(t, 60, "flow,rain", func(step, column int) float64 {
		return float64(step * step % (7 + column))
	})
	for text, want := range map[string]string{
		`{"targets": ["flwo"]}`:                  `targets: there is no column "flwo" (did you mean "flow"?)`,
		`{"past": ["t"]}`:                        `past: "t" is the time column`,
		`{"targets": "flow", "known": "flow"}`:   "one role",
		`{"known": "flow", "past": "rain"}`:      "leave one to forecast",
		`{"holdout": 58}`:                        "lower it to 55",
		`{"holdout": 50, "model": "gru"}`:        "lower it to 40",
		`{"score": "kernel"}`:                    "add model=gru",
		`{"hidden": 16}`:                         "add model=gru",
		`{"features": "levels"}`:                 "add model=gru",
		`{"kernel": "santa", "carry_steps": 9}`:  "carry_steps=0",
		`{"model": "gru", "window": 55}`:         "lower window or horizon",
		`{"chains": 4096, "chain_length": 4096}`: "lower islands, chains",
	} {
		_, err := tryJob(table, 1, text)
		if fault.KindOf(err) != fault.Invalid || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v", text, err)
		}
	}
	for rows, text := range map[int]string{14: `{"model": "gru"}`, 4: `{}`} {
		_, err := tryJob(tableOf(t, autoregression(rows, 1)), 1, text)
		if err == nil || !strings.Contains(err.Error(), "too few rows") {
			t.Errorf("%d rows gave %v", rows, err)
		}
	}
}
