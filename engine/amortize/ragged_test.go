package amortize

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	. "github.com/prequel/prequel/internal/fixture"
)

func TestOneNetworkServesAnyLengthAndGapsWithNoLikelihood(t *testing.T) {
	t.Parallel()
	Slow(t)
	const model = "mu ~ normal(0, 1)\nrows 8\ndraw e ~ normal(0, 1)\nobserve y = mu + e"
	sets := [][]float64{{1.5}, {0.2, -0.9, -1.4}, {1, 0.5, 2, -0.3, 0.9, 1.2, 0.1, 1.6}}
	file := "dataset,y\nset1,\n"
	for i, values := range sets {
		for _, value := range values {
			file += fmt.Sprintf("set%d,%g\n", i, value)
		}
	}
	j := makeJob(model, `"epochs": 12, "hidden": 16, "samples": 1000`, file)
	for _, a := range run(t, j).Answers {
		y := sets[a.Dataset[3]-'0']
		exact := distuv.Normal{Sigma: 1 / math.Sqrt(float64(len(y)+1))}
		for _, value := range y {
			exact.Mu += value / float64(len(y)+1)
		}
		// The network's own error is allowed as much as that of 200 draws.
		expectNormal(t, a, Amortized, exact.Mu, exact.Sigma, 200)
		if want := conjugateEvidence(y...); !(math.Abs(float64(a.LogEvidence)-want) < 0.1*float64(len(y)+1)) {
			t.Errorf("%d rows have a log evidence of %v, not %v", len(y), a.LogEvidence, want)
		}
	}
}

func TestASeriesIsReadInItsOrder(t *testing.T) {
	t.Parallel()
	Slow(t)
	const model = "a ~ uniform(-0.9, 0.9)\nrows 16\nstate x = 0\nnext x ~ normal(a * x, 1)\nobserve y = x"
	file := "dataset,y\n" + strings.Repeat("smooth,1.5\n", 8) + strings.Repeat("smooth,-1.5\n", 8) +
		strings.Repeat("jagged,1.5\njagged,-1.5\n", 8)
	answers := run(t, makeJob(model, `"method": "npe", "epochs": 10, "hidden": 16`, file)).Answers
	if smooth, jagged := answers[0].Parameters[0].Mean, answers[1].Parameters[0].Mean; smooth < 0.4 || jagged > -0.4 {
		t.Errorf("the same values in two orders give %v and %v", smooth, jagged)
	}
}
