package assimilate_test

import (
	"math"
	"reflect"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/prequel/prequel/engine/ingest"
	. "github.com/prequel/prequel/internal/fixture"
)

// A cell of the drifting field is known for as many days ahead as it has cells to its west. Beyond that its sd is 1.
func TestAUNetLearnsADriftAndFeedsItsDrawsBackIn(t *testing.T) {
	t.Parallel()
	Slow(t)
	table := Must(ingest.Read(Drift(0, 600), ingest.Options{}))
	job := makeJob(t, table, 2,
		`{"hidden": 8, "episode": 200, "thin": 15, "periods": [], "baselines": ["naive", "climatology"]}`)
	outcomes, state := runJob(t, job)
	crps := map[string]float64{}
	for _, m := range outcomes[2].Record.Metrics {
		crps[m.Method] = float64(m.CRPS)
	}
	// Of N(0, 1) the CRPS is 0.56, and an exact forecaster has that in two cells out of seven.
	if crps["posterior"] > 0.35 || crps["climatology"] < 0.5 || crps["climatology"] > 0.62 ||
		crps["naive"] < crps["climatology"] {
		t.Errorf("the CRPS are %v", crps)
	}
	const middleRow = 2 * 7
	first := Must(job.Draws(t.Context(), state, 600))
	third := Must(job.Draws(t.Context(), state, 602))
	if first[0] != nil {
		t.Error("the masked cell is forecast")
	}
	if r := stat.Correlation(first[middleRow], third[middleRow+2], nil); r < 0.6 {
		t.Errorf("what comes in on the first day has a correlation of only %g with where it lies on the third", r)
	}
	var miss, naive float64
	for cell := 7; cell < 5*7; cell++ {
		if cell%7 >= 3 {
			truth := job.Observation(0, cell-3, 599)
			miss += math.Abs(stat.Mean(third[cell], nil) - truth)
			naive += math.Abs(job.Observation(0, cell, 599) - truth)
		}
	}
	if miss > naive/3 {
		t.Errorf("three days ahead the mean misses by %g, and persistence by %g", miss, naive)
	}
}

func TestAFieldGivesTheSameBytesOnAnyThreads(t *testing.T) {
	t.Parallel()
	table := Must(ingest.Read(Drift(0, 60), ingest.Options{}))
	const quick = `{"hidden": 2, "episode": 30, "thin": 1, "max_stages": 2, "forecast_draws": 64, "patch": 3}`
	one, _ := runJob(t, makeJob(t, table, 1, quick))
	three, _ := runJob(t, makeJob(t, table, 3, quick))
	if !reflect.DeepEqual(one, three) {
		t.Error("they differ")
	}
}
