package formula

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/integrate/quad"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/prequel/prequel/engine/random"
)

// started has one parameter, a, which is 1.
func started(t *testing.T, text string, size int, inputs ...[]float64) *Ensemble {
	t.Helper()
	d, err := ParseDynamics("a ~ normal(1, 1)\n" + strings.ReplaceAll(text, "; ", "\n"))
	if err != nil {
		t.Fatal(err)
	}
	e := d.NewEnsemble()
	e.Start(d.Settle(d.FromNormal([]float64{0})), 0, size, NewInputs(inputs), make([]float64, len(d.Observed)), 1)
	return e
}

func TestWhatEachLineSeesInAStep(t *testing.T) {
	t.Parallel()
	nan := math.NaN()
	input, observed := []float64{nan, 10, nan, 30}, []float64{7, nan, 9, 9}
	for text, want := range map[string][]float64{
		"state x = 1; state z = x + 1; next x = z; next z = x + z; observe y = x": {2, 3, 5, 8},
		"state x = 0; twice = 2 * x; next x = twice + t; observe y = twice":       {2, 8, 22, 52},
		"input u; observe y = u + lag(u) / 10":                                    {11, 11, 11, 31},
		"input u; state x = 0; x += u; observe y = x":                             {0, 10, 10, 40},
		"observe y = 1 + lag(y) + 100 * lag(y, 2)":                                {1, 8, 709, 810},
		"x(0) = 0; x' = t > 1.5 ? 2 * t : 0; observe y = x":                       {0, 1.75, 6.75, 13.75},
		"state x = 5; next x = x + 1; observe y = 10 * x + lag(x, 2)":             {65, 75, 86, 97},
		"state x = 1; next x = delay(x, 1, 1); observe y = x":                     {2, 3, 5, 8},
		"x(0) = 0; x' = 1; observe y = delay(x, 100, 10, a)":                      {100, 210, 321, 432},
		"input u; observe y = delay(u, 1, 0, 0.1)":                                {11, 11, 11, 31},
		"state n = 0; next n = n + 1; x(0) = 0; x' = n; observe y = x":            {0, 1, 3, 6},
	} {
		e := started(t, text, 4, input)
		for step, y := range observed {
			e.Step(random.Key(step))
			if got := e.Drawn()[0]; len(got) != 1 || !(math.Abs(got[0]-want[step]) < 1e-5) {
				t.Errorf("%s: step %d gives %g, not %g", text, step+1, got, want[step])
			}
			e.Remember([]float64{y})
		}
	}
}

func TestAReportSeesTheLagsThatItsStepSaw(t *testing.T) {
	t.Parallel()
	e := started(t, "report r = lag(y) + 100 * lag(y, 2); observe y ~ normal(r, 1)", 4)
	for step, want := range []float64{0, 1, 102, 203} {
		e.Step(random.Key(step))
		e.Remember([]float64{float64(step + 1)})
		if got := e.HiddenValues(0)[0]; got != want {
			t.Errorf("step %d reports %g, not %g", step+1, got, want)
		}
	}
}

func TestEachMemberWorksOutAnExpressionForItself(t *testing.T) {
	t.Parallel()
	e := started(t, "draw z ~ normal(0, 1); w = z > 0 ? sqrt(z) : -z^2; observe y = min(w, a) / 2 + (z < w) - z^3; "+
		"observe z = z", 50)
	e.Step(1)
	for i, z := range e.Drawn()[1] {
		w := -z * z
		if z > 0 {
			w = math.Sqrt(z)
		}
		if want := min(w, 1)/2 + truth(z < w) - z*z*z; math.Abs(e.Drawn()[0][i]-want) > 1e-12 {
			t.Fatalf("z = %g gives %g, not %g", z, e.Drawn()[0][i], want)
		}
	}
}

type reference interface {
	CDF(float64) float64
	LogProb(float64) float64
}

func TestDrawsAndDensitiesAreThoseOfTheirDistributions(t *testing.T) {
	t.Parallel()
	const members = 40_000
	for text, want := range map[string]reference{
		"normal(2, 3)": distuv.Normal{Mu: 2, Sigma: 3}, "lognormal(1, 0.5)": distuv.LogNormal{Mu: 1, Sigma: 0.5},
		"uniform(-1, 4)": distuv.Uniform{Min: -1, Max: 4}, "exponential(2)": distuv.Exponential{Rate: 2},
		"gamma(0.7, 2)": distuv.Gamma{Alpha: 0.7, Beta: 2}, "beta(2, 5)": distuv.Beta{Alpha: 2, Beta: 5},
		"student(3, 1, 2)": distuv.StudentsT{Nu: 3, Mu: 1, Sigma: 2}, "bernoulli(0.3)": distuv.Bernoulli{P: 0.3},
		"poisson(0.4)": distuv.Poisson{Lambda: 0.4}, "poisson(500)": distuv.Poisson{Lambda: 500},
		"binomial(12, 0.8)": distuv.Binomial{N: 12, P: 0.8}, "binomial(900, 0.3)": distuv.Binomial{N: 900, P: 0.3},
	} {
		e := started(t, "observe y ~ "+text, members)
		e.Step(7)
		draws := slices.Sorted(slices.Values(e.Drawn()[0]))
		for _, level := range []float64{0.02, 0.2, 0.5, 0.8, 0.98} {
			x := draws[int(level*members)]
			share := stat.CDF(x, stat.Empirical, draws, nil)
			if math.Abs(share-want.CDF(x)) > 4*math.Sqrt(share*(1-share)/members)+1e-9 {
				t.Errorf("%s: %.4f of the draws are up to %g, not %.4f", text, share, x, want.CDF(x))
			}
			if got := e.LogDensities(0, x)[0]; math.Abs(got-want.LogProb(x)) > 1e-9 {
				t.Errorf("%s: the log density of %g is %g, not %g", text, x, got, want.LogProb(x))
			}
		}
	}
}

func TestLargeCountsAreInvertedAlmostExactly(t *testing.T) {
	t.Parallel()
	for _, chance := range []float64{0, 0.1, 0.5} {
		trials := math.Ceil(10.1 / (1 - chance) / max(chance, 1e-9))
		mean := max(trials*chance, 10.1)
		var want reference = distuv.Binomial{N: trials, P: chance}
		if chance == 0 {
			want = distuv.Poisson{Lambda: mean}
		}
		for level := 0.0005; level < 1; level += 0.0001 {
			k := (&noise{uniform: level, normal: distuv.UnitNormal.Quantile(level)}).count(mean, chance)
			if level > want.CDF(k)+2e-4 || level < want.CDF(k-1)-2e-4 {
				t.Fatalf("with a chance of %g, the level %.4f gives %g", chance, level, k)
			}
		}
	}
}

func TestTruncatedPriorsHaveTheMassOfTheirDensities(t *testing.T) {
	t.Parallel()
	for prior, low := range map[string]float64{
		"normal(0, 1) T[-1, 2]": -1, "normal(0, 1) T[30, ]": 30, "gamma(2, 3) T[-5, min(1, 4)]": 0,
		"lognormal(0, 1) T[, 0.001]": 0, "halfcauchy(2)": 0, "halfcauchy(2) T[1, 1e6]": 1,
	} {
		m, err := Parse(fmt.Sprintf("a ~ %s\nobserve y ~ %[1]s", prior))
		if err != nil {
			t.Fatal(err)
		}
		density := func(y float64) float64 {
			return math.Exp(m.LogLikelihood([]float64{1}, Data{Rows: 1, Values: []float64{y}}))
		}
		for _, z := range []float64{-2, 0.3, 1.5} {
			x := m.FromNormal([]float64{z})
			if mass := quad.Fixed(density, low, x[0], 500, nil, 0); !(math.Abs(mass-distuv.UnitNormal.CDF(z)) < 1e-6) {
				t.Errorf("%s: %g has a mass of %g below it", prior, x, mass)
			}
			if back := m.ToNormal(x)[0]; !(math.Abs(back-z) < 1e-6) {
				t.Errorf("%s: the score %g comes back as %g", prior, z, back)
			}
		}
	}
}

// x follows cos t at once, and then z is the integral of that.
const stiffEquations = "x(0) = 1\nz(0) = 0\nx' = -1e7 * a * (x - cos(t))\nz' = x * w\n"

func TestStiffEquationsAreSolved(t *testing.T) {
	t.Parallel()
	e := started(t, "state w ~ uniform(1, 2)\n"+stiffEquations+"observe y = z / w", 5)
	for step := range 10 {
		e.Step(1)
		for _, y := range e.Drawn()[0] {
			if e.Failure != nil || math.Abs(y-math.Sin(float64(step+1))) > 1e-4 {
				t.Fatalf("step %d gives %g, and %v", step+1, y, e.Failure)
			}
		}
	}

	// Robertson's reactions have these values at t = 40, by Hairer and Wanner.
	m, err := Parse(`k ~ normal(0.04, 0.001)
		A' = -k * A + 1e4 * B * C
		B' = k * A - 1e4 * B * C - 3e7 * B^2
		C' = 3e7 * B^2
		A(0) = 1
		B(0) = 0
		C(0) = 0
		input t = [40, 4e5]
		observe y ~ normal(A, 1e-12)`)
	if err != nil {
		t.Fatal(err)
	}
	data := m.Blank(m.Design)
	err = m.Simulate([]float64{0.04}, data, new(random.Key(1).Stream()))
	if err != nil || math.Abs(data.Values[0]-0.715827) > 1e-5 {
		t.Errorf("Robertson's problem gives %g, and %v", data.Values, err)
	}
}

func TestAFailureNamesItsStepAndLine(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"state x = 10; next x = x^10; observe y = x":                  "step 2, line 3: x became 1e+100",
		"state x = 2; next x = x - 1; observe y ~ poisson(x)":         "step 3, line 4: poisson needs a mean of 0",
		"state x = log(-a); observe y = x":                            "step 0, line 2: x became NaN",
		"x(0) = 0.4; x' = x^2; observe y = x":                         "step 3, line 3: the equations could not",
		"draw z ~ normal(0, 1); draw w ~ normal(0, z); observe y = w": "step 1, line 3: normal needs sd above 0",
	} {
		e := started(t, text, 20)
		for e.Failure == nil {
			e.Step(random.Key(e.T))
		}
		if got := fmt.Sprintf("step %d, %v", e.Failure.T, e.Failure); !strings.HasPrefix(got, want) {
			t.Errorf("%s: %s", text, got)
		}
	}
}

func TestMistakesInDynamicsArePointedAt(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"next x = 1; observe y = a":                       `line 2, column 1: "x" needs a value at time 0`,
		"state x = 0; next x = 1; x' = 1; observe y = x":  "line 4, column 1: \"x\" can have a next line or",
		"state x = 0; state x = 1; observe y = x":         "defined twice",
		"state x = z; state z = 0; observe y = x":         `a value at time 0 cannot depend on "z"`,
		"state x = 0; z = x; observe y = lag(z)":          "line 4, column 13: it is written lag(y)",
		"state x = 0; observe y = delay(x)":               "line 3, column 13: it is written delay(x,",
		"observe y = delay(y, 1, 2)":                      "is still to be observed",
		"state x = 0; state z = lag(x); observe y = z":    "cannot depend on a lag",
		"b[region] ~ normal(t, 1); observe y = b[region]": "line 2, column 1: \"b\" has one value for each group",
		"observe y = lag(y, 0)":                           "from 1 to 1000 steps",
		"b ~ normal(lag(y), 1); observe y = b":            "cannot depend on a lag",
		"observe y = a * y":                               "\"lag(y)\"",
		"observe y":                                       "say how it is observed",
		"input t; observe y = a":                          "t counts the steps",
		"observe y ~ poisson(a) T[1, ]":                   "a count cannot be truncated",
		"observe y ~ normal(a, 1) T[0, b]":                `line 2, column 31: "b" is not defined`,
		"b ~ normal(0, 1) T[2, 1]; observe y = b":         "room between its bounds",
		"state x = 0":                                     "it needs a column to forecast",
	} {
		_, err := ParseDynamics("a ~ normal(1, 1)\n" + strings.ReplaceAll(text, "; ", "\n"))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", text, err)
		}
	}
}
