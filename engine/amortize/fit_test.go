package amortize

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/prequel/prequel/examples"
	. "github.com/prequel/prequel/internal/fixture"
)

// setOf writes the rows of a data set, whose columns are x and y.
func setOf(name string, rows int, y func(x float64) float64) (file string) {
	for row := range rows {
		x := 4*float64(row)/float64(rows) - 2
		file += fmt.Sprintf("%s,%g,%g\n", name, x, y(x))
	}
	return file
}

func TestEachKindOfMisfitIsNamedAndSoundDataPasses(t *testing.T) {
	t.Parallel()
	Slow(t)
	const line = "a ~ normal(0, 3)\nb ~ normal(0, 3)\ns ~ halfnormal(3)\ninput x\nobserve y ~ normal(a + b * x, s)"
	r := rand.New(rand.NewPCG(1, 2))
	file := "dataset,x,y\n" + setOf("bend", 80, func(x float64) float64 { return 3*x + x*x + r.NormFloat64() })
	file += setOf("outlier", 80, func(x float64) float64 {
		if x == 0 {
			return 12
		}
		return 9*x + r.NormFloat64()
	})
	const soundSets = 12
	for range soundSets {
		file += setOf(fmt.Sprint("sound", len(file)), 80, func(x float64) float64 { return 1 + x + r.NormFloat64() })
	}
	// With only 25 draws from each island, their means would seem to disagree in about one data set of 20.
	answers := run(t, makeJob(line, `"samples": 400`, file)).Answers
	for _, a := range answers[:2] {
		if a.Grade != PoorFit || a.Statistic != "residual_"+a.Dataset || !strings.Contains(a.Failure, `"y"`) {
			t.Errorf("%s: %+v", a.Dataset, a.Fit)
		}
	}
	for _, a := range answers[2 : 2+soundSets] {
		if a.Grade != GoodFit || a.Conflict != "" {
			t.Errorf("%+v %s", a.Fit, a.Conflict)
		}
	}
}

func TestAPoissonModelFailsOnCountsThatVaryTooMuch(t *testing.T) {
	t.Parallel()
	r := rand.New(rand.NewPCG(1, 2))
	file := "dataset,x,y\n" + setOf("wild", 50, func(float64) float64 { return math.Round(20 * r.ExpFloat64()) })
	a := run(t, makeJob("m ~ lognormal(3, 1)\nobserve y ~ poisson(m)", "", file)).Answers[0]
	if a.Verdict != Sampled || a.Grade != PoorFit || a.Statistic != "sd" {
		t.Errorf("%s, %+v", a.Verdict, a.Fit)
	}
}

func TestACultureThatDiesIsNoLogisticGrowth(t *testing.T) {
	t.Parallel()
	file := "dataset,t,y\n"
	for day, y := range []float64{2.3, 5.4, 13, 27, 45, 62, 41, 22, 9.8, 4.1} {
		file += fmt.Sprintf("dying,%d,%g\n", day+1, y)
	}
	a := run(t, makeJob(examples.Text("growth.model"), `"method": "smc"`, file)).Answers[0]
	if a.Grade != PoorFit {
		t.Errorf("%+v", a.Fit)
	}
}

func TestDataAtOddsWithAPriorSaysWhich(t *testing.T) {
	t.Parallel()
	j := makeJob("mu ~ normal(0, 1)\ns ~ uniform(0.5, 1.5)\nobserve y ~ normal(mu, s)", "",
		"dataset,x,y\n"+setOf("low", 40, func(x float64) float64 { return x - 6 }))
	a := run(t, j).Answers[0]
	if a.Conflict != "The data pulls mu far into the lower tail of its prior." {
		t.Error(a.Conflict)
	}
	findings := findingsOf(InferenceView{Answers: []Posterior{a}})
	if last := findings[len(findings)-1]; last.Topic != "conflict" || last.Tone != "warn" {
		t.Error(findings)
	}
}

func TestLeaveOneOutMatchesTheClosedForm(t *testing.T) {
	t.Parallel()
	y := []float64{0.3, -1.2, 2.1, 0.8, 1.5, -0.4, 0.9, 1.1}
	file, want := "dataset,y\n", 0.0
	for i, value := range y {
		file += fmt.Sprintf("A,%g\n", value)
		want += conjugateEvidence(y...) - conjugateEvidence(slices.Delete(slices.Clone(y), i, i+1)...)
	}
	got := run(t, makeJob(conjugate, `"method": "smc", "samples": 1000`, file+"A,\n")).Answers[0].LeaveOneOut
	// The score moves by about 1 for each unit of the draws' variance over the exact one.
	if tolerance := 4 * math.Sqrt(2.0/500); math.Abs(float64(got.Score)-want) > tolerance || len(got.rows) != len(y) {
		t.Errorf("%+v, want %v", got, want)
	}
}

func TestARoundedZeroIsNoMisfit(t *testing.T) {
	t.Parallel()
	r := rand.New(rand.NewPCG(1, 2))
	file := "dataset,x,y\n" + setOf("rounded", 60, func(float64) float64 { return math.Round(5*r.NormFloat64()) / 5 })
	a := run(t, makeJob("m ~ normal(0, 2)\nobserve y ~ normal(m, 1)", "", file+"rounded,2,0\n")).Answers[0]
	if a.Grade != GoodFit {
		t.Errorf("%+v", a.Fit)
	}
}

func TestGroupsAreCheckedAlongTheirOwnTimesAndAgainstAFixedPrior(t *testing.T) {
	t.Parallel()
	Slow(t)
	const model = "s ~ halfnormal(2)\nu[site] ~ normal(0, 1)\ninput t\nobserve y ~ normal(u[site] + 0 * t, s)"
	r, file := rand.New(rand.NewPCG(1, 2)), "site,t,y\n"
	for site, level := range []float64{0, 0, 0, 0, 0, -8} {
		noise := r.NormFloat64()
		for time := range 30 {
			noise = 0.9*noise + 0.44*r.NormFloat64()
			file += fmt.Sprintf("s%d,%d,%g\n", site, time, level+noise)
		}
	}
	a := run(t, makeJob(model, `"samples": 200`, file)).Answers[0]
	if !strings.HasSuffix(a.Statistic, "autocorrelation") || !strings.Contains(a.Conflict, "u[s5] far into the lower") {
		t.Errorf("%+v %s", a.Fit, a.Conflict)
	}
}
