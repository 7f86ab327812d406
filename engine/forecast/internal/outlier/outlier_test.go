package outlier

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
)

// zigzag returns 60 readings that change by 1 at each step, but for those that are given.
func zigzag(given map[int]float64) []float64 {
	column := slices.Repeat([]float64{0, 1}, 30)
	for step, v := range given {
		column[step] = v
	}
	return column
}

// The first episode of a zigzag sets the largest change at 2, so a jump of over 20 is wild.
func TestWhichReadingsAreBlanked(t *testing.T) {
	t.Parallel()
	shifted := zigzag(nil)
	floats.AddConst(100, shifted[41:])
	for name, c := range map[string]struct {
		column       []float64
		firstEpisode int
		chances      map[int]float64
	}{
		"a jump at the bound":        {zigzag(map[int]float64{41: 20}), 20, nil},
		"a jump just beyond it":      {zigzag(map[int]float64{41: 21}), 20, map[int]float64{41: 0.4}},
		"a spike":                    {zigzag(map[int]float64{41: -200}), 20, map[int]float64{41: 0.1}},
		"a spike after a gap":        {zigzag(map[int]float64{40: math.NaN(), 41: 201}), 20, map[int]float64{41: 0.1}},
		"a wild first reading":       {zigzag(map[int]float64{0: 201}), 20, map[int]float64{0: 0.1}},
		"a jump that lasts":          {shifted, 20, map[int]float64{41: 20.0 / 101}},
		"a spike that recurs":        {zigzag(map[int]float64{31: 25, 41: 25}), 20, map[int]float64{31: 0.4}},
		"too few readings to judge":  {zigzag(map[int]float64{7: 200}), 5, nil},
		"the first change there was": {append(make([]float64, 30), 200), 20, nil},
	} {
		clean, chances := Remove(c.column, c.firstEpisode)
		want := slices.Clone(c.column)
		for step := range c.chances {
			want[step] = math.NaN()
		}
		if !maps.Equal(chances, c.chances) || !floats.Same(clean, want) {
			t.Errorf("%s: the chances are %v, and the readings %v", name, chances, clean)
		}
	}
}

func TestNormalNoiseIsLeftAlone(t *testing.T) {
	t.Parallel()
	r, column := rand.New(rand.NewPCG(1, 2)), make([]float64, 10_000)
	for i := range column {
		column[i] = r.NormFloat64()
	}
	if _, chances := Remove(column, 50); len(chances) > 0 {
		t.Errorf("it blanked %v", chances)
	}
}

func TestFollowMovesItsShareOfTheDrawsEvenlyAroundTheJump(t *testing.T) {
	t.Parallel()
	const size, share = 10, 250
	draws := make([]float64, 4*share)
	Follow(draws, size, 0.25, math.Inf(-1))
	moved := slices.DeleteFunc(draws, func(v float64) bool { return v == 0 })
	slices.Sort(moved)
	if len(moved) != share {
		t.Fatalf("%d draws moved", len(moved))
	}
	// The discrepancy of n steps of the golden ratio is below 3 log(n) / n.
	for i, v := range moved {
		if want := 0.5 + float64(i)/share; math.Abs(v/size-want) > 3*math.Log(share)/share {
			t.Fatalf("draw %d in order is %g, not about %g", i, v, size*want)
		}
	}
	floored := []float64{1, 1, 1, 1}
	Follow(floored, -size, 0.5, 0)
	if !slices.Equal(floored, []float64{0, 1, 0, 1}) {
		t.Errorf("above a floor of 0 the draws are %v", floored)
	}
}
