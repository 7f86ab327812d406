package learned

import (
	"slices"
	"sync"

	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/forecast/learned/internal/history"
	"github.com/prequel/prequel/engine/table"
)

// pasts cuts what is known at each origin out of a task.
type pasts struct {
	task     *forecast.Task
	periods  []float64
	span     int
	calendar func() history.Past // with a Clock and Dates for every step
	// doubts are by series and target.
	doubts []func() [][]doubt
}

func newPasts(task *forecast.Task, trustOutliers bool) *pasts {
	p := &pasts{task: task, periods: slices.Sorted(slices.Values(task.Periods))}
	p.span = history.Span(p.periods)
	p.calendar = sync.OnceValue(func() (all history.Past) {
		all.Clock = make([]float64, task.Steps+task.Horizon+1)
		for step := range all.Clock {
			all.Clock[step] = task.Timeline.ClockStep(step)
		}
		if task.Timeline.Step() == "P1D" {
			all.Dates = history.DatesOf(task.Timeline, len(all.Clock))
		}
		return all
	})
	for _, s := range task.Series {
		p.doubts = append(p.doubts, sync.OnceValue(func() [][]doubt {
			all := make([][]doubt, len(s.Targets))
			for target := 0; target < len(all) && !trustOutliers; target++ {
				all[target] = doubtsOf(s.Targets[target])
			}
			return all
		}))
	}
	return p
}

// jump is that of a target's newest reading, if it is passed over.
func (p *pasts) jump(at forecast.Origin, target int) (size, chance float64) {
	for _, d := range p.doubts[at.Series]()[target] {
		if d.step == at.Step-1 {
			return d.size, d.chance
		}
	}
	return 0, 0
}

// values are a target's in the steps [from, to), as they are believed at the last.
func (p *pasts) values(series, target, from, to int) []float64 {
	values := p.task.Series[series].Targets[target].Between(from, to)
	for _, d := range p.doubts[series]()[target] {
		if d.step >= from && d.step < to {
			values = d.amend(values, from)
		}
	}
	return values
}

// of is for a target that has begun.
func (p *pasts) of(at forecast.Origin, target int) (past history.Past) {
	s := &p.task.Series[at.Series]
	first := s.FirstOf(target)
	from := max(first, at.Step-p.span)
	past.Values = p.values(at.Series, target, from, at.Step)
	for !slices.ContainsFunc(past.Values, table.Observed) { // It has been silent for longer than the span.
		from = max(first, from-p.span)
		past.Values = p.values(at.Series, target, from, at.Step)
	}
	if from == first {
		borrowed := p.borrow(at, target, past.Values)
		if borrowed != nil {
			past.Values = append(borrowed, past.Values...)
			from -= len(borrowed)
		}
	}
	end := at.Step + p.task.Horizon
	for _, known := range s.Known {
		past.Known = append(past.Known, known.Between(from, end))
	}
	calendar := p.calendar()
	past.Clock = calendar.Clock[from:end]
	if calendar.Dates != nil {
		past.Dates = calendar.Dates[from:end]
	}
	past.Horizon = p.task.Horizon
	past.Periods = p.periods
	past.Signed = p.task.Floor(at, target) < 0
	past.YesNo = p.task.YesNo[target]
	return past
}
