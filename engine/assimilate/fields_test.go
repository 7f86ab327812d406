package assimilate_test

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/prequel/prequel/engine/ingest"
	"github.com/prequel/prequel/engine/metric"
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
	const byChance = 5.0 / 16 // five standard errors, for 256 draws that were not fed back
	if r := stat.Correlation(first[middleRow], third[middleRow+2], nil); r < byChance {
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

// rainfall has a grid of 4 by 4, each of whose rows has its own mean on wet days. Two days in five are wet.
func rainfall(days int, means [4]float64) []byte {
	r, file := newSource(), []byte("time,lat,lon,rain\n")
	for day := range days {
		var wet float64
		if r.Float64() < 0.4 {
			wet = 1
		}
		for cell := range 16 {
			file = fmt.Appendf(file, "%s,%d,%d,%.2f\n", Day(day), 53-cell/4, cell%4, wet*means[cell/4]*r.ExpFloat64())
		}
	}
	return file
}

// The mean of 160 days is known to 11% in a row. A row's 95% point is log(8) of its mean on wet days, and rests on
// eight of them. One scale for all cells would put the dry row out by a factor of ten.
func TestEachCellKeepsItsOwnClimate(t *testing.T) {
	t.Parallel()
	Slow(t)
	means := [4]float64{20, 10, 5, 1}
	table := Must(ingest.Read(rainfall(260, means), ingest.Options{}))
	job := makeJob(t, table, 2, `{"horizon": 1, "holdout": 100, "periods": [], "baselines": ["climatology"]}`)
	outcomes, state := runJob(t, job)
	final := outcomes[len(outcomes)-1].Record
	if got, own := crpsOf(final, "posterior", "holdout"), crpsOf(final, "climatology", "holdout"); got > 1.05*own {
		t.Errorf("the CRPS is %.3f, and that of each cell's own past %.3f", got, own)
	}
	for _, m := range outcomes[0].Record.Metrics {
		if m.Method == "posterior" && float64(m.Coverage90) < 0.9-3*0.3/math.Sqrt(100) {
			t.Errorf("after one episode, the 90%% intervals cover %.2f of the holdout", m.Coverage90)
		}
	}
	cells := Must(job.Draws(t.Context(), state, 260))
	for row, wet := range means {
		draws := slices.Sorted(slices.Values(slices.Concat(cells[4*row : 4*row+4]...)))
		mean, high := stat.Mean(draws, nil), metric.Quantile(draws, 0.95)
		if math.Abs(math.Log(mean/(0.4*wet))) > 0.45 || math.Abs(math.Log(high/(math.Log(8)*wet))) > 0.7 ||
			draws[0] < 0 {
			t.Errorf("with %g on wet days, the draws are from %g, with a mean of %g and a 95%% point of %g",
				wet, draws[0], mean, high)
		}
	}
}

func TestAGridThatWarmsIsNotPulledBackToItsOldMean(t *testing.T) {
	t.Parallel()
	Slow(t)
	const days, horizon = 120, 5
	r, file := newSource(), []byte("time,lat,lon,warmth\n")
	for day := range days {
		for cell := range 9 {
			file = fmt.Appendf(file, "%s,%d,%d,%.2f\n", Day(day), 53-cell/3, cell%3, float64(day)/10+r.NormFloat64()/3)
		}
	}
	job := makeJob(t, Must(ingest.Read(file, ingest.Options{})), 2, `{"horizon": 5, "periods": []}`)
	_, state := runJob(t, job)
	last := slices.Concat(Must(job.Draws(t.Context(), state, days+horizon-1))...)
	// The nine newest values are known to a ninth.
	if mean := stat.Mean(last, nil); mean < float64(days-1)/10-3.0/9 {
		t.Errorf("after a rise to %.1f, the forecast is %.2f", float64(days-1)/10, mean)
	}
}
