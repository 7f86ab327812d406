package amortize

import (
	"math"
	"testing"

	"github.com/prequel/prequel/engine/experiment"
)

func TestModelsAreComparedWhateverOrderEachGivesTheRows(t *testing.T) {
	t.Parallel()
	const file, shuffled = "t,y\n3,1\n1,0\n4,5\n2,1\n", "t,y\n4,5\n3,1\n2,1\n1,0\n"
	const timed = "m ~ normal(0, 1)\ninput t\nobserve y ~ normal(m + 0*t, 1)"
	answer := func(formula, file string) *contender {
		j := makeJob(formula, `"method": "smc", "pool_rows": true, "samples": 1000`, file)
		return &contender{Result: &experiment.Result{}, answers: run(t, j).Answers}
	}
	for data, canPair := range map[string]bool{file: true, shuffled: false} {
		models := contenders{answer(timed, file), answer(conjugate, data)}
		sets := models.sharedSets()
		if len(sets) != 1 {
			t.Fatalf("%q is not compared", data)
		}
		// The two models are the same, so rows that are rightly paired differ only by Monte Carlo error. Wrongly
		// paired, they would differ by about 8.
		scores := models.score(sets[0])
		spread := float64(max(scores[0].LOOError, scores[1].LOOError))
		if canPair && !(spread < 0.5) || !canPair && !math.IsNaN(spread) {
			t.Errorf("%q gives %+v", data, scores)
		}
	}
}
