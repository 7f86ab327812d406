package formula

import (
	"math"
	"testing"

	"github.com/prequel/prequel/engine/random"
)

func TestOutcomesAndMixturesHaveTheirClosedFormsAndDrawThem(t *testing.T) {
	t.Parallel()
	const rows = 20000
	logistic := func(x float64) float64 { return 1 / (1 + math.Exp(-x)) }
	for law, chances := range map[string][]float64{
		"categorical(1, a, 5)": {0, 0.125, 0.25, 0.625, 0},
		"ordered(a, 1, 2.5)":   {0, logistic(-1), logistic(0.5) - logistic(-1), logistic(-0.5), 0},
		"mixture(1, 0, 3, poisson(a))": {
			0.25 + 0.75*math.Exp(-2), 0.75 * 2 * math.Exp(-2), 0.75 * 2 * math.Exp(-2),
		},
	} {
		m := parse(t, "a ~ normal(0, 1)\nobserve y ~ "+law)
		drawn := means(t, "a ~ normal(0, 1)\nobserve y ~ "+law, []float64{2},
			Data{Rows: rows, Values: make([]float64, rows)})
		for outcome, want := range chances {
			got := math.Exp(m.LogLikelihood([]float64{2}, Data{Rows: 1, Values: []float64{float64(outcome)}}))
			var share float64
			for _, value := range drawn {
				share += truth(value == float64(outcome)) / rows
			}
			if math.Abs(got-want) > 1e-12 || math.Abs(share-want) > 4*math.Sqrt(want*(1-want)/rows) {
				t.Errorf("%s gives %d a chance of %v and a share of %v, not %v", law, outcome, got, share, want)
			}
		}
	}
}

func TestANegativeBinomialOfAHugeSizeIsAPoisson(t *testing.T) {
	t.Parallel()
	d := Data{Rows: 1, Values: []float64{7}}
	want := parse(t, "a ~ normal(0, 1)\nobserve y ~ poisson(5)").LogLikelihood([]float64{0}, d)
	m := parse(t, "size ~ normal(0, 1)\nobserve y ~ negbinomial(5, size)")
	for _, size := range []float64{1e9, 1e15, 1e30} {
		expectNear(t, []float64{m.LogLikelihood([]float64{size}, d)}, []float64{want}, 1e-8)
	}
}

func TestOnlyAModelWithNothingHiddenHasALikelihood(t *testing.T) {
	t.Parallel()
	for rest, want := range map[string]bool{
		"observe y ~ normal(a, 1)":                                         true,
		"state x = 1\nnext x = a * x\nobserve y ~ normal(x, 1)":            true,
		"draw e ~ normal(0, 1)\nobserve y ~ normal(a + e, 1)":              false,
		"draw e ~ normal(0, 1)\nobserve y = a + e":                         false,
		"state x = 1\nnext x ~ normal(a * x, 1)\nobserve y ~ normal(x, 1)": false,
	} {
		if m := parse(t, "a ~ normal(0, 1)\nrows 3\n"+rest); (m.LogLikelihood != nil) != want {
			t.Errorf("%q: want a likelihood: %v", rest, want)
		}
	}
}

func TestARowOfASteppingModelSeesTheStateAfterItsStep(t *testing.T) {
	t.Parallel()
	const text = "a ~ normal(0, 1)\nrows 3\nstate x = 1\nnext x = a * x\nobserve y ~ normal(x, 1e-9)"
	expectNear(t, means(t, text, []float64{2}, Data{}), []float64{2, 4, 8}, 1e-8)
}

func TestHiddenDrawsAreNewInEachRow(t *testing.T) {
	t.Parallel()
	const rows = 1000
	m := parse(t, "a ~ normal(0, 1)\nrows 1000\ndraw e ~ normal(0, 2)\nobserve y = a + e\nobserve z = a - e")
	d, stream := m.Blank(m.Design), random.Key(1).Stream()
	if err := m.Simulate([]float64{3}, d, &stream); err != nil {
		t.Fatal(err)
	}
	var variance float64
	for row := range rows {
		y, z := d.Values[2*row], d.Values[2*row+1]
		expectNear(t, []float64{y + z}, []float64{6}, 1e-12)
		variance += (y - 3) * (y - 3) / rows
	}
	expectNear(t, []float64{variance}, []float64{4}, 4*math.Sqrt(2.0/rows))
}
