package assimilate_test

import (
	"fmt"
	"math"
	"reflect"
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
	"github.com/prequel/prequel/engine/table"
	"github.com/prequel/prequel/examples"
	. "github.com/prequel/prequel/internal/fixture"
)

// regionsOf has a series for each list. Each pair of them is in one country, and the day's parity is a column too.
func regionsOf(column string, values [][]float64) *table.Table {
	file := []byte("t,region,country,parity,size," + column)
	for region, own := range values {
		for step, v := range own {
			file = fmt.Appendf(file, "\n%d,r%d,c%d,p%d,%d,%g", step, region, region/2, step%2, region, v)
		}
	}
	return Must(ingest.Read(file, ingest.Options{Time: []string{"t"}, Series: []string{"region"}}))
}

// exactRegions is the posterior of mu, tau and each level, where mu ~ normal(0, 2), tau ~ halfnormal(1), and each of
// some means is normal about its level. It sums over a grid of mu and tau.
func exactRegions(means []float64, variance float64) []distuv.Normal {
	var total float64
	first, second := make([]float64, 2+len(means)), make([]float64, 2+len(means))
	for _, mu := range floats.Span(make([]float64, 400), -4, 4) {
		for _, tau := range floats.Span(make([]float64, 400), 0.005, 3.995) {
			weight := math.Exp(-mu*mu/8 - tau*tau/2)
			for _, mean := range means {
				weight *= distuv.Normal{Mu: mu, Sigma: math.Sqrt(tau*tau + variance)}.Prob(mean)
			}
			total += weight
			share := tau * tau / (tau*tau + variance)
			add := func(k int, mean, variance float64) {
				first[k] += weight * mean
				second[k] += weight * (mean*mean + variance)
			}
			add(0, mu, 0)
			add(1, tau, 0)
			for k, mean := range means {
				add(2+k, mu+share*(mean-mu), share*variance)
			}
		}
	}
	exact := make([]distuv.Normal, len(first))
	for k, sum := range first {
		exact[k] = distuv.Normal{Mu: sum / total, Sigma: math.Sqrt(second[k]/total - sum*sum/total/total)}
	}
	return exact
}

func TestRegionsThatShareAPriorHaveTheExactPosterior(t *testing.T) {
	t.Parallel()
	Slow(t)
	const regions, steps = 12, 10
	for _, noise := range []float64{0.05, 3} { // The data say much of each level, or little.
		r := newSource()
		values, means := make([][]float64, regions), make([]float64, regions)
		for k := range values {
			level := 1 + 0.6*r.NormFloat64()
			for range steps {
				values[k] = append(values[k], level+noise*r.NormFloat64())
			}
			means[k] = stat.Mean(values[k], nil)
		}
		text := formulaSettings(fmt.Sprintf("mu ~ normal(0, 2); tau ~ halfnormal(1); level[region] ~ normal(mu, tau); "+
			"observe y ~ normal(level[region], %g)", noise), `"score": "log", "horizon": 1, "members": 8`)
		job := makeJob(t, regionsOf("y", values), 2, text)
		outcomes, _ := runJob(t, job)
		for k, want := range exactRegions(means, noise*noise/steps) {
			got, miss := outcomes[len(outcomes)-1].Record.Quantities[k], 3.5/math.Sqrt(effectiveDraws)
			if math.Abs(got.Mean-want.Mu) > miss*want.Sigma || math.Abs(got.SD/want.Sigma-1) > miss {
				t.Errorf("with a noise of %g, %s is %.3f ± %.3f, and not %.3f ± %.3f", noise,
					job.Mechanism.Quantities()[k], got.Mean, got.SD, want.Mu, want.Sigma)
			}
		}
	}
}

func TestAnIndexNamesOrDescribesTheSeries(t *testing.T) {
	t.Parallel()
	y := autoregression(10, 1)
	data := regionsOf("y", [][]float64{y, y, y, y})
	for lines, want := range map[string]string{
		"m[country] ~ normal(0, 1); a[region] ~ normal(m[country], 1); report b[region] = 2 * a[region]; " +
			"observe y ~ normal(a[region], 1)": "m[c0] m[c1] a[r0] a[r1] a[r2] a[r3] b[r0] b[r1] b[r2] b[r3] [1 5 9]",
		"input size; a[region] ~ normal(size, 1); observe y ~ normal(a[region], 1)": "a[r0] a[r1] a[r2] a[r3] [3]",
		"a[parity] ~ normal(0, 1); observe y ~ normal(a[parity], 1)": `line 1, column 1: an index must name or ` +
			`describe the series, but column "parity" changes within the series "r0"`,
		"a[county] ~ normal(0, 1); observe y ~ normal(a[county], 1)":                  `did you mean "country"`,
		"input size; a[country] ~ normal(size, 1); observe y ~ normal(a[country], 1)": "size differs between the rows",
	} {
		job, err := tryJob(data, 1, formulaSettings(lines, `"horizon": 1`))
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprint(strings.Join(job.Mechanism.Quantities(), " "), " ", job.Mechanism.QuantitiesOf(3))
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s: %s", lines, got)
		}
	}
}

// smoothed is the smoother of Rauch, Tung and Striebel for a hiddenAutoregression.
func smoothed(y []float64, a float64) []distuv.Normal {
	_, states := kalman(y, a)
	for step := len(y) - 2; step >= 0; step-- {
		s, later := &states[step], states[step+1]
		predicted := a*a*s.Sigma*s.Sigma + 1
		gain := a * s.Sigma * s.Sigma / predicted
		s.Mu += gain * (later.Mu - a*s.Mu)
		s.Sigma = math.Sqrt(s.Sigma*s.Sigma + gain*gain*(later.Sigma*later.Sigma-predicted))
	}
	return states
}

func TestSmoothedStatesAreThoseOfTheKalmanSmoother(t *testing.T) {
	t.Parallel()
	Slow(t)
	y := noisyAutoregression(60)
	for step := 20; step < 26; step++ { // Hindsight says most of a gap.
		y[step] = math.NaN()
	}
	want := smoothed(y, 0.95)
	for name, c := range map[string][2]string{
		"the log score":     {"observe y ~ normal(x, 1)", "log"},
		"a density":         {"observe y ~ normal(x, 1)", "energy"},
		"the Kalman update": {"draw e ~ normal(0, 1); observe y = x + e", "energy"},
		"many lags":         {"observe y ~ normal(x + lag(x, 20) / 1000, 1)", "energy"},
	} {
		lines := strings.Replace(hiddenAutoregression, "uniform(-1, 1)", "uniform(0.949, 0.951)", 1) + c[0]
		job := makeJob(t, tableOf(t, y), 2, formulaSettings(lines, `"horizon": 1, "score": "`+c[1]+`"`))
		var misses, widths []float64
		of := query.Following{Members: job.Members(), IsSmoothed: true}
		Check(job.FollowHidden(t.Context(), job.PriorState(), of, func(step int, hidden []assimilate.Marginal) {
			if step < len(y) {
				misses = append(misses, math.Abs(hidden[0].Mean-want[step].Mu)/want[step].Sigma)
				widths = append(widths, hidden[0].SD/want[step].Sigma)
			}
		}))
		// Each of 128 particles gives at least one independent path.
		miss, width := stat.Mean(misses, nil), stat.Mean(widths, nil)
		if len(misses) != len(y) || miss > 2/math.Sqrt(128) || math.Abs(width-1) > 0.12 {
			t.Errorf("%s: %d steps miss by %.2f sds, and are %.2f times as wide", name, len(misses), miss, width)
		}
	}
}

func TestAFilterIsCarriedOnlyOverTheSameData(t *testing.T) {
	t.Parallel()
	y := noisyAutoregression(30)
	forecastOf := func(comment string) any {
		text := formulaSettings(hiddenAutoregression+"observe y ~ normal(x, 1) # "+comment,
			`"horizon": 1, "episode": 10`)
		job := makeJob(t, tableOf(t, y), 1, text)
		state := job.PriorState()
		return Must(job.Forecast(t.Context(), state, 0)).Forecasts()
	}
	before := forecastOf("carried")
	y[28] += 5
	after := forecastOf("carried")
	if reflect.DeepEqual(after, before) || !reflect.DeepEqual(after, forecastOf("fresh")) {
		t.Error("a corrected value does not give what a fresh filter does")
	}
}

func BenchmarkFiftyRegions(b *testing.B) {
	var values [][]float64
	for region := range 50 {
		admissions, _ := simulate.Wave(100, random.Key(region))
		values = append(values, admissions)
	}
	text := fmt.Sprintf(`{"model": "formula", "formula": %q, "horizon": 4}`, examples.Text("renewal.model"))
	for b.Loop() {
		outcomes, _ := runJob(b, makeJob(b, regionsOf("admissions", values), 0, text))
		b.ReportMetric(outcomes[len(outcomes)-1].Record.Disagreement, "disagreement")
	}
}

// Each row makes a new job, as an append does, which redoes the last episode and forecasts.
func BenchmarkFormulaAppend(b *testing.B) {
	const appends = 100
	for _, steps := range []int{2000, 20_000} {
		b.Run(fmt.Sprint(steps, " steps"), func(b *testing.B) {
			y := noisyAutoregression(steps + appends)
			text := formulaSettings(hiddenAutoregression+"observe y ~ normal(x, 1)", `"horizon": 1, "follow": true`)
			first := makeJob(b, tableOf(b, y[:steps]), 0, text)
			_, state := runJob(b, first)
			var tables []*table.Table
			for rows := 1; rows <= appends; rows += 10 {
				tables = append(tables, tableOf(b, y[:steps+rows]))
			}
			for i := 0; b.Loop(); i++ {
				job := Must(newJob(first.Settings, tables[i%len(tables)], parallel.NewPool(0)))
				out := Must(job.Assimilate(b.Context(), state, nil, kind.Alone))
				Must(job.Forecast(b.Context(), out.State, 0))
			}
		})
	}
}
