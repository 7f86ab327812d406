package assimilate

import (
	"fmt"
	"math"
	"slices"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/table"
)

// Plan is what a job forecasts, and how. It holds no features, so it can be kept when the job is not.
type Plan struct {
	*forecast.Task
	// Settings have every automatic value filled in. Their Targets have a whole grid under its one name.
	Settings Settings
}

// RecordedPlan returns the plan of a job whose settings have been recorded. They leave nothing open, so it needs no
// forecaster.
func RecordedPlan(s Settings, data *table.Table) (Plan, error) {
	task, err := s.newTask(data)
	if err != nil {
		return Plan{}, err
	}
	s.describe(task)
	return Plan{task, s}, s.extendTask(task, data, s.Known)
}

// Members is how many particles a forecast mixes. More would cost time and add nothing visible.
func (p Plan) Members() int {
	s := p.Settings
	return s.Islands * min(s.Particles(), max(1, 128/s.Islands))
}

// holdoutMembers are fewer, since every episode forecasts every held-out step, and each member reads each window.
func (p Plan) holdoutMembers() int {
	return min(p.Members(), p.Settings.Islands*max(1, 16/p.Settings.Islands))
}

// LeadsKnown counts the leads from a series' newest origin, up to the first at which a known covariate is lacking.
func (p Plan) LeadsKnown(series int) int {
	s, origin := &p.Series[series], p.NewestOrigin(series).Step
	leads := min(max(s.Reach-origin, 0), p.Horizon)
	for k := 0; k < len(s.Known) && !p.FillsBlanks; k++ {
		if gap := slices.IndexFunc(s.Known[k].Between(origin, origin+leads), math.IsNaN); gap >= 0 {
			leads = gap
		}
	}
	return leads
}

// Obstacle says why a series cannot be forecast from its newest observation, or is nil.
func (p Plan) Obstacle(series int) error {
	first := p.NewestOrigin(series).Step
	last := first + p.Horizon - 1
	if first == 0 {
		return fault.Invalidf("no target has been observed%s", p.forSeries(series))
	}
	if p.LeadsKnown(series) > 0 {
		return nil
	}
	var lacking []string
	for k, name := range p.Known {
		future := p.Series[series].Known[k].Between(first, last+1)
		if slices.ContainsFunc(future, func(v float64) bool { return !table.Observed(v) }) {
			lacking = append(lacking, name)
		}
	}
	for k, codes := range p.Series[series].Codes {
		if p.Categories[k].Ordinary != "" && codes.End() <= last {
			lacking = append(lacking, p.Categories[k].Name)
		}
	}
	if lacking == nil { // A group lacks what its members do.
		lacking = p.Settings.Known
	}
	when := "at " + p.Timeline.Label(first)
	if last > first {
		when = fmt.Sprintf("from %s to %s", p.Timeline.Label(first), p.Timeline.Label(last))
	}
	return fault.Coded("future_lacking", fault.Invalidf("future values of %s are lacking%s %s; add rows that give "+
		"them and leave the targets empty, or send them with a forecast request",
		fault.List(lacking), p.forSeries(series), when))
}

// forSeries names a series in a sentence, unless it is the only one.
func (p Plan) forSeries(series int) string {
	if len(p.Series) == 1 {
		return ""
	}
	return " for " + fault.Quote(p.Series[series].Name)
}

// Forecastable lists the series that have no Obstacle.
func (p Plan) Forecastable() (all []int) {
	for series := range p.Series {
		if p.Obstacle(series) == nil {
			all = append(all, series)
		}
	}
	return all
}

// DrawsFor is how many draws the newest forecast takes, so that enough lie beyond each of some rising extra levels.
func (p Plan) DrawsFor(extra []float64) int {
	const beyond = 16
	draws := p.Settings.ForecastDraws
	for len(extra) > 0 && math.Round(float64(draws)*min(extra[0], 1-extra[len(extra)-1])) < beyond {
		draws *= 2
	}
	return draws
}
