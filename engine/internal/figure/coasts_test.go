package figure

import (
	"math"
	"testing"
)

func TestCoastsPassCapesAndNeverTheOpenSea(t *testing.T) {
	t.Parallel()
	nearest := func(to place) float64 {
		least := math.Inf(1)
		for _, coast := range coasts() {
			for i, at := range coast {
				if i > 0 && math.Abs(at[0]-coast[i-1][0]) > 20 {
					t.Fatalf("a coast jumps from %v to %v", coast[i-1], at)
				}
				least = min(least, math.Hypot(at[0]-to[0], at[1]-to[1]))
			}
		}
		return least
	}
	capeAgulhas, landsEnd, pacific := place{20, -34.83}, place{-5.72, 50.07}, place{-123.4, -48.9}
	if nearest(capeAgulhas) > 0.2 || nearest(landsEnd) > 0.2 || nearest(pacific) < 20 {
		t.Error(nearest(capeAgulhas), nearest(landsEnd), nearest(pacific))
	}
}
