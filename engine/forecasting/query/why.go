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
	"github.com/prequel/prequel/engine/report"
	"github.com/prequel/prequel/engine/table"
)

// Reasons say why the newest forecast of one target of one series is what it is.
type Reasons struct {
	Series   string           `json:"series"`
	Target   string           `json:"target"`
	Times    []string         `json:"times"`
	Horizons []int            `json:"horizons" doc:"How many time steps ahead each of the times is."`
	Mean     []float64        `json:"mean"`
	Effects  []Effect         `json:"effects"`
	Rest     []float64        `json:"rest" doc:"The mean less all the effects: the level and the seasons."`
	Levers   []forecast.Lever `json:"levers,omitempty" doc:"The effect of each covariate that seldom changes, such as a price."`
}

// Effect is what one thing adds to a forecast's mean, with all else as it is.
type Effect struct {
	Name    string    `json:"name"`
	Kind    string    `json:"kind" enum:"known,past,holiday,together"`
	Against string    `json:"against" doc:"What it is set against, in words."`
	Adds    []float64 `json:"adds" doc:"One for each of the times."`
	Total   float64   `json:"total"`
}

// Why forecasts again without each covariate and holiday in turn, under the same noise.
func (r Results) Why(ctx context.Context, s report.Selection) (Reasons, error) {
	j := r.Job
	reasons := Reasons{Series: j.Series[s.Series].Name, Target: j.Targets[s.Target], Effects: []Effect{}}
	state, err := r.newestState()
	if err != nil {
		return reasons, err
	}
	drawn, err := j.Forecast(ctx, state, s.Series)
	if err != nil {
		return reasons, err
	}
	e := explainer{
		Job: j, state: state, target: s.Target, leads: drawn.OpenLeads(s.Target), origins: partsOf(j.Plan, s.Series),
	}
	for _, lead := range e.leads {
		reasons.Times = append(reasons.Times, j.Timeline.Label(drawn.At.Step+lead))
		reasons.Horizons = append(reasons.Horizons, lead+1)
		reasons.Mean = append(reasons.Mean, stat.Mean(drawn.paths.Cell(lead, s.Target), nil))
	}
	reasons.Levers = forecast.LeversOf(j.Forecaster, drawn.At, s.Target, reasons.Target)
	reasons.Rest = slices.Clone(reasons.Mean)
	reasons.Effects, err = e.effects(ctx)
	for _, effect := range reasons.Effects {
		floats.Sub(reasons.Rest, effect.Adds)
	}
	return reasons, err
}

// effects end with what the others do only together, if there are several.
func (e explainer) effects(ctx context.Context) ([]Effect, error) {
	actual, err := e.means(ctx)
	if err != nil {
		return nil, err
	}
	effects, absences := []Effect{}, e.absences()
	measure := func(effect Effect, from []float64, absent ...absence) error {
		without, err := e.means(ctx, absent...)
		if err == nil {
			effect.Adds = floats.SubTo(without, from, without)
			effect.Total = floats.Sum(effect.Adds)
			effects = append(effects, effect)
		}
		return err
	}
	unexplained := slices.Clone(actual)
	for i, a := range absences {
		if err := measure(a.Effect, actual, a); err != nil {
			return nil, fmt.Errorf("without %s: %w", fault.Quote(a.Name), err)
		}
		floats.Sub(unexplained, effects[i].Adds)
	}
	if len(absences) > 1 {
		err = measure(Effect{Name: "overlap", Kind: "together"}, unexplained, absences...)
	}
	return effects, err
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

// explainer explains the sum of the forecasts from some origins, which are all at one step.
type explainer struct {
	*Job
	state   assimilate.State
	target  int
	leads   []int
	origins []forecast.Origin
}

// absence is an effect that is still to be measured. It is a holiday's unless it has a change to the table.
type absence struct {
	Effect
	change func(*table.Table) *table.Table
}

func (e explainer) absences() (all []absence) {
	const recentSteps = 60 // of a past covariate
	for _, name := range e.Settings.Known {
		all = append(all, e.withoutCovariate(Effect{Name: name, Kind: "known"}, 0, e.Horizon))
	}
	for _, name := range e.Settings.Past {
		steps := min(recentSteps, e.origins[0].Step)
		all = append(all, e.withoutCovariate(Effect{Name: name, Kind: "past"}, -steps, steps))
	}
	for _, name := range e.holidays() {
		all = append(all, absence{Effect: Effect{Name: name, Kind: "holiday", Against: "ordinary days"}})
	}
	return all
}

// holidays names the holidays that act on the horizon.
func (e explainer) holidays() (names []string) {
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
func (e explainer) withoutCovariate(effect Effect, offset, steps int) absence {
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
		isAmount := *e.data.Summary.Column(effect.Name).Min == 0
		effect.Against = "its usual value"
		if isAmount {
			effect.Against = "none"
		}
		change = func(data *table.Table) *table.Table {
			return withNumbers(data, column, starts, func(source int) []float64 {
				return slices.Repeat([]float64{e.usual(source, column, isAmount)}, steps)
			})
		}
	}
	return absence{effect, change}
}

func (e explainer) usual(source, column int, isAmount bool) float64 {
	seen := e.data.Series[source].Values(column).Between(0, e.origins[0].Step)
	seen = slices.DeleteFunc(slices.Clone(seen), math.IsNaN)
	if isAmount || len(seen) == 0 {
		return 0
	}
	return stat.Mean(seen, nil)
}

// without returns the job as it would be without some things, and the holidays among them.
func (e explainer) without(absent []absence) (job *Job, holidays []string, err error) {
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

// means returns the means of the sum at each lead, as the forecaster draws it without some things.
func (e explainer) means(ctx context.Context, absent ...absence) ([]float64, error) {
	job, holidays, err := e.without(absent)
	if err != nil {
		return nil, err
	}
	const drawsInAll, fewestDraws = 8192, 64
	mix, draws := job.Mixture(e.state, job.Members()), max(drawsInAll/len(e.origins), fewestDraws)
	byOrigin := make([][]float64, len(e.origins))
	err = job.Pool.Each(ctx, len(e.origins), func(slot, i int) error {
		request := assimilate.JointRequest(mix, e.origins[i], min(draws, 4*job.Settings.ForecastDraws),
			job.Seed.At(assimilate.ForecastStream))
		request.IsJoint = false // A mean does not depend on that.
		request.WithoutHolidays = holidays
		return job.Drawer.Draw(ctx, slot, request, func(_ int, paths forecast.Paths) {
			for _, lead := range e.leads {
				byOrigin[i] = append(byOrigin[i], stat.Mean(paths.Cell(lead, e.target), nil))
			}
		})
	})
	sums := make([]float64, len(e.leads))
	for i := 0; i < len(byOrigin) && err == nil; i++ {
		floats.Add(sums, byOrigin[i])
	}
	return sums, err
}
