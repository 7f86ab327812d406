package table

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
)

func TestCellsCountByTheirShareOfTheSphere(t *testing.T) {
	g := Grid{Latitudes: []float64{90, 30, -30, -90}, Longitudes: []float64{0}}
	polar := 1 - math.Sqrt(3)/2 // A band's area goes with the difference of its edges' sines.
	want := []float64{2 * polar, 2 * (1 - polar), 2 * (1 - polar), 2 * polar}
	if got := g.Areas(); !floats.EqualApprox(got, want, 1e-12) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestOnlyEvenStepsAllTheWayRoundCircleTheGlobe(t *testing.T) {
	for want, all := range map[bool][][]float64{
		true:  {{0, 90, 180, 270}, {135, 45, -45, -135}},
		false: {{0, 60, 120, 180, 240}, {0, 90, 180, 270, 360}, {0, 180}},
	} {
		for _, longitudes := range all {
			if g := (Grid{Longitudes: longitudes}); g.CirclesTheGlobe() != want {
				t.Errorf("%v: want %v", longitudes, want)
			}
		}
	}
}
