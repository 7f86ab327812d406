package catalog

import (
	"slices"
	"testing"
	"time"

	"github.com/prequel/prequel/store"
)

func TestTheVersionsToCompareWithGoBackADay(t *testing.T) {
	for name, c := range map[string]struct {
		hoursAgo []float64 // of each version, newest first
		want     []int
	}{
		"a daily file that comes a little early": {[]float64{0, 23.9, 48}, []int{2}},
		"a second file late in the day":          {[]float64{0, 14, 38, 62}, []int{3, 2}},
		"a week's pause":                         {[]float64{0, 168, 169}, []int{2}},
		"a job that is younger than a day":       {[]float64{0, 1, 2}, []int{2, 1}},
	} {
		var arrivals []store.Arrival
		for i, hours := range c.hoursAgo {
			at := time.Unix(0, 0).Add(-time.Duration(hours * float64(time.Hour)))
			version := len(c.hoursAgo) - i
			arrivals = append(arrivals, store.Arrival{
				Version: version, Parent: version - 1, CreatedAt: at, IsIssued: true,
			})
		}
		if got := withinADay(store.Job{Follow: true}, arrivals); !slices.Equal(got, c.want) {
			t.Errorf("%s gives %v", name, got)
		}
	}
}
