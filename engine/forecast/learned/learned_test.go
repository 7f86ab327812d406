package learned

import (
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/forecast/learned/internal/history"
	"github.com/prequel/prequel/engine/forecast/learned/internal/prior"
	"github.com/prequel/prequel/engine/internal/gradcheck"
	"github.com/prequel/prequel/engine/internal/nn"
	"github.com/prequel/prequel/engine/internal/simd"
	"github.com/prequel/prequel/engine/parallel"
	"github.com/prequel/prequel/engine/random"
	"github.com/prequel/prequel/engine/smc"
	"github.com/prequel/prequel/engine/table"
	. "github.com/prequel/prequel/internal/fixture"
)

// testForecaster has a covariate, a target with zeros and a cap, and another with gaps.
func testForecaster() *forecaster {
	const steps = 120
	r := rand.New(rand.NewPCG(1, 2))
	var x, capped, gappy []float64
	for step := range steps {
		x = append(x, r.NormFloat64())
		capped = append(capped, min(max(1+x[step]+r.NormFloat64(), 0), 2.5))
		gappy = append(gappy, []float64{math.NaN(), r.NormFloat64()}[min(r.IntN(6), 1)])
	}
	columns := []string{"x", "capped", "gappy"}
	data := Must(table.New(table.Numbered(), nil, columns, table.Series{Numbers: [][]float64{x, capped, gappy}}))
	task := Must(forecast.NewTask(data, forecast.Roles{Targets: columns[1:], Known: columns[:1]}))
	task.Horizon = 6
	task.Periods = []float64{5}
	return Must((&Model{}).New(task, 1)).(*forecaster)
}

func priorDraw(f *forecaster) []float32 { return smc.NewPrior(f.layout.PriorSD(), 0).Draws(1, 1)[0] }

// fitTo advances from nothing in some calls, each of which goes up to a step.
func fitTo(t *testing.T, f *forecaster, ends ...int) (fit forecast.Fit) {
	var from int
	for _, to := range ends {
		advanced := Must(f.Advance(t.Context(), parallel.NewPool(1), fit, 0, from, to))
		fit = Must(f.DecodeFit(Must(advanced.Encode())))
		from = to
	}
	return fit
}

func TestTheGradientMatchesFiniteDifferences(t *testing.T) {
	t.Parallel()
	f := testForecaster()
	fit := fitTo(t, f, 120)
	_, _, all := fit.Examples()
	examples, weights := smc.Examples([]smc.Block{{From: 5, To: all / 2, End: 0.1}, {From: all / 2, To: all, End: 0.2}})
	loss, theta := fit.Loss(), priorDraw(f)
	simd.Scale(theta, theta, 4) // Near the minimum, the loss's kinks would be as large as its slope.
	grad := slices.Clone(theta)
	loss(0, theta, examples, weights, 0, grad)
	gradcheck.Compare(t, func() float64 { return loss(0, theta, examples, weights, 0, nil) }, theta, grad)
}

func TestAFitDoesNotDependOnHowTheStepsAreDivided(t *testing.T) {
	t.Parallel()
	whole, parts := fitTo(t, testForecaster(), 120).(*fit), fitTo(t, testForecaster(), 7, 50, 51, 120).(*fit)
	remembered := func(f *fit) []float32 { return f.examples.Slice(f.forgotten, f.examples.Rows).Data }
	if !slices.Equal(remembered(whole), remembered(parts)) || whole.experts.of(0) == nil ||
		!reflect.DeepEqual(whole.experts.encoded, parts.experts.encoded) {
		t.Error("the examples or the experts differ")
	}
}

func TestNoExpertSeesTheOutcomeOfAnExample(t *testing.T) {
	t.Parallel()
	const changed = 90
	f, other := testForecaster(), testForecaster()
	for _, target := range other.task.Series[0].Targets {
		for step := changed; step < len(target.Data); step++ {
			target.Data[step] = target.Data[step]/2 + 0.1
		}
	}
	ours, theirs := fitTo(t, f, changed+1).(*fit), fitTo(t, other, changed+1).(*fit)
	if slices.Equal(ours.examples.Data, theirs.examples.Data) {
		t.Fatal("the change has reached no example")
	}
	for i := range ours.examples.Rows {
		if width := f.pool.entryWidth(); !slices.Equal(ours.examples.Row(i)[:width], theirs.examples.Row(i)[:width]) {
			t.Fatalf("the forecast of step %d has changed", ours.steps[i])
		}
	}
	if !reflect.DeepEqual(ours.pending, theirs.pending) {
		t.Error("the forecasts of later steps have changed")
	}
}

// normalRow is N(0, 1), in units of 2 about 10.
func normalRow(link prior.Link) row {
	normal := prior.Distribution{Quantiles: prior.Scores, Link: link}
	return row{Distribution: normal, centre: 10, unit: 2, spread: 1, weight: 1}
}

func TestTheLossIsTheEnergyScoreOfTheDraws(t *testing.T) {
	t.Parallel()
	const draws = 20_000
	r := normalRow(prior.Link{})
	o := networkOutput{support: history.Support{Least: math.Inf(-1)}}
	// One expert, whose weight is a half, would shift by 1 spread and widen by a factor of exp(0.6).
	p := newPool(new(nn.Layout), []string{"only"})
	example := simd.Matrix{Rows: 1, Cols: p.entryWidth() + scoringWidth}
	example.Data = make([]float32, example.Cols)
	example.Data[p.shiftOf(0)] = 1
	example.Data[p.logWidthOf(0)] = 0.6
	scoring := example.Data[p.entryWidth():]
	scoring[atWeight] = 1
	for k, scored := range scoredKnots {
		scoring[atDistances+k] = prior.Scores[scored.knot]
	}
	changes := simd.Matrix{Rows: fixedOutputs, Cols: 1, Data: []float32{0.5, float32(math.Exp(0.3)), 0}}
	scores := make([]float32, draws)
	for i := range scores {
		scores[i] = float32(distuv.UnitNormal.Quantile((float64(i) + 0.5) / draws))
	}
	cell := make([]float64, draws)
	marginal{&o, &r, []simd.Matrix{changes}, 0}.fill(new(nn.Scratch), cell, scores, 1)
	for _, y := range []float64{6, 11, 18} {
		var want float64
		for i, x := range cell { // They are in order.
			want += 2 * (math.Abs(x-y) - x*float64(2*i+1-draws)/draws) / draws / r.unit
		}
		scoring[atMiss] = float32((y - r.centre) / r.unit)
		got := p.pageLoss(new(nn.Scratch), p.pageOf(example), []float32{1}, p.centre, simd.Matrix{})
		if math.Abs(got/want-1) > 0.15 { // Four quantiles stand for an integral.
			t.Errorf("at %g the loss is %.3f, and the draws score %.3f", y, got, want)
		}
	}
}

func TestAtomsGetTheirChancesAndTheRestKeepsItsShape(t *testing.T) {
	t.Parallel()
	const draws = 40_000
	r := normalRow(prior.Link{})
	r.Odds = [2]float32{float32(math.Log(0.3 / 0.5)), float32(math.Log(0.2 / 0.5))}
	o := networkOutput{support: history.Support{HasLow: true, HasHigh: true, High: 100}}
	scores := make([]float32, draws)
	stream := random.Key(1).Stream()
	stream.Normals(scores)
	cell := make([]float64, draws)
	s := new(nn.Scratch)
	changes := simd.Matrix{Rows: fixedOutputs, Cols: 1, Data: []float32{0, 1, float32(o.leadOf(&r).LowOdds)}}
	m := marginal{&o, &r, []simd.Matrix{changes}, 0}
	m.confine(cell, m.fill(s, cell, scores, 1))
	belowTop := slices.DeleteFunc(cell, func(v float64) bool { return v == 100 })
	high := 1 - float64(len(belowTop))/draws
	between := slices.DeleteFunc(belowTop, func(v float64) bool { return v == 0 })
	low := 1 - high - float64(len(between))/draws
	mean, sd := stat.MeanStdDev(between, nil)
	if margin := 4 * 0.5 / math.Sqrt(draws); math.Abs(low-0.3) > margin || math.Abs(high-0.2) > margin {
		t.Errorf("the atoms have chances of %.3f and %.3f", low, high)
	}
	if margin := 4 * 2 / math.Sqrt(draws/2); math.Abs(mean-10) > margin || math.Abs(sd-2) > margin {
		t.Errorf("the rest has a mean of %.3f and an sd of %.3f", mean, sd)
	}
}

func TestAFullLinkGivesTheCorrelationsOfARandomWalk(t *testing.T) {
	t.Parallel()
	const draws, leads = 40_000, 9
	c := newCopula(new(nn.Scratch), draws, new(random.Key(1).Stream()))
	scores := make([][]float64, leads+1)
	for ahead := 1; ahead <= leads; ahead++ {
		for _, v := range c.scores(prior.Link{Share: 20}, 0, ahead) {
			scores[ahead] = append(scores[ahead], float64(v))
		}
	}
	for _, earlier := range []int{1, 4, 8} {
		got := stat.Covariance(scores[earlier], scores[leads], nil)
		if want := math.Sqrt(float64(earlier) / leads); math.Abs(got-want) > 4*math.Sqrt(2.0/(draws/2)) {
			t.Errorf("leads %d and %d have a covariance of %.3f, not %.3f", earlier, leads, got, want)
		}
	}
}

func TestTheWeightsArePartOfTheFingerprint(t *testing.T) {
	t.Parallel()
	f := testForecaster()
	if forecast.FingerprintOf(f) == forecast.FingerprintOf(retrained{f}) {
		t.Error("other weights give the same fingerprint")
	}
}

type retrained struct{ *forecaster }

func (retrained) WeightsDigest() string { return "others" }
