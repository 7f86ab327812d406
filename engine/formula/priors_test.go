package formula

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"
)

// logNormalTail is the log of the chance of passing z > 0, by Laplace's continued fraction.
func logNormalTail(z float64) float64 {
	if z < 5 {
		return math.Log(distuv.UnitNormal.CDF(-z))
	}
	fraction := z
	for n := 200.0; n > 0; n-- {
		fraction = z + n/fraction
	}
	return distuv.UnitNormal.LogProb(z) - math.Log(fraction)
}

// logOfTerms is the log of the sum over k, from first to last, of exp(logTerm(k)).
func logOfTerms(first, last float64, logTerm func(k float64) float64) float64 {
	var logs []float64
	for k := first; k <= last; k++ {
		logs = append(logs, logTerm(k))
	}
	return floats.LogSumExp(logs)
}

// closedForm has the logs of a prior's two tails, and the scores between which a float can tell its values apart.
type closedForm struct {
	prior           string
	below, above    func(x float64) float64
	lowest, highest float64
}

func closedForms() []closedForm {
	// With whole shapes, the tails of gamma and beta are those of Poisson and binomial counts.
	poisson := func(first, last float64) func(float64) float64 {
		return func(x float64) float64 { return logOfTerms(first, last, distuv.Poisson{Lambda: 2 * x}.LogProb) }
	}
	binomial := func(first, last float64) func(float64) float64 {
		return func(x float64) float64 { return logOfTerms(first, last, distuv.Binomial{N: 2999, P: x}.LogProb) }
	}
	cauchy := func(x float64) float64 { return math.Log(math.Atan(1/math.Abs(x)) / math.Pi) }
	twoFreedoms := func(x float64) float64 {
		t := math.Abs(x-1) / 3
		root := math.Sqrt(2 + t*t)
		return -math.Log(root * (root + t))
	}
	normal := func(x float64) float64 { return logNormalTail(math.Abs(x-1) / 2) }
	logNormal := func(x float64) float64 { return normal(math.Log(x)) }
	size := func(x float64) float64 { return math.Log(math.Abs(x) / 4) }
	return []closedForm{
		{"normal(1, 2)", normal, normal, -300, 300},
		{"lognormal(1, 2)", logNormal, logNormal, -300, 300},
		{"uniform(0, 4)", size, func(x float64) float64 { return size(4 - x) }, -36, 5},
		{"uniform(-4, 0)", func(x float64) float64 { return size(4 + x) }, size, -5, 36},
		{
			"exponential(5)",
			func(x float64) float64 { return math.Log(-math.Expm1(-5 * x)) },
			func(x float64) float64 { return -5 * x }, -36, 300,
		},
		{
			"halfnormal(3)",
			func(x float64) float64 { return math.Log(math.Erf(x / 3 / math.Sqrt2)) },
			func(x float64) float64 { return math.Ln2 + logNormalTail(x/3) }, -36, 300,
		},
		{
			"halfcauchy(3)",
			func(x float64) float64 { return math.Ln2 + cauchy(3/x) },
			func(x float64) float64 { return math.Ln2 + cauchy(x/3) }, -36, 36,
		},
		{
			"gamma(0.5, 1)",
			func(x float64) float64 { return math.Log(math.Erf(math.Sqrt(x))) },
			func(x float64) float64 { return math.Ln2 + logNormalTail(math.Sqrt(2*x)) }, -20, 300,
		},
		{"gamma(3, 2)", poisson(3, 100), poisson(0, 2), -60, 300},
		{"gamma(400, 2)", poisson(400, 1000), poisson(0, 399), -300, 300},
		{
			"beta(1, 100)",
			func(x float64) float64 { return math.Log(-math.Expm1(100 * math.Log1p(-x))) },
			func(x float64) float64 { return 100 * math.Log1p(-x) }, -36, 36,
		},
		{
			"beta(0.5, 0.5)",
			func(x float64) float64 { return math.Log(2 / math.Pi * math.Asin(math.Sqrt(x))) },
			func(x float64) float64 { return math.Log(2 / math.Pi * math.Asin(math.Sqrt(1-x))) }, -20, 2,
		},
		{"beta(1000, 2000)", binomial(1000, 2999), binomial(0, 999), -300, 60},
		{"student(1, 0, 1)", cauchy, cauchy, -36, 36},
		{"student(2, 1, 3)", twoFreedoms, twoFreedoms, -36, 36},
	}
}

func TestEveryPriorMatchesItsClosedFormFarOutOnBothSides(t *testing.T) {
	t.Parallel()
	tested := map[string]bool{}
	for _, c := range closedForms() {
		m := parse(t, "a ~ "+c.prior)
		tested[m.program.priors[0].name] = true
		for _, size := range []float64{0.01, 0.7, 2, 5, 9, 20, 36, 60, 300} {
			for z, tail := range map[float64]func(float64) float64{-size: c.below, size: c.above} {
				if z < c.lowest || z > c.highest {
					continue
				}
				theta := m.FromNormal([]float64{z})
				got, want := tail(theta[0]), logNormalTail(size)
				back := m.ToNormal(theta)[0]
				if !(math.Abs(got/want-1) < 1e-9) || !(math.Abs(back-z) < 1e-8*max(size, 1)) {
					t.Errorf("%s: %g maps to %g and back to %g; its log tail is %g, want %g",
						c.prior, z, theta[0], back, got, want)
				}
			}
		}
	}
	for name, d := range distributions {
		if d.fromNormal != nil && !tested[name] {
			t.Errorf("%s has no closed form", name)
		}
	}
}

func TestPriorsOfExtremeShapesRiseWithTheirScore(t *testing.T) {
	t.Parallel()
	for _, prior := range []string{
		"gamma(0.001, 0.001)", "gamma(1e8, 1)", "beta(0.001, 0.001)", "beta(1, 1e8)", "beta(1e8, 0.001)",
		"beta(1e8, 1e8)", "student(0.001, 0, 1)", "student(1e8, 0, 1)",
	} {
		m, before := parse(t, "a ~ "+prior), math.Inf(-1)
		for z := -50.0; z <= 50; z += 0.25 {
			theta := m.FromNormal([]float64{z})[0]
			if !(theta >= before) {
				t.Fatalf("%s falls from %g to %g at %g", prior, before, theta, z)
			}
			before = theta
		}
	}
}

func TestAWidePriorKeepsItsDigitsInTheMiddle(t *testing.T) {
	t.Parallel()
	const z = 1e-15
	for prior, density := range map[string]float64{
		"uniform(-1e12, 1e12)": 0.5e-12, "student(1, 0, 1e12)": 1e-12 / math.Pi,
	} {
		want := z * distuv.UnitNormal.Prob(0) / density
		if got := parse(t, "a ~ "+prior).FromNormal([]float64{z})[0]; !(math.Abs(got/want-1) < 1e-9) {
			t.Errorf("%s: got %g, want %g", prior, got, want)
		}
	}
}
