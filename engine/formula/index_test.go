package formula

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/diff/fd"

	"github.com/prequel/prequel/engine/random"
)

// grouped has rows whose labels and inputs go round in cycles of different lengths.
func grouped(m *Model, rows int) Data {
	d := Data{Rows: rows, Values: make([]float64, rows*len(m.Observed))}
	for row := range rows {
		for k := range m.Indices {
			d.Labels = append(d.Labels, string(rune('a'+(row+k)%(3+k))))
		}
		for range m.Inputs {
			d.Inputs = append(d.Inputs, 0.5+float64(row%3))
		}
	}
	return d
}

func bound(t *testing.T, text string, rows int) (*Model, Data) {
	t.Helper()
	m := parse(t, text)
	sets := []Data{grouped(m, rows)}
	if !m.IsIndexed() {
		return m, sets[0]
	}
	m, err := m.Bind(sets)
	if err != nil {
		t.Fatal(err)
	}
	return m, sets[0]
}

func TestAnIndexedParameterHasAValueForEachGroup(t *testing.T) {
	t.Parallel()
	m, d := bound(t, "mu ~ normal(0, 1)\nu[site] ~ normal(mu, 2)\nv[site, year] ~ normal(u[site], 1)\n"+
		"report twice[site] = 2 * u[site]\nobserve y ~ normal(v[site, year], 1)", 4)
	want := "mu u[a] u[b] u[c] v[a,b] v[b,c] v[c,d] v[a,a] twice[a] twice[b] twice[c]"
	if got := strings.Join(m.Quantities, " "); got != want {
		t.Fatalf("got %s, want %s", got, want)
	}
	theta := m.FromNormal([]float64{1, 1, 2, 3, 0, 0, 0, -1})
	expectNear(t, m.WithReports(theta), []float64{1, 3, 5, 7, 3, 5, 7, 2, 6, 10, 14}, 1e-12)
	copy(d.Values, []float64{3, 5, 7, 4})
	expectNear(t, []float64{m.LogLikelihood(theta, d)}, []float64{-2*math.Log(2*math.Pi) - 2}, 1e-12)
}

func TestGradientsMatchFiniteDifferences(t *testing.T) {
	t.Parallel()
	const start = "a ~ normal(0, 1)\ns ~ halfcauchy(1)\ninput x\n"
	for _, rest := range []string{
		"u[g] ~ normal(a, s)\nobserve y ~ normal(u[g] * x, s)",
		"u[g] ~ student(4, a * x, s)\nobserve y ~ student(2 + s, u[g], 1)",
		"u[g] ~ gamma(1 + s, exp(a))\nobserve y ~ poisson(u[g] * x)",
		"u[g] ~ beta(1 + s, 2 + a^2)\nobserve y ~ binomial(12, u[g])",
		"u[g] ~ lognormal(a, s)\nobserve y ~ negbinomial(u[g] + x, s)",
		"u[g] ~ normal(a, s) T[-1, 2]\nobserve y ~ bernoulli(logistic(u[g] - x))",
		"u[g] ~ uniform(a, a + s)\nw[g] = tanh(u[g]) * x\nv[g, h] ~ normal(w[g], s)\nobserve y ~ normal(v[g, h], 1)",
		"u[g] ~ exponential(s)\nobserve y ~ gamma(1 + u[g], exp(a))\nobserve z ~ lognormal(log1p(u[g]), sqrt(x))",
		"u[g] ~ normal(0, s)\nobserve y ~ normal(a + u[g] - u[h], 1)",
		"observe y ~ normal(a > 0 ? pow(s, a) : max(a, -x) / s, abs(sin(a)) + erf(s) + atan(x * s))",
		"observe y ~ ordered(a * x, -s, 0, s)",
		"observe y ~ categorical(1, exp(a * x), s)",
		"observe y ~ mixture(logistic(a), normal(-x, s), 1 - logistic(a), student(3, a, 1))",
		"observe y ~ mixture(s, 0, 1, poisson(exp(a) * x))",
	} {
		m, d := bound(t, start+rest, 12)
		stream := random.Key(1).Stream()
		z, grad := make([]float64, len(m.Parameters)), make([]float64, len(m.Parameters))
		for k := range z {
			z[k] = 2*stream.Float64() - 1
		}
		if err := m.Simulate(m.FromNormal(z), d, &stream); err != nil {
			t.Fatal(rest, err)
		}
		d.Values[0] = nan
		at := func(z []float64) float64 { return m.LogLikelihood(m.FromNormal(z), d) }
		want := fd.Gradient(nil, at, z, &fd.Settings{Formula: fd.Central, Step: 1e-5})
		value := m.Gradient(z, d, grad)
		isNear := func(got, want float64) bool { return math.Abs(got-want) < 1e-4*(1+math.Abs(want)) }
		if !isNear(value, at(z)) || !slices.EqualFunc(grad, want, isNear) {
			t.Errorf("%s\ngives %v and %v,\nnot %v and %v", rest, value, grad, at(z), want)
		}
	}
}

func TestMistakesWithAnIndexNameTheirLine(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"u[g] ~ normal(0, 1)\nobserve y ~ normal(u, 1)":                                         "line 2",
		"a ~ normal(0, 1)\nobserve y ~ normal(a[g], 1)":                                         "line 2",
		"u[y] ~ normal(0, 1)\nobserve y ~ normal(u[y], 1)":                                      "cannot be an index",
		"input x\nu[h] ~ normal(0, 1)\nv[g, h] ~ normal(0, 1)\nobserve y ~ normal(u[h], x)":     "line 3",
		"input x\nv[h] ~ normal(x, 1)\nu[g] ~ normal(x, 1)\nobserve y ~ normal(v[h] + u[g], 1)": "differs between",
	} {
		m, err := Parse(text)
		if err == nil {
			_, err = m.Bind([]Data{grouped(m, 12)})
		}
		if message := fmt.Sprint(err); !strings.Contains(message, want) || !strings.Contains(message, "line ") {
			t.Errorf("%q gives %v, want %s", text, err, want)
		}
	}
}

func TestTheLineThatPassesTheLimitOnValuesIsRefused(t *testing.T) {
	t.Parallel()
	m := parse(t, "u[g] ~ normal(0, 1)\nv[g] ~ normal(0, 1)\nobserve y ~ normal(u[g] + v[g], 1)")
	for groups, isRefused := range map[int]bool{1000: false, 1001: true} {
		d := Data{Rows: groups, Values: make([]float64, groups)}
		for row := range groups {
			d.Labels = append(d.Labels, strconv.Itoa(row))
		}
		_, err := m.Bind([]Data{d})
		if strings.Contains(fmt.Sprint(err), "line 2") != isRefused {
			t.Errorf("%d groups give %v", groups, err)
		}
	}
}
