package main

import (
	"math"
	"math/rand/v2"
	"strconv"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	. "github.com/prequel/prequel/internal/fixture"
)

func TestNoiseIsScoredNearItsBestPossibleLoss(t *testing.T) {
	t.Parallel()
	Slow(t)
	const series, steps, horizon = 60, 120, 10
	r, d := rand.New(rand.NewPCG(1, 2)), &data{header: []string{"id", "time", "y"}}
	const outcomes, relativeSD = 2 * series * horizon, 0.7
	var trueCoverage float64 // of these outcomes, by the interval that they were drawn from
	for id := range series {
		var rows [][]string
		for step := range steps {
			z := r.NormFloat64()
			if step >= steps-2*horizon && math.Abs(z) < distuv.UnitNormal.Quantile(0.9) {
				trueCoverage += 1.0 / outcomes
			}
			y := strconv.FormatFloat(50+z, 'f', 3, 64)
			rows = append(rows, []string{"s" + strconv.Itoa(id), Day(step), y})
		}
		d.series = append(d.series, rows)
	}
	noise := task{Horizon: horizon, Seasonality: 1, Targets: []string{"y"},
		Cutoffs: []any{-2.0 * horizon, -1.0 * horizon}}
	loss, coverage, err := noise.score(t.Context(), d, nil)
	Check(err)
	// A normal quantile's mean pinball loss is the density there, and the mean change is 2 over the root of pi.
	var best float64
	for decile := 1; decile <= 9; decile++ {
		best += 2 * distuv.UnitNormal.Prob(distuv.UnitNormal.Quantile(float64(decile)/10)) / 9 * math.SqrtPi / 2
	}
	if math.Abs(loss/best-1) > 3*relativeSD/math.Sqrt(outcomes) {
		t.Errorf("the loss is %.3f against %.3f", loss, best)
	}
	if math.Abs(coverage-trueCoverage) > 3*0.4/math.Sqrt(outcomes) {
		t.Errorf("the coverage is %.3f against %.3f", coverage, trueCoverage)
	}
}
