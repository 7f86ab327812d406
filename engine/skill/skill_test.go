package skill

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/table"
	. "github.com/prequel/prequel/internal/fixture"
)

const steps, horizon = 6000, 2

// assess scores normal forecasts of y = persistence * y[t-1] + N(0, 1). They have the right
// mean plus a shift, and an sd of width times the right one.
func assess(persistence, width, shift, disagreement float64, origins int) Report {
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
			for i := range f.Quantiles {
				f.Quantiles[i] = normal.Quantile(forecast.QuantileLevel(i))
			}
			forecasts = append(forecasts, f)
		}
	}
	return Assess(task, forecasts, 0)
}

func TestScoresMatchTheirClosedForms(t *testing.T) {
	const n = 5000
	// The mean pinball loss of a normal's own quantile z is its density there, times its sd.
	var unit float64
	for i := range forecast.QuantileCount {
		unit += 2 * distuv.UnitNormal.Prob(distuv.UnitNormal.Quantile(forecast.QuantileLevel(i))) /
			forecast.QuantileCount
	}
	r := assess(0, 1, 0, 0, n)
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
	for name, c := range map[string]struct {
		report     Report
		says, only string // a phrase, and the topics that warn
	}{
		"right":            {assess(0, 1, 0, 0, 2000), "beats a naive forecast", ""},
		"a random walk":    {assess(1, 1, 0, 0, 2000), "does not beat", "accuracy"},
		"overconfident":    {assess(0, 0.7, 0, 0, 2000), "too narrow", "intervals"},
		"too cautious":     {assess(0, 1.4, 0, 0, 2000), "wider than", "intervals"},
		"islands disagree": {assess(0, 1, 0, 0.5, 2000), "islands disagree", "islands"},
		"biased":           {assess(0, 1.1, 0.5, 0, 2000), "run high", "bias"},
		"too soon":         {assess(0, 1, 0, 0, 6), "Too few", ""},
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
	var s sums
	s.add(forecast.Quantiles{}, 0)
	if s.covered != 1 || s.crps != 0 || math.Abs(s.inside-0.9) > 1e-9 || math.Abs(s.pit[3]-0.1) > 1e-9 {
		t.Errorf("%+v", s)
	}
}
