package learned

import (
	"math"
	"slices"
	"sync"

	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/forecast/learned/internal/events"
	"github.com/prequel/prequel/engine/forecast/learned/internal/history"
	"github.com/prequel/prequel/engine/quantity"
	"github.com/prequel/prequel/engine/table"
)

// pasts cuts what is known at each origin out of a task.
type pasts struct {
	task       *forecast.Task
	quantities []quantity.Quantity // by target
	periods    []float64
	span       int
	cycle      int                 // the shortest, or else a few steps
	calendar   func() history.Past // with a Clock and Dates for every step
	// doubts are by series and target.
	doubts []func() [][]doubt
	// events are by target, and nil for a task that has none.
	events []func() *events.Record
}

func newPasts(task *forecast.Task, quantities []quantity.Quantity, trustOutliers bool) *pasts {
	p := &pasts{task: task, quantities: quantities, periods: slices.Sorted(slices.Values(task.Periods))}
	p.span = history.Span(p.periods)
	p.cycle = 4
	if len(p.periods) > 0 && p.periods[0] < 50 {
		p.cycle = int(math.Round(p.periods[0]))
	}
	p.calendar = sync.OnceValue(func() (all history.Past) {
		all.Clock = make([]float64, task.Steps+task.Horizon+1)
		for step := range all.Clock {
			all.Clock[step] = task.Timeline.ClockStep(step)
		}
		if task.Timeline.Step() == "P1D" {
			all.Dates = history.DatesOf(task.Timeline.Clock, len(all.Clock))
		}
		return all
	})
	for series := range task.Series {
		p.doubts = append(p.doubts, sync.OnceValue(func() [][]doubt {
			all := make([][]doubt, len(task.Targets))
			for target := 0; target < len(all) && !trustOutliers; target++ {
				all[target] = doubtsOf(p.plain(series, target))
			}
			return all
		}))
	}
	return p
}

// plain is a target as the network sees it, with any events taken out.
func (p *pasts) plain(series, target int) table.Values {
	if p.events == nil {
		return p.task.Series[series].Targets[target]
	}
	return p.events[target]().Plain[series]
}

// lifts put the events back in at each lead. They are nil for a task that has none.
func (p *pasts) lifts(at forecast.Origin, target int, withoutHolidays []string) []events.Lift {
	if p.events == nil {
		return nil
	}
	return p.events[target]().Lifts(at, withoutHolidays)
}

// isWithheld is true of a lead whose point of the week has had values, though the plain series has gaps there.
func (p *pasts) isWithheld(at forecast.Origin, target, ahead int) bool {
	week := p.task.Week()
	before := at.Step + (ahead-1)%week - week
	return p.events != nil && table.Observed(p.task.Observation(at.Series, target, before))
}

// jump returns the jump of a target's newest reading, if it is passed over. A total has gone on from its own.
func (p *pasts) jump(at forecast.Origin, target int) (size, chance float64) {
	for _, d := range p.doubts[at.Series]()[target] {
		if d.step == at.Step-1 && !p.quantities[target].IsTotal() {
			return d.size, d.chance
		}
	}
	return 0, 0
}

// values returns a target's values in the steps [from, to), as they are believed at the last.
func (p *pasts) values(series, target, from, to int) []float64 {
	values := p.plain(series, target).Between(from, to)
	for _, d := range p.doubts[series]()[target] {
		if d.step >= from && d.step < to {
			values = d.amend(values, from)
		}
	}
	if p.events == nil {
		return values
	}
	return p.events[target]().AtNewestLevers(values, from, forecast.Origin{Series: series, Step: to}, isWhole(values))
}

// seenFrom returns a later value as the forecast from an origin is of it.
func (p *pasts) seenFrom(at forecast.Origin, target, step int, staysWhole bool) float64 {
	y := p.plain(at.Series, target).At(step)
	if p.events == nil {
		return y
	}
	return p.events[target]().AtNewestLevers([]float64{y}, step, at, staysWhole)[0]
}

// own returns the values that are read of a target that has begun.
func (p *pasts) own(at forecast.Origin, target int) []float64 {
	first := p.task.Series[at.Series].FirstOf(target)
	for from := max(first, at.Step-p.span); ; from = max(first, from-p.span) {
		values := p.values(at.Series, target, from, at.Step)
		if slices.ContainsFunc(values, table.Observed) { // Or else it has been silent for longer than the span.
			return values
		}
	}
}

// of returns the past of a target that has begun.
func (p *pasts) of(at forecast.Origin, target int) (past history.Past) {
	s := &p.task.Series[at.Series]
	past.Values = p.own(at, target)
	first, from := s.FirstOf(target), at.Step-len(past.Values)
	if from == first && !s.IsGroup() {
		borrowed := p.borrow(at, target, past.Values)
		if borrowed != nil {
			past.Values = append(borrowed, past.Values...)
			from -= len(borrowed)
		}
	}
	end := at.Step + p.task.Horizon
	for k := range s.Known {
		values := p.task.KnownBetween(at, k, from, end)
		if p.events != nil {
			values = p.events[target]().PlainKnown(at.Series, from, values)
		}
		if isRelevant(past.Values, values, p.cycle, len(s.Known)) {
			past.Known = append(past.Known, values)
		}
	}
	calendar := p.calendar()
	past.Clock = calendar.Clock[from:end]
	if calendar.Dates != nil {
		past.Dates = calendar.Dates[from:end]
	}
	past.Horizon = p.task.Horizon
	past.Periods = p.periods
	past.Signed = p.task.Floor(at, target) < 0
	past.IsAmount = p.quantities[target].EasyIsAmount()
	past.YesNo = p.task.YesNo[target]
	return past
}
