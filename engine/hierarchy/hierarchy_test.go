package hierarchy

import (
	"context"
	"fmt"
	"math"
	"slices"
	"sync"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/ingest"
	"github.com/prequel/prequel/engine/parallel"
	"github.com/prequel/prequel/engine/random"
	. "github.com/prequel/prequel/internal/fixture"
)

const origin, leads, draws = 20, 2, 4000

// shopTask has two stores with two items each. Every item sells 1 a day, so the total is always 4.
func shopTask(groupings ...[]string) *forecast.Task {
	file := "date,store,item,sales\n"
	for day := range origin + leads {
		for _, series := range []string{"north,cake", "north,tea", "south,cake", "south,tea"} {
			file += fmt.Sprintf("%s,%s,1\n", Day(day), series)
		}
	}
	data := Must(ingest.Read([]byte(file), ingest.Options{}))
	task := Must(forecast.NewTask(data, forecast.Roles{Targets: []string{"sales"}}))
	task.Horizon = leads
	Check(task.AddGroups(data, groupings))
	return task
}

// reconcilerOf forecasts each series by independent draws.
func reconcilerOf(task *forecast.Task, threads int, draw func(series int, source *random.Stream) float64) Reconciler {
	return Reconciler{
		Task: task, Pool: parallel.NewPool(threads), Key: 1,
		Draw: func(_ context.Context, _ int, at forecast.Origin, paths *forecast.Paths) error {
			source := random.Key(2).At(at.Series).Stream()
			*paths = forecast.NewPaths(leads, 1, draws)
			for i := range paths.Values {
				paths.Values[i] = draw(at.Series, &source)
			}
			return nil
		},
	}
}

func pathsOf(t *testing.T, r *Reconciled, series int) forecast.Paths {
	return Must(r.Paths(t.Context(), forecast.Origin{Series: series, Step: origin}))
}

// normalForecasts has the total, and then its members. The members' sum has a mean of 0 and an sd of 5.
var normalForecasts = []distuv.Normal{{Mu: 10, Sigma: 3}, {Sigma: 1}, {Sigma: 2}, {Sigma: 2}, {Sigma: 4}}

func drawNormal(series int, source *random.Stream) float64 {
	d := normalForecasts[series]
	d.Src = source
	return d.Rand()
}

// Sharing by variance is what conditioning independent normals on their sum does.
func TestAGroupGetsTheBlendAndItsMembersShareTheChangeByTheirVariances(t *testing.T) {
	t.Parallel()
	for weight, stats := range map[float64]BlendStats{0: {-100, 100}, 0.6: {}, 1: {200, 100}} {
		r := reconcilerOf(shopTask(nil), 1, drawNormal)
		r.Blends = []BlendStats{stats}
		reconciled := Must(r.Reconcile(t.Context(), origin, nil))
		mean, sd := stat.MeanStdDev(pathsOf(t, reconciled, 0).Cell(1, 0), nil)
		standardError := 5 / math.Sqrt(draws) // The sum is the wider of the two forecasts.
		if math.Abs(mean-10*weight) > 4*standardError || math.Abs(sd-(5-2*weight)) > 4*standardError/math.Sqrt2 {
			t.Errorf("at a weight of %g the total is %.2f ± %.2f", weight, mean, sd)
		}
		for series := 1; series < len(normalForecasts); series++ {
			own := normalForecasts[series]
			want := 10 * weight * own.Variance() / 25
			// The member's own mean has an error, as do the change and the variances that share it out.
			standardError := (own.Sigma + 5*own.Variance()/25 + 2*want) / math.Sqrt(draws)
			if got := stat.Mean(pathsOf(t, reconciled, series).Cell(1, 0), nil); math.Abs(got-want) > 4*standardError {
				t.Errorf("at a weight of %g member %d has the mean %.2f, not %.2f", weight, series, got, want)
			}
		}
	}
}

// raiser adds 100 to the paths of one series.
type raiser int

func (r raiser) Adjust(at forecast.Origin, paths forecast.Paths) {
	for i := 0; i < len(paths.Values) && at.Series == int(r); i++ {
		paths.Values[i] += 100
	}
}

func TestAnItemsAdjustmentReachesItsGroupAndNoOtherItem(t *testing.T) {
	t.Parallel()
	r := reconcilerOf(shopTask(nil), 1, drawNormal)
	plain := Must(r.Reconcile(t.Context(), origin, nil))
	r.Adjuster = raiser(1)
	adjusted := Must(r.Reconcile(t.Context(), origin, nil))
	for series, want := range []float64{100, 100, 0, 0, 0} {
		got := pathsOf(t, adjusted, series).Values[0] - pathsOf(t, plain, series).Values[0]
		if math.Abs(got-want) > 1e-9 {
			t.Errorf("series %d moves by %g", series, got)
		}
	}
}

func TestALateMeterGoesOnRisingInItsGroup(t *testing.T) {
	t.Parallel()
	file := "date,meter,reading\n"
	for day := range 30 {
		for meter := 0; meter < 6 && (meter < 5 || day < 28); meter++ {
			file += fmt.Sprintf("%s,%c,%d\n", Day(day), 'a'+meter, 1000+30*day)
		}
	}
	data := Must(ingest.Read([]byte(file), ingest.Options{}))
	task := Must(forecast.NewTask(data, forecast.Roles{Targets: []string{"reading"}}))
	Check(task.AddGroups(data, [][]string{nil}))
	if got := task.Observation(0, 0, 29); got != 6*(1000+30*29) {
		t.Errorf("the total is %g", got)
	}
}

// The outcome 4 lies 0.4 of the way from the summed forecast to the direct one.
func TestTheEvidenceIsARegressionOnOutcomesThatHaveArrived(t *testing.T) {
	t.Parallel()
	reconciled := Must(reconcilerOf(shopTask(nil), 1, drawNormal).Reconcile(t.Context(), origin, nil))
	if early := reconciled.Evidence(origin)[0]; early != (BlendStats{}) {
		t.Errorf("before any outcome the evidence is %+v", early)
	}
	stats := reconciled.Evidence(origin + leads)[0]
	standardError := math.Hypot(0.6*5, 0.4*3) / 10 / math.Sqrt(leads*draws)
	if slope := stats.Products / stats.Squares; math.Abs(slope-0.4) > 4*standardError {
		t.Errorf("the slope is %.3f", slope)
	}
}

func TestCrossedGroupsOfCountsAddUpInEveryDrawOnAnyThreads(t *testing.T) {
	t.Parallel()
	task := shopTask(nil, []string{"store"}, []string{"item"})
	drawCount := func(series int, source *random.Stream) float64 {
		return distuv.Poisson{Lambda: float64(2 + 3*len(task.Series[series].Members)), Src: source}.Rand()
	}
	var visited sync.Map
	visit := func(series int, paths forecast.Paths) { visited.Store(series, slices.Clone(paths.Values)) }
	onOne := Must(reconcilerOf(task, 1, drawCount).Reconcile(t.Context(), origin, nil))
	onThree := Must(reconcilerOf(task, 3, drawCount).Reconcile(t.Context(), origin, visit))
	for series, s := range task.Series {
		values := pathsOf(t, onOne, series).Values
		if !slices.Equal(values, pathsOf(t, onThree, series).Values) {
			t.Errorf("%s depends on the threads", s.Name)
		}
		if slices.ContainsFunc(values, func(v float64) bool { return v < 0 || v != math.Floor(v) }) {
			t.Errorf("%s has a draw that is no count", s.Name)
		}
		sums := make([]float64, len(values))
		for _, member := range s.Members {
			shown, _ := visited.Load(member)
			floats.Add(sums, shown.([]float64))
		}
		if s.IsGroup() && !slices.Equal(values, sums) {
			t.Errorf("%s is not the sum of its members", s.Name)
		}
	}
}

func TestTheParentsOfASeriesAreTheNearestGroupsThatHoldIt(t *testing.T) {
	t.Parallel()
	task := shopTask([]string{"store"}, nil, []string{"item"})
	tree, names := NewTree(task), task.SeriesNames()
	namesOf := func(groups []int) (all []string) {
		for _, group := range groups {
			all = append(all, names[group])
		}
		return all
	}
	for _, c := range []struct {
		series         int
		above, parents []string
	}{
		{slices.Index(names, "total"), nil, nil},
		{slices.Index(names, "store=south"), []string{"total"}, []string{"total"}},
		{len(names) - 1, []string{"total", "item=tea", "store=south"}, []string{"item=tea", "store=south"}},
	} {
		above, parents := namesOf(tree.Above(c.series)), namesOf(tree.Parents(c.series))
		if !slices.Equal(above, c.above) || !slices.Equal(parents, c.parents) {
			t.Errorf("%s lies within %q, and has the parents %q", names[c.series], above, parents)
		}
	}
}
