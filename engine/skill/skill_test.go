package skill

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/table"
	. "github.com/prequel/prequel/internal/fixture"
)

const steps, horizon = 6000, 2

// reportOn scores normal forecasts of y = persistence * y[t-1] + N(0, 1). They have the right
// mean plus a shift, and an sd of width times the right one.
func reportOn(persistence, width, shift, disagreement float64, origins int) Report {
	task, forecasts := forecastsOf(persistence, width, shift, disagreement, origins)
	return assess(task, recorded{Forecasts: forecasts})
}

func forecastsOf(persistence, width, shift, disagreement float64, origins int) (*forecast.Task, []forecast.Summary) {
	r, y := rand.New(rand.NewPCG(1, 2)), []float64{0}
	for step := range steps {
		y = append(y, persistence*y[step]+r.NormFloat64())
	}
	roles := forecast.Roles{Targets: []string{"y"}}
	data := Must(table.New(table.Numbered(), nil, roles.Targets, table.Series{Numbers: [][]float64{y[:steps]}}))
	task := Must(forecast.NewTask(data, roles))
	task.Horizon = horizon
	task.Episode = 50
	task.AllowNegative = true
	var forecasts []forecast.Summary
	for origin := steps - origins; origin < steps; origin++ {
		for lead := 1; lead <= horizon; lead++ {
			f := forecast.Summary{Origin: origin, Lead: lead, Disagreement: disagreement}
			normal := distuv.Normal{
				Mu:    math.Pow(persistence, float64(lead))*y[origin-1] + shift,
				Sigma: width * math.Sqrt(1+float64(lead-1)*persistence*persistence),
			}
			f.Mean = normal.Mu
			for i := range f.Quantiles {
				f.Quantiles[i] = normal.Quantile(forecast.QuantileLevel(i))
			}
			forecasts = append(forecasts, f)
		}
	}
	return task, forecasts
}

func TestScoresMatchTheirClosedForms(t *testing.T) {
	t.Parallel()
	const n = 5000
	// The mean pinball loss of a normal's own quantile z is its density there, times its sd.
	var unit float64
	for i := range forecast.QuantileCount {
		unit += 2 * distuv.UnitNormal.Prob(distuv.UnitNormal.Quantile(forecast.QuantileLevel(i))) /
			forecast.QuantileCount
	}
	r := reportOn(0, 1, 0, 0, n)
	if r.Leads[0].Cases != n || r.Leads[1].Cases != n-1 {
		t.Errorf("%d and %d cases", r.Leads[0].Cases, r.Leads[1].Cases)
	}
	for name, c := range map[string]struct{ got, want, sd float64 }{
		"CRPS":           {float64(r.Leads[0].Model.CRPS), unit, 0.45},
		"naive CRPS":     {float64(r.Leads[0].Naive.CRPS), unit * math.Sqrt2, 0.8},
		"coverage":       {float64(r.Leads[1].Model.Coverage90), 0.9, 0.3},
		"naive coverage": {float64(r.Leads[1].Naive.Coverage90), 0.9, 0.35},
		"first PIT bin":  {r.PIT[0], 0.1, 0.3},
		"last PIT bin":   {r.PIT[PITBins-1], 0.1, 0.3},
	} {
		if math.Abs(c.got-c.want) > 4*c.sd/math.Sqrt(n) {
			t.Errorf("%s is %.4f, want %.4f", name, c.got, c.want)
		}
	}
}

func TestTheVerdictSaysWhatIsWrong(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		report     Report
		says, only string // a phrase, and the topics that warn
	}{
		"right":            {reportOn(0.6, 1, 0, 0, 2000), "beats a naive forecast", ""},
		"a random walk":    {reportOn(1, 1, 0, 0, 2000), "not beat a naive forecast from the last value", "accuracy"},
		"white noise":      {reportOn(0, 1, 0, 0, 2000), "does not beat a naive forecast from the mean", "accuracy"},
		"overconfident":    {reportOn(0.6, 0.7, 0, 0, 2000), "too narrow", "intervals"},
		"too cautious":     {reportOn(0.6, 1.4, 0, 0, 2000), "wider than", "intervals"},
		"islands disagree": {reportOn(0.6, 1, 0, 0.5, 2000), "islands disagree", "islands"},
		"biased":           {reportOn(0.6, 1.1, 0.55, 0, 2000), "run high", "accuracybias"},
		"too soon":         {reportOn(0.6, 1, 0, 0, 6), "Too few", ""},
	} {
		var text, warned string
		for _, finding := range c.report.Findings {
			text += finding.Text
			if finding.Tone == "warn" {
				warned += finding.Topic
			}
		}
		if !strings.Contains(text, c.says) || warned != c.only {
			t.Errorf("%s: %+v", name, c.report.Findings)
		}
	}
}

func TestAPointMassThatComesTrueFillsThePITEvenly(t *testing.T) {
	t.Parallel()
	var s sums
	s.add(forecast.Quantiles{}, 0)
	if s.covered != 1 || s.crps != 0 || math.Abs(s.inside-0.9) > 1e-9 || math.Abs(s.pit[3]-0.1) > 1e-9 {
		t.Errorf("%+v", s)
	}
}

func findingOn(topic string, r Report) Finding {
	if i := slices.IndexFunc(r.Findings, func(f Finding) bool { return f.Topic == topic }); i >= 0 {
		return r.Findings[i]
	}
	return Finding{}
}

func TestTheVerdictSaysWhatThePosteriorAdds(t *testing.T) {
	t.Parallel()
	task, right := forecastsOf(0.6, 1, 0, 0, 2000)
	_, shifted := forecastsOf(0.6, 1, 1, 0, 2000)
	for tone, both := range map[string]recorded{
		"good": {right, shifted}, "warn": {shifted, right}, "unknown": {right, right}, "": {right, nil},
	} {
		if got := findingOn("prior", assess(task, both)); got.Tone != tone {
			t.Errorf("want the tone %q, got %+v", tone, got)
		}
	}
}

func TestTheVerdictSeesACycleAndAWrongMean(t *testing.T) {
	t.Parallel()
	const period = 7
	r := rand.New(rand.NewPCG(1, 2))
	y := make([]float64, 1400)
	for step := range y {
		y[step] = float64(20+10*(step%period)) + r.NormFloat64()
	}
	roles := forecast.Roles{Targets: []string{"y"}}
	data := Must(table.New(table.Numbered(), nil, roles.Targets, table.Series{Numbers: [][]float64{y}}))
	task := Must(forecast.NewTask(data, roles))
	task.Horizon = 1
	task.Episode = 50
	task.Periods = []float64{period}
	for factor, says := range map[float64]string{1: "", 8: "Its means add up to 8 times what was observed."} {
		var forecasts []forecast.Summary
		for origin := len(y) / 2; origin < len(y); origin++ {
			truth := distuv.Normal{Mu: float64(20 + 10*(origin%period)), Sigma: 1}
			f := forecast.Summary{Origin: origin, Lead: 1, Mean: factor * truth.Mu}
			for i := range f.Quantiles {
				f.Quantiles[i] = truth.Quantile(forecast.QuantileLevel(i))
			}
			forecasts = append(forecasts, f)
		}
		report := assess(task, recorded{Forecasts: forecasts})
		// The last cycle's value has twice the error's variance, and smoothing learns the cycle better than that. The
		// ratio's standard error is about 0.04.
		ratio := float64(report.All.Best.CRPS / report.All.Model.CRPS)
		if report.BestRule != "exponential smoothing" || ratio < 1-0.12 || ratio > math.Sqrt2-0.12 {
			t.Errorf("the best rule is %s, with %.2f times the CRPS", report.BestRule, ratio)
		}
		if got := findingOn("mean", report).Text; got != says {
			t.Errorf("means %g times too high: %q", factor, got)
		}
	}
}

func TestManySeriesMakeUpForFewOrigins(t *testing.T) {
	t.Parallel()
	const length = 40
	for count, topic := range map[int]string{20: "evidence", 200: "accuracy"} {
		r := rand.New(rand.NewPCG(1, 2))
		var all []table.Series
		var forecasts []forecast.Summary
		for series := range count {
			y := make([]float64, length)
			for step := range y {
				y[step] = r.NormFloat64()
			}
			all = append(all, table.Series{Key: []string{strconv.Itoa(series)}, Numbers: [][]float64{y}})
			f := forecast.Summary{Series: series, Origin: length - 1, Lead: 1}
			for i := range f.Quantiles {
				f.Quantiles[i] = distuv.UnitNormal.Quantile(forecast.QuantileLevel(i))
			}
			forecasts = append(forecasts, f)
		}
		roles := forecast.Roles{Targets: []string{"y"}}
		task := Must(forecast.NewTask(Must(table.New(table.Numbered(), []string{"id"}, roles.Targets, all...)), roles))
		task.Horizon = 1
		task.Episode = 10
		if found := assess(task, recorded{Forecasts: forecasts}).Findings[0]; found.Topic != topic {
			t.Errorf("%d series: %s", count, found.Text)
		}
	}
}

func TestIntervalsAreCalledRightOnlyOnEvidence(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		covered, uncertainty float64
		tone                 string
	}{
		{0.58, 0.2, "unknown"}, {0.9, 0.1, "unknown"}, {0.8, 0.06, "unknown"}, {1, 0.07, "unknown"},
		{0.88, 0.03, "good"}, {0.87, 0.005, "good"}, {0.58, 0.1, "warn"}, {0.98, 0.01, "warn"},
	} {
		held := &tally{cases: 1, model: sums{covered: c.covered, inside: c.covered}}
		if f := judgeIntervals(held, c.uncertainty); f.Tone != c.tone {
			t.Errorf("%+v gives %+v", c, f)
		}
	}
}

type recorded struct{ Forecasts, Prior []forecast.Summary }

func assess(task *forecast.Task, r recorded) Report {
	a := NewAssessment(task, 0)
	for _, f := range r.Forecasts {
		a.Add(f)
	}
	for _, f := range r.Prior {
		a.AddPrior(f)
	}
	return a.Report()
}
