package assimilate_test

import (
	"bytes"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/prequel/prequel/engine/assimilate"
	"github.com/prequel/prequel/engine/forecasting/query"
	"github.com/prequel/prequel/engine/ingest"
	"github.com/prequel/prequel/engine/kind"
	"github.com/prequel/prequel/engine/parallel"
	"github.com/prequel/prequel/engine/random"
	"github.com/prequel/prequel/engine/simulate"
	"github.com/prequel/prequel/engine/smc"
	"github.com/prequel/prequel/engine/table"
	"github.com/prequel/prequel/examples"
	. "github.com/prequel/prequel/internal/fixture"
)

// formulaSettings takes lines that are parted by "; ", and more members of a JSON object.
func formulaSettings(lines, others string) string {
	return fmt.Sprintf(`{"model": "formula", "formula": %q, %s}`, strings.ReplaceAll(lines, "; ", "\n"), others)
}

const hiddenAutoregression = "a ~ uniform(-1, 1); state x ~ normal(0, 1); next x ~ normal(a * x, 1); "

func noisyAutoregression(steps int) []float64 {
	r, y := newSource(), make([]float64, steps)
	x := r.NormFloat64()
	for step := range y {
		x = 0.7*x + r.NormFloat64()
		y[step] = x + r.NormFloat64()
		if step%17 == 5 {
			y[step] = math.NaN()
		}
	}
	return y
}

// kalman returns the log likelihood of a hiddenAutoregression, and its state after each step.
func kalman(y []float64, a float64) (logLikelihood float64, states []distuv.Normal) {
	mean, variance := 0.0, 1.0
	for _, v := range y {
		mean *= a
		variance = a*a*variance + 1
		if table.Observed(v) {
			logLikelihood += distuv.Normal{Mu: mean, Sigma: math.Sqrt(variance + 1)}.LogProb(v)
			mean += variance / (variance + 1) * (v - mean)
			variance /= variance + 1
		}
		states = append(states, distuv.Normal{Mu: mean, Sigma: math.Sqrt(variance)})
	}
	return logLikelihood, states
}

// exactPosterior returns the exact posterior of a, with the log of the evidence.
func exactPosterior(y []float64) (mean, sd, logEvidence float64) {
	grid := floats.Span(make([]float64, 400), -0.9975, 0.9975)
	weights := make([]float64, len(grid))
	for i, a := range grid {
		weights[i], _ = kalman(y, a)
	}
	total := floats.LogSumExp(weights)
	for i := range weights {
		weights[i] = math.Exp(weights[i] - total)
	}
	mean, sd = stat.PopMeanStdDev(grid, weights)
	return mean, sd, total - math.Log(float64(len(grid)))
}

// effectiveDraws is about what the 512 particles of a job are worth.
const effectiveDraws = 60

func TestTheLogScoreGivesBayesPosteriorAndEvidence(t *testing.T) {
	t.Parallel()
	Slow(t)
	y := noisyAutoregression(80)
	text := formulaSettings(hiddenAutoregression+"observe y ~ normal(x, 1)", `"score": "log", "horizon": 1`)
	outcomes, last := runJob(t, makeJob(t, tableOf(t, y), 2, text))
	got := outcomes[len(outcomes)-1].Record.Quantities[0]
	mean, sd, logEvidence := exactPosterior(y)
	if miss := 3 / math.Sqrt(effectiveDraws); math.Abs(got.Mean-mean) > miss*sd || math.Abs(got.SD/sd-1) > miss {
		t.Errorf("a is %.3f ± %.3f, and by the Kalman filter %.3f ± %.3f", got.Mean, got.SD, mean, sd)
	}
	if got := (last.Islands[0].LogEvidence + last.Islands[1].LogEvidence) / 2; math.Abs(got-logEvidence) > 0.5 {
		t.Errorf("the log evidence is %.2f, not %.2f", got, logEvidence)
	}
}

func TestHiddenStatesAreThoseOfTheKalmanFilter(t *testing.T) {
	t.Parallel()
	Slow(t)
	y := noisyAutoregression(100)
	for name, observation := range map[string]string{
		"a density": "observe y ~ normal(x, 1)", "the Kalman update": "draw e ~ normal(0, 1); observe y = x + e",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			job := makeJob(t, tableOf(t, y), 2, formulaSettings(hiddenAutoregression+observation, `"horizon": 2`))
			outcomes, last := runJob(t, job)
			got := outcomes[len(outcomes)-1].Record.Quantities[0]
			if mean, sd, _ := exactPosterior(y); math.Abs(got.Mean-mean) > sd || got.SD < sd/2 || got.SD > 2*sd {
				t.Errorf("a is %.3f ± %.3f, and by Bayes' rule %.3f ± %.3f", got.Mean, got.SD, mean, sd)
			}
			_, want := kalman(append(slices.Clone(y), math.NaN(), math.NaN()), got.Mean)
			var misses, widths []float64
			of := query.Following{Members: job.Members()}
			Check(job.FollowHidden(t.Context(), last, of, func(step int, hidden []assimilate.Marginal) {
				misses = append(misses, math.Abs(hidden[0].Mean-want[step].Mu)/want[step].Sigma)
				widths = append(widths, hidden[0].SD/want[step].Sigma)
			}))
			// The particles share the noise of 64 members, of which weighting leaves about half.
			miss, width := stat.Mean(misses, nil), stat.Mean(widths, nil)
			if len(misses) != len(want) || miss > 1.5/math.Sqrt(32) || math.Abs(width-1) > 0.1 {
				t.Errorf("%d steps miss by %.2f sds, and are %.2f times as wide", len(misses), miss, width)
			}
		})
	}
}

func TestSeriesShareTheirParametersAndOutliersDragOnlyTheLikelihood(t *testing.T) {
	t.Parallel()
	Slow(t)
	const series, steps = 3, 60
	r := newSource()
	file := []byte("id,t,y\n")
	for id := range series {
		for step := 1; step <= steps; step++ {
			outlier := float64(60 * (step % 20 / 19))
			file = fmt.Appendf(file, "s%d,%d,%g\n", id, step+7*id, 0.5*float64(step)+r.NormFloat64()+outlier)
		}
	}
	const ramp = "a ~ normal(0, 1); state x = 0; next x = x + a; observe y ~ normal(x, 1)"
	slopeBy := func(score string) assimilate.Marginal {
		text := formulaSettings(ramp, `"horizon": 1, "backtest_every": 50, "chains": 4, "score": "`+score+`"`)
		outcomes, _ := runJob(t, makeJob(t, Must(ingest.Read(file, ingest.Options{})), 2, text))
		return outcomes[len(outcomes)-1].Record.Quantities[0]
	}
	// The line's own sd is 1 / sqrt(sum t²), which is 0.002. Least squares is pulled up by 0.095.
	if energy, log := slopeBy("energy"), slopeBy("log"); math.Abs(energy.Mean-0.5) > 0.01 || log.Mean < 0.58 {
		t.Errorf("the slope is %.3f by the energy score, and %.3f by the likelihood", energy.Mean, log.Mean)
	}
}

func TestAFormulaGivesTheSameBytesWhenResumedOnMoreRowsAndThreads(t *testing.T) {
	t.Parallel()
	Slow(t)
	y := noisyAutoregression(60)
	for _, score := range []string{"energy", "log"} {
		text := formulaSettings(hiddenAutoregression+"observe y ~ normal(x + lag(y) / 10, 1)",
			`"horizon": 3, "episode": 10, "chains": 4, "chain_length": 6, "score": "`+score+`"`)
		whole := makeJob(t, tableOf(t, y), 1, text)
		want, _ := runJob(t, whole)
		early, _ := runJob(t, makeJob(t, tableOf(t, y[:35]), 2, text))
		state := early[2].State
		for episode := 3; episode < len(want); episode++ {
			fresh := Must(newJob(whole.Settings, tableOf(t, y), parallel.NewPool(3)))
			out := Must(fresh.Assimilate(t.Context(), state, nil, kind.Alone))
			state = out.State
			if !reflect.DeepEqual(out.Backtest, want[episode].Backtest) ||
				!bytes.Equal(Must(fresh.EncodeState(state)), Must(whole.EncodeState(want[episode].State))) {
				t.Fatalf("under the %s score, episode %d differs", score, episode+1)
			}
		}
	}
}

func TestBadModelsAndBadValues(t *testing.T) {
	t.Parallel()
	y := slices.Repeat([]float64{3, 4, 2, 5}, 10)
	y[22] = 2.5
	failureOf := func(lines, others string) string {
		job, err := tryJob(tableOf(t, y), 2, formulaSettings("a ~ uniform(0, 9); "+lines, others))
		var out assimilate.Outcome
		for err == nil && out.State.Episode < job.Episodes() {
			out, err = job.Assimilate(t.Context(), out.State, nil, kind.Alone)
		}
		if err != nil {
			return err.Error()
		}
		return fmt.Sprint("it ends, with ", job.Notes())
	}
	const quick = `"horizon": 2, "chains": 4, "chain_length": 8`
	for _, c := range []struct{ lines, others, want string }{
		{"observe y ~ poisson(a)", quick, "it ends, with [{value_impossible"},
		{"observe y ~ poisson(a)", quick + `, "score": "log"`, "at 22 (t = 23): line 2: the model cannot give the 2.5"},
		{"state x = 1; next x = x * 1000^(a - 3); observe y ~ normal(x, 1)", quick, "it ends"},
		{"state x = 13; next x = x - 1; observe y ~ normal(a, sqrt(x))", quick, "at 13 (t = 14): line 4: normal needs"},
		{"state x = -1; observe y ~ poisson(x)", quick, "every particle, the last of them at 0 (t = 1): line 3"},
		{"observe y ~ normal(lag(y, 50), a)", quick, "reads 50 steps back, and there are only 40"},
		{"report r = log(a - 8.9); observe y ~ normal(a, 9)", quick, "it ends"},
		{"observe y = a", `"score": "log"`, "score=log needs a density, and line 2"},
		{"observe z = a", quick, `formula: `},
		{"observe y = a", `"past": "y"`, "leave out targets, known and past"},
		{"observe y = a", `"kernel": "hmc"`, "only kernel=metropolis"},
	} {
		if got := failureOf(c.lines, c.others); !strings.Contains(got, c.want) {
			t.Errorf("%s: %s", c.lines, got)
		}
	}
}

func BenchmarkFormula(b *testing.B) {
	b.Run("an epidemic of 70 days", func(b *testing.B) {
		var file bytes.Buffer
		Check(simulate.WriteEpidemicCSV(b.Context(), &file, 70, 1))
		text := fmt.Sprintf(`{"model": "formula", "formula": %q, "horizon": 1}`, examples.Text("epidemic.model"))
		for b.Loop() {
			runJob(b, makeJob(b, Must(ingest.Read(file.Bytes(), ingest.Options{})), 0, text))
		}
	})
	for _, steps := range []int{400, 4000} {
		b.Run(fmt.Sprint("a hidden autoregression of ", steps), func(b *testing.B) {
			text := formulaSettings(hiddenAutoregression+"observe y ~ normal(x, 1)", `"horizon": 1`)
			for b.Loop() {
				runJob(b, makeJob(b, tableOf(b, noisyAutoregression(steps)), 0, text))
			}
		})
	}
}

func TestIslandsThatDisagreeAboutAParameterAreReported(t *testing.T) {
	t.Parallel()
	text := formulaSettings("a ~ normal(0, 1); b ~ normal(0, 1); observe y ~ normal(a + b, 1)", `"horizon": 1`)
	job := makeJob(t, tableOf(t, autoregression(20, 1)), 1, text)
	state := job.PriorState()
	if found := job.JudgeParameters(state); found != nil {
		t.Errorf("draws from the prior give %v", found)
	}
	for _, theta := range state.Islands[0].Particles {
		theta[1] += 2
	}
	if found := job.JudgeParameters(state); len(found) != 1 || !strings.Contains(found[0].Text, `about "b", so`) {
		t.Errorf("a gap of two sds gives %v", found)
	}
}

// A loss that jumps about would trap the chains in its dips.
func TestTheLossOfContinuousStatesIsSmoothInTheParameters(t *testing.T) {
	t.Parallel()
	const second = "state z = 0; next z ~ normal(z / 2, 0.3); observe y ~ normal(x + z, 1)"
	text := formulaSettings(hiddenAutoregression+second, `"horizon": 1`)
	l := makeJob(t, tableOf(t, noisyAutoregression(1000)), 1, text).Learning()
	examples, weights := smc.Examples([]smc.Block{{To: len(l.Examples()), End: 1}})
	losses := Must(l.Losses(t.Context(), [][]float32{{0.999}, {1}, {1.001}}, examples, weights, random.Key(0).At))
	if bend := losses[0] - 2*losses[1] + losses[2]; math.Abs(bend) > 0.01 {
		t.Errorf("the losses are %g", losses)
	}
}

func TestAVagueStartAndASpikeLeaveThePosteriorInPlace(t *testing.T) {
	t.Parallel()
	Slow(t)
	const model = "q ~ lognormal(0, 1); state x ~ normal(0, 10000); next x ~ normal(x, q); observe y ~ normal(x, 0.5)"
	r, y := newSource(), make([]float64, 120)
	x := 1000.0
	for step := range y {
		x += r.NormFloat64()
		y[step] = x + 0.5*r.NormFloat64()
	}
	y[70] += 300
	outcomes, _ := runJob(t, makeJob(t, tableOf(t, y), 2, formulaSettings(model, `"horizon": 1, "chains": 8`)))
	if q := outcomes[len(outcomes)-1].Record.Quantities[0]; math.Abs(q.Mean-1) > 3*q.SD || q.SD > 0.3 {
		t.Errorf("q is %.2f ± %.2f, not 1", q.Mean, q.SD)
	}
}

func TestBlanksAheadDoNotStopAForecast(t *testing.T) {
	t.Parallel()
	data := Must(ingest.Read([]byte("day,y,u,dose\n1,1,1,\n2,2,2,5\n3,1,1,\n4,2,2,\n5,3,3,\n6,,,\n7,,8,\n"),
		ingest.Options{}))
	const model = "a ~ normal(0, 1); input u; input dose; state x = 0; x += dose; observe y = x + u"
	job := makeJob(t, data, 1, formulaSettings(model, `"horizon": 3`))
	path := Must(job.Forecast(t.Context(), job.PriorState(), 0)).Paths(0, 1)[0]
	if !slices.Equal(path, []float64{8, 13}) {
		t.Errorf("the path is %g", path)
	}
}
