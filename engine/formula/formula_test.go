package formula

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/random"
	"github.com/prequel/prequel/examples"
)

var nan = math.NaN()

func parse(t *testing.T, text string) *Model {
	t.Helper()
	m, err := Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// means returns what a model would observe, if its last line had all but no noise.
func means(t *testing.T, text string, theta []float64, d Data) []float64 {
	t.Helper()
	m, stream := parse(t, text), random.Key(1).Stream()
	if d.Rows == 0 {
		d = m.Design
	}
	d = m.Blank(d)
	if err := m.Simulate(theta, d, &stream); err != nil {
		t.Fatal(err)
	}
	return d.Values
}

func expectNear(t *testing.T, got, want []float64, relative float64) {
	t.Helper()
	for i := range want {
		if len(got) != len(want) || !(math.Abs(got[i]-want[i]) <= relative*math.Abs(want[i])+1e-9) {
			t.Fatalf("got %v, want %v", got, want)
		}
	}
}

func TestArithmeticFollowsTheUsualRules(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]float64{
		"-a^2": -9, "2^a^2": 512, "1/2*a": 1.5, "2^-1": 0.5, "a > 2 && a != 4 ? min(a, 1e1) : 0": 3,
		"abs(cos(pi)) − .5": 0.5, "7 % a": 1, "(0 - 7) % a": 2, "logistic(logit(0.2))": 0.2,
		"010 + a": 13, "1 < a < 2": 0, "a /* half */ / 2": 1.5,
	} {
		expectNear(t, means(t, "a ~ Normal(0, 1)\r\nobserve y ~ normal("+text+", 1e-12); # note", []float64{3},
			Data{}), []float64{want}, 1e-9)
	}
}

func TestAChanceThatRoundsToOneCanStillFail(t *testing.T) {
	t.Parallel()
	failure := Data{Rows: 1, Values: []float64{0}}
	for _, chance := range []string{
		"logistic(a)", "p", "1 / (1 + exp(-a))", "exp(a) / (exp(a) + 1)", "1 - logistic(-a)", "1 - (1.0 - p)",
		"1 - exp(-a)", "exp(-exp(-a))",
	} {
		for _, distribution := range []string{"bernoulli(", "binomial(1, "} {
			m := parse(t, "a ~ normal(0, 1)\np = logistic(a)\nobserve y ~ "+distribution+chance+")")
			expectNear(t, []float64{m.LogLikelihood([]float64{50}, failure)}, []float64{-50}, 1e-9)
		}
	}
}

func TestComplementsOfComplementsTakeBoundedWork(t *testing.T) {
	t.Parallel()
	text := "p0 ~ normal(0, 1)\n"
	for i := range 100 {
		text += fmt.Sprintf("p%d = logistic((1 - p%d) * (1 - p%[2]d))\n", i+1, i)
	}
	m := parse(t, text+"observe y ~ bernoulli(p100)")
	if operations := m.Operations(Data{Rows: 1, Values: []float64{0}}); operations > 100*3*mostComplementNodes {
		t.Errorf("a likelihood takes %d operations", operations)
	}
}

// The reference is by classical Runge-Kutta, from another implementation.
func TestHes1MatchesAReferenceSolution(t *testing.T) {
	t.Parallel()
	text := strings.Replace(examples.Text("hes1.model"), "normal(m, 1)", "normal(m, 1e-12)", 1)
	want := []float64{1.274034, 6.720798, 5.839674, 3.576610, 5.023472, 5.368488, 4.369074, 4.857559}
	expectNear(t, means(t, text, []float64{2.4, 7, 0.1, 0.025}, Data{}), want, 1e-4)
}

func TestRepeatedDosesAddUpAsTheClosedFormSays(t *testing.T) {
	t.Parallel()
	one := func(dose, hours float64) float64 {
		return dose / 30 * 1.5 / (1.5 - 0.1) * (math.Exp(-0.1*hours) - math.Exp(-1.5*hours))
	}
	d := Data{Rows: 5, Inputs: []float64{0, 100, 0.7, nan, 12, 50, 13.5, nan, 90, nan}}
	got := means(t, strings.Replace(examples.Text("dosing.model"), "lognormal(log(body / volume)",
		"normal(body / volume", 1), []float64{1.5, 3, 30, 1e-14}, d)
	expectNear(t, got, []float64{
		0, one(100, 0.7), one(100, 12), one(100, 13.5) + one(50, 1.5), one(100, 90) + one(50, 78),
	}, 1e-4)
}

func TestABriefForcingIsNotSteppedOver(t *testing.T) {
	t.Parallel()
	for forcing, area := range map[string]float64{
		"t >= 8 && t < 9": 1, "t > 8 && 8.001 > t": 0.001, "t % 12 > 11.5": 1,
		"exp(-(t - 8)^2 / 0.01)": 0.1 * math.Sqrt(math.Pi),
	} {
		text := "a ~ normal(0, 1)\npulse = " + forcing + "\nx' = a * pulse\nx(0) = 0\ninput t = 25\nobserve x ~ " +
			"normal(x, 1e-14)"
		expectNear(t, means(t, text, []float64{10}, Data{}), []float64{10 * area}, 1e-3)
	}
}

func TestAnInputHoldsUntilItsNextValue(t *testing.T) {
	t.Parallel()
	d := Data{Rows: 4, Inputs: []float64{nan, 1, 2, 2, 5, 4, nan, 5}}
	expectNear(t, means(t, "a ~ normal(0, 1)\ninput rate\ndx/dt = rate\nx(0) = rate\nobserve x ~ "+
		"normal(x, 1e-12)", []float64{0}, d), []float64{4, 6, 10, 15}, 1e-9)
}

// Each density must have the mass and the mean of its own draws, and of the textbook.
func TestEveryDistributionAgreesWithItsDraws(t *testing.T) {
	t.Parallel()
	const n = 20000
	cases := map[string]float64{
		"normal(1, 2)": 1, "lognormal(0, 0.5)": math.Exp(0.125), "uniform(-1, 4)": 1.5, "gamma(3, 2)": 1.5,
		"beta(2, 6)": 0.25, "exponential(2)": 0.5,
		"halfnormal(2)": 2 * math.Sqrt(2/math.Pi), "student(6, 1, 0.5)": 1, "poisson(14)": 14, "negbinomial(4, 3)": 4,
		"binomial(40, 0.7)": 28, "bernoulli(0.3)": 0.3, "halfcauchy(1) T[0, 3]": math.Log(10) / 2 / math.Atan(3),
	}
	if len(cases) != len(distributions) {
		t.Error("a distribution has no case")
	}
	for text, want := range cases {
		m := parse(t, "a ~ normal(0, 1)\nobserve y ~ "+text)
		stream := random.Key(1).Stream()
		draws := make([]float64, n)
		for i := range draws {
			_ = m.Simulate([]float64{0}, Data{Rows: 1, Values: draws[i : i+1]}, &stream)
		}
		step, offset, mass, mean := 1.0, 0.0, 0.0, 0.0
		if m.program.observations[0].fromNormal != nil {
			step, offset = 1.0/512, 1.0/1024
			prior := parse(t, "a ~ "+text)
			for _, z := range []float64{-2, 0.3} {
				theta, below := prior.FromNormal([]float64{z}), 0.0
				for _, draw := range draws {
					below += truth(draw < theta[0]) / n
				}
				if math.Abs(below-(1+math.Erf(z/math.Sqrt2))/2) > 2/math.Sqrt(n) ||
					math.Abs(prior.ToNormal(theta)[0]-z) > 1e-5 {
					t.Errorf("%s: %g maps to %g, above %g of the draws", text, z, theta, below)
				}
			}
		}
		for y := -60 + offset; y < 100; y += step {
			p := step * math.Exp(m.LogLikelihood([]float64{0}, Data{Rows: 1, Values: []float64{y}}))
			mass, mean = mass+p, mean+p*y
		}
		drawn, sd := stat.MeanStdDev(draws, nil)
		if !(math.Abs(mass-1) < 1e-4 && math.Abs(mean-want) < 1e-3 && math.Abs(drawn-want) < 4*sd/math.Sqrt(n)) {
			t.Errorf("%s: mass %g, mean %g and %g in the draws, want %g", text, mass, mean, drawn, want)
		}
	}
}

func TestAPriorMayDependOnEarlierParameters(t *testing.T) {
	t.Parallel()
	m := parse(t, "a ~ normal(1, 2)\nwidth = exp(a)\nb ~ uniform(0, width)")
	expectNear(t, m.FromNormal([]float64{1, 0}), []float64{3, math.Exp(3) / 2}, 1e-9)
	if z := m.ToNormal([]float64{0, 2}); !math.IsNaN(z[1]) {
		t.Errorf("a value outside its prior gives %v", z)
	}
}

func TestMissingValuesArePassedOverAndFailuresHaveNoLikelihood(t *testing.T) {
	t.Parallel()
	m := parse(t, "a ~ normal(0, 1)\nx' = a*x^2\nx(0) = 1\ninput t = [1, 2]\nobserve y ~ normal(x, 1)")
	stream := random.Key(1).Stream()
	d := Data{Rows: 2, Inputs: m.Design.Inputs, Values: []float64{nan, 1}}
	expectNear(t, []float64{m.LogLikelihood([]float64{-0.5}, d)}, []float64{-0.125 - math.Log(2*math.Pi)/2}, 1e-6)
	log, err := m.LogLikelihood([]float64{2}, d), m.Simulate([]float64{2}, m.Blank(d), &stream)
	if !math.IsInf(log, -1) || err == nil {
		t.Errorf("a solution that blows up gives %g and %v", log, err)
	}
}

func TestErrorsPointAtTheirPlace(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"observe y ~ normal(α `x y`, 1)":        "`x y`",
		"observe y ~ normal(α + rat, 1)":        `line 3, column 24: "rat" is not defined above (did you mean "rate"?)`,
		"b = 2 * (rate +":                       "line 3, column 15",
		"b ~ norml(0, 1)":                       `column 5: there is no distribution "norml"`,
		"b ~ gamma(2)":                          "gamma(shape, rate)",
		"b ~ uniform(2, 1)":                     "low below high",
		"b ~ poisson(2)":                        "cannot be a count",
		"rate = 2":                              "defined twice",
		"  x' = -x":                             "line 3, column 3: \"x\" needs a value at time 0",
		"x' = -x\nx(0) = x":                     "line 4, column 8: a value at time 0 cannot depend",
		"input x\ny ~ normal(x, 1)":             "begin the line with `observe`",
		"input x = [1, 2]\ninput t = [1, 2, 3]": "3 values, and line 3 makes it 2 rows",
		"input t = seq(0, 1e9, 1)":              "up to 1000",
		`b = repeat("a", 9)`:                    `no function "repeat"`,
		"b = map(1..9, 1)":                      `no function "map"`,
		"b = rate.Method":                       "only numbers",
		"b = α // 2":                            "column 7: // divides",
		"b ~ normal(0, 1) // a remark":          "# before a comment",
		"print rate":                            "a line must be",
	} {
		_, err := Parse("rate ~ normal(0, 1)\nα = 1\n" + text)
		if fault.KindOf(err) != fault.Invalid || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %s", text, err, want)
		}
	}
}

func TestAStoredFormulaKeepsTheMeaningOfItsSlashes(t *testing.T) {
	t.Parallel()
	got := FromFormat1("a = 2 // two // 2\r\n# see https://example.org\nb = a / 2 //")
	if want := "a = 2 # two // 2\r\n# see https://example.org\nb = a / 2 #"; got != want {
		t.Errorf("got %q", got)
	}
}

func FuzzParse(f *testing.F) {
	for _, name := range []string{"hes1", "sir", "dosing"} {
		f.Add(examples.Text(name + ".model"))
	}
	f.Fuzz(func(t *testing.T, text string) {
		m, err := Parse(text)
		if err != nil && fault.KindOf(err) != fault.Invalid {
			t.Fatal(err)
		} else if err != nil || m.Simulate == nil {
			return
		}
		theta := m.FromNormal(make([]float64, len(m.Parameters)))
		d := m.Blank(m.Design)
		stream := random.Key(1).Stream()
		if m.Simulate(theta, d, &stream) == nil && math.IsNaN(m.LogLikelihood(theta, d)) {
			t.Error("the likelihood is NaN")
		}
	})
}

func TestANameInBackticksCanBeAnyColumn(t *testing.T) {
	t.Parallel()
	const text = "`base #` ~ normal(0, 1) # a ` of no meaning\ninput `Dose (mg × kg)` = [1, 2]\ninput `it``s` = 10\n" +
		"observe `New cases` ~ normal(`base #` * `Dose (mg × kg)` + `it``s`, 1e-12)"
	m := parse(t, text)
	if got := fmt.Sprintf("%q", [][]string{m.Parameters, m.Inputs, m.Observed}); got !=
		"[[\"base #\"] [\"Dose (mg × kg)\" \"it`s\"] [\"New cases\"]]" {
		t.Errorf("the names are %s", got)
	}
	expectNear(t, means(t, text, []float64{3}, Data{}), []float64{13, 16}, 1e-9)
	indexed := parse(t, "u[`Site, name`, year] ~ normal(0, 1)\nobserve y ~ normal(u[`Site, name`, year], 1)")
	if got := fmt.Sprintf("%q", indexed.Indices); got != `["Site, name" "year"]` {
		t.Errorf("the indices are %s", got)
	}
	for text, says := range map[string]string{
		"a ~ normal(0, 1)\nobserve `a b` ~ normal(`c d`, 1)": "column 24",
		"a ~ normal(0, 1)\nobserve y ~ normal(`c d`, 1)":     "input `c d`",
		"a ~ normal(0, 1)\nobserve New cases ~ normal(a, 1)": "backticks",
	} {
		if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("%q gives %v", text, err)
		}
	}
}
