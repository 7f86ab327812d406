package filter

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

func TestATransformGivesTheWeightedMomentsAndKeepsASum(t *testing.T) {
	t.Parallel()
	const members = 64
	r := rand.New(rand.NewPCG(1, 2))
	var x, y, rest, weights []float64
	for i := range members {
		x = append(x, r.NormFloat64())
		y = append(y, 5+x[i]+r.NormFloat64())
		rest = append(rest, 100-x[i]-y[i])
		weights = append(weights, math.Exp(-(y[i]-6)*(y[i]-6)))
	}
	floats.Scale(members/floats.Sum(weights), weights)
	shares := floats.ScaleTo(make([]float64, members), 1.0/members, weights)
	before := [][]float64{x, y, rest}
	var after [][]float64
	var moving transformer
	moving.reset(len(before))
	for _, column := range before {
		moved := slices.Clone(column)
		moving.move(moved, shares, span{low: -200, high: 200}, 1)
		after = append(after, moved)
	}
	for j := range before {
		for k := range before {
			got, want := stat.Covariance(after[j], after[k], nil), stat.Covariance(before[j], before[k], weights)
			if math.Abs(got-want) > 1e-9 || math.Abs(stat.Mean(after[j], nil)-stat.Mean(before[j], weights)) > 1e-9 {
				t.Errorf("columns %d and %d have a covariance of %g, not %g, or another mean", j, k, got, want)
			}
		}
	}
	for i := range members {
		if sum := after[0][i] + after[1][i] + after[2][i]; math.Abs(sum-100) > 1e-9 {
			t.Fatalf("a member's states sum to %g", sum)
		}
	}
}
