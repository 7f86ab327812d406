package query

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/prequel/prequel/engine/assimilate"
	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/rival"
	"github.com/prequel/prequel/engine/table"
)

// newExplainer measures the effects on some series, all at once. They end with what the others do only together, if
// there are several.
func newExplainer(ctx context.Context, j *Job, state assimilate.State, series []int) (*explainer, error) {
	e := &explainer{Job: j, state: state, places: map[int]int{}}
	for _, one := range series {
		for _, at := range partsOf(j.Plan, one) {
			if _, isListed := e.places[at.Series]; !isListed {
				e.places[at.Series] = len(e.origins)
				e.origins = append(e.origins, at)
			}
		}
	}
	absences := e.absences()
	if absences == nil {
		return e, nil
	}
	actual, err := e.means(ctx)
	if err != nil {
		return nil, err
	}
	measure := func(effect Effect, from []float64, absent ...absence) error {
		without, err := e.means(ctx, absent...)
		if err == nil {
			e.measured = append(e.measured, measured{effect, floats.SubTo(without, from, without)})
		}
		return err
	}
	unexplained := slices.Clone(actual)
	for i, a := range absences {
		if err := measure(a.Effect, actual, a); err != nil {
			return nil, fmt.Errorf("without %s: %w", fault.Quote(a.Name), err)
		}
		floats.Sub(unexplained, e.measured[i].adds)
	}
	if len(absences) > 1 {
		err = measure(Effect{Name: "overlap", Kind: "together"}, unexplained, absences...)
	}
	return e, err
}

// partsOf lists the newest origins of a group's active members, or else the series' own.
func partsOf(p assimilate.Plan, series int) (origins []forecast.Origin) {
	at := p.NewestOrigin(series)
	for _, member := range p.Series[series].Members {
		if from := (forecast.Origin{Series: member, Step: at.Step}); p.IsActive(from) {
			origins = append(origins, from)
		}
	}
	if origins == nil {
		return []forecast.Origin{at}
	}
	return origins
}

// explainer has the effects on the forecasts from the newest origins of some series.
type explainer struct {
	*Job
	state   assimilate.State
	origins []forecast.Origin
	// places are those of the series' origins.
	places   map[int]int
	measured []measured
}

// measured is an effect with what it adds, by origin, lead and target.
type measured struct {
	Effect
	adds []float64
}

// of returns a series' part of some values that are by origin, lead and target.
func (e *explainer) of(values []float64, series int) []float64 {
	cells := e.Horizon * len(e.Targets)
	return values[e.places[series]*cells:][:cells]
}

// absence is an effect that is still to be measured. It is a holiday's unless it has a change to the table.
type absence struct {
	Effect
	change func(*table.Table) *table.Table
}

func (e *explainer) absences() (all []absence) {
	const recentSteps = 60 // of a past covariate
	for _, name := range e.Settings.Known {
		all = append(all, e.withoutCovariate(Effect{Name: name, Kind: "known"}, 0, e.Horizon))
	}
	for _, name := range e.Settings.Past {
		steps := min(recentSteps, slices.MinFunc(e.origins, rival.CompareOrigins).Step)
		all = append(all, e.withoutCovariate(Effect{Name: name, Kind: "past"}, -steps, steps))
	}
	for _, name := range e.holidays() {
		all = append(all, absence{Effect: Effect{Name: name, Kind: "holiday", Against: "ordinary days"}})
	}
	return all
}

// holidays names the holidays that act on the horizon.
func (e *explainer) holidays() (names []string) {
	var places []string
	for _, at := range e.origins {
		place := e.Series[at.Series].Holidays
		if place == "" || slices.Contains(places, string(place)) {
			continue
		}
		places = append(places, string(place))
		for _, mark := range place.Marks(e.Timeline, at.Step, at.Step+e.Horizon) {
			if mark.Holiday != "" && !slices.Contains(names, mark.Holiday) {
				names = append(names, mark.Holiday)
			}
		}
	}
	return names
}

// withoutCovariate replaces some steps of a covariate, from an offset to the origin on. Text takes its ordinary value.
// A number takes 0 if that is the lowest that it has had, as for rain or a flag, and else the series' mean, as for a
// price.
func (e *explainer) withoutCovariate(effect Effect, offset, steps int) absence {
	starts := map[int]int{}
	for _, at := range e.origins {
		if s := &e.Series[at.Series]; !s.IsGroup() && !s.IsLaunch { // A launch is drawn from other items.
			starts[e.Series[at.Series].Source] = at.Step + offset
		}
	}
	var change func(*table.Table) *table.Table
	if i := slices.IndexFunc(e.Settings.Levels, func(list []string) bool { return list[0] == effect.Name }); i >= 0 {
		ordinary := e.Settings.Levels[i][1]
		effect.Against = "none"
		if ordinary != "" {
			effect.Against = fault.Quote(ordinary)
		}
		change = func(data *table.Table) *table.Table {
			texts := slices.Repeat([]string{ordinary}, steps)
			return data.WithTexts(effect.Name, starts, func(int) []string { return texts })
		}
	} else {
		column, _ := e.data.Column(effect.Name) // A covariate is a column.
		isAmount := lowestOf(e.data.Numbers(column)) == 0
		effect.Against = "its usual value"
		if isAmount {
			effect.Against = "none"
		}
		change = func(data *table.Table) *table.Table {
			return withNumbers(data, column, starts, func(source int) []float64 {
				return slices.Repeat([]float64{e.usual(source, column, starts[source]-offset, isAmount)}, steps)
			})
		}
	}
	return absence{effect, change}
}

// lowestOf passes over gaps.
func lowestOf(bySeries [][]float64) float64 {
	lowest := math.Inf(1)
	for _, values := range bySeries {
		for _, v := range values {
			if v < lowest {
				lowest = v
			}
		}
	}
	return lowest
}

func (e *explainer) usual(source, column, origin int, isAmount bool) float64 {
	seen := e.data.Series[source].Values(column).Between(0, origin)
	seen = slices.DeleteFunc(slices.Clone(seen), math.IsNaN)
	if isAmount || len(seen) == 0 {
		return 0
	}
	return stat.Mean(seen, nil)
}

// without returns the job as it would be without some things, and the holidays among them.
func (e *explainer) without(absent []absence) (job *Job, holidays []string, err error) {
	data := e.data
	for _, a := range absent {
		if a.change == nil {
			holidays = append(holidays, a.Name)
		} else {
			data = a.change(data)
		}
	}
	if data == e.data {
		return e.Job, holidays, nil
	}
	job, err = e.withTable(data)
	return job, holidays, err
}

// means are by origin, lead and target, as the forecaster draws them without some things.
func (e *explainer) means(ctx context.Context, absent ...absence) ([]float64, error) {
	job, holidays, err := e.without(absent)
	if err != nil {
		return nil, err
	}
	const drawsInAll, fewestDraws = 8192, 64
	mix, draws := job.Mixture(e.state, job.Members()), max(drawsInAll/len(e.origins), fewestDraws)
	means := make([]float64, len(e.origins)*e.Horizon*len(e.Targets))
	err = job.Pool.Each(ctx, len(e.origins), func(slot, i int) error {
		request := assimilate.JointRequest(mix, e.origins[i], min(draws, 4*job.Settings.ForecastDraws),
			job.Seed.At(assimilate.ForecastStream))
		request.IsJoint = false // A mean does not depend on that.
		request.WithoutHolidays = holidays
		return job.Drawer.Draw(ctx, slot, request, func(_ int, paths forecast.Paths) {
			own := e.of(means, e.origins[i].Series)
			for cell := range own {
				own[cell] = stat.Mean(paths.Cell(cell/paths.Targets, cell%paths.Targets), nil)
			}
		})
	})
	return means, err
}
