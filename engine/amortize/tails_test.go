package amortize

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	. "github.com/prequel/prequel/internal/fixture"
)

// sharpReading is the exact posterior's mean and sd, by quadrature, after one reading with normal noise.
func sharpReading(logPrior func(float64) float64, y, noise float64) (mean, sd float64) {
	var values, weights []float64
	for gap := -12.0; gap <= 12; gap += 0.01 {
		value := y + gap*noise
		values = append(values, value)
		weights = append(weights, math.Exp(logPrior(value)-logPrior(y)-gap*gap/2))
	}
	return stat.PopMeanStdDev(values, weights)
}

func TestDataFarInTheTailsOfEveryPriorGetsTheExactPosterior(t *testing.T) {
	t.Parallel()
	Slow(t)
	flat := func(float64) float64 { return 0 }
	for _, c := range []struct {
		prior    string
		logPrior func(x float64) float64
		readings [][2]float64 // each with the sd of its noise
	}{
		{"normal(0, 1)", func(x float64) float64 { return -x * x / 2 }, [][2]float64{{-25, 0.1}, {25, 0.1}}},
		{"normal(0, 1e6)", flat, [][2]float64{{-3e6, 1e-4}, {250000.123, 0.001}}},
		{
			"lognormal(0, 1)", func(x float64) float64 { return -math.Log(x) * (1 + math.Log(x)/2) },
			[][2]float64{{1e-6, 1e-8}, {1e6, 1e4}},
		},
		{"uniform(0, 1)", flat, [][2]float64{{1e-20, 1e-22}, {1 - 1e-10, 1e-12}}},
		{"exponential(5)", func(x float64) float64 { return -5 * x }, [][2]float64{{1e-20, 1e-22}, {12.8, 0.2}}},
		{"halfnormal(1)", func(x float64) float64 { return -x * x / 2 }, [][2]float64{{1e-20, 1e-22}, {15, 0.1}}},
		{"gamma(9, 2)", func(x float64) float64 { return 8*math.Log(x) - 2*x }, [][2]float64{{1e-4, 1e-6}, {80, 0.5}}},
		{
			"beta(50, 50)", func(x float64) float64 { return 49 * math.Log(x*(1-x)) },
			[][2]float64{{0.02, 0.001}, {0.98, 0.001}},
		},
		{
			"student(30, 0, 1)", func(x float64) float64 { return -15.5 * math.Log1p(x*x/30) },
			[][2]float64{{-100, 1}, {100, 1}},
		},
	} {
		for _, reading := range c.readings {
			y, noise := reading[0], reading[1]
			t.Run(fmt.Sprint(c.prior, " at ", y), func(t *testing.T) {
				t.Parallel()
				formula := fmt.Sprintf("a ~ %s\nobserve y ~ normal(a, %g)", c.prior, noise)
				answer := run(t, makeJob(formula, `"method": "smc", "samples": 1000`,
					fmt.Sprintf("y\n%g\n", y))).Answers[0]
				mean, sd := sharpReading(c.logPrior, y, noise)
				expectNormal(t, answer, Sampled, mean, sd, 200)
			})
		}
	}
}

// The level's posterior is all but that of the logarithms' mean, whose sd is 7%.
func TestASimulatorsDataFarDownALognormalPriorIsRightOrUnreliable(t *testing.T) {
	t.Parallel()
	Slow(t)
	const formula = "m ~ lognormal(0, 1)\nrows 20\ndraw z ~ normal(0, 1)\nobserve y = m * exp(0.3 * z)"
	levels, file := []float64{-2, -4, -6}, "dataset,y\n"
	for _, level := range levels {
		for row := range 20 {
			z := distuv.UnitNormal.Quantile((float64(row) + 0.5) / 20)
			file += fmt.Sprintf("at%g,%g\n", level, math.Exp(level+0.3*z))
		}
	}
	answers := run(t, makeJob(formula, `"method": "npe", "epochs": 30, "hidden": 16, "samples": 1000`, file)).Answers
	for i, a := range answers {
		isRight := math.Abs(math.Log(float64(a.Parameters[0].Mean))-levels[i]) < 3*0.07
		if a.Verdict == Amortized && !isRight || i == 0 && a.Verdict != Amortized {
			t.Errorf("at %.4f: %+v", math.Exp(levels[i]), a)
		}
	}
}

func TestCountsThatContradictABetaPriorGetTheConjugatePosterior(t *testing.T) {
	t.Parallel()
	const formula = "p ~ beta(1, 100)\nobserve k ~ binomial(1000, p)"
	mean := 201.0 / 1101
	for _, members := range []string{`"method": "smc"`, `"simulations": 300`} {
		answer := run(t, makeJob(formula, members+`, "samples": 1000`, "k\n200\n")).Answers[0]
		expectNormal(t, answer, Sampled, mean, math.Sqrt(mean*(1-mean)/1102), 200)
	}
}

func TestDataThatOnlyAPriorsFarTailCanGiveIsAnswered(t *testing.T) {
	t.Parallel()
	const formula = "top ~ exponential(1)\nobserve y ~ uniform(0, top)"
	answer := run(t, makeJob(formula, `"method": "smc", "samples": 1000`, "y\n100\n")).Answers[0]
	// Beyond 100 the density is exp(-top)/top, all but an exponential of rate 1.01.
	if answer.Verdict != Sampled || math.Abs(float64(answer.Parameters[0].Mean)-100.99) > 4/math.Sqrt(200) {
		t.Errorf("%+v", answer)
	}
	if want := -100 - math.Log(101); math.Abs(float64(answer.LogEvidence)-want) > 4*float64(answer.Error)+0.02 {
		t.Errorf("log evidence %g ± %g, want %g", answer.LogEvidence, answer.Error, want)
	}
}

func TestAPosteriorTooSharpForAFloatIsUnreliable(t *testing.T) {
	t.Parallel()
	const formula = "m ~ normal(0, 1e15)\nobserve y ~ normal(m, 0.1)"
	answer := run(t, makeJob(formula, `"method": "smc", "samples": 1000`, "y\n2.5e14\n")).Answers[0]
	if answer.Verdict != Unreliable || !strings.Contains(answer.Reason, "Narrow the prior") {
		t.Errorf("%+v", answer)
	}
}

func TestProposalsThatStopShortOfThePosteriorAreFoundOut(t *testing.T) {
	t.Parallel()
	j := makeJob("a ~ normal(0, 1)\nobserve y ~ normal(a, 1)", `"method": "smc"`, "y\n0\n")
	exact := exactPosterior{j, j.Sets[0]} // It is normal with a variance of 1/2.
	for reach, want := range map[float64]bool{1: true, 3.5: false} {
		var p proposals
		var f []float64
		for sds := -4.0; sds <= reach; sds += 0.01 {
			z := sds / math.Sqrt2
			p.z = append(p.z, []float32{float32(z)})
			p.logPosterior = append(p.logPosterior, -z*z)
			f = append(f, 0) // The weights are perfect.
		}
		if p.stopShort(f, exact) != want {
			t.Errorf("proposals that end at %g sds stop short: %t", reach, !want)
		}
	}
}
