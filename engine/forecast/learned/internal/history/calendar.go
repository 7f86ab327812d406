package history

import (
	"math"
	"time"

	"github.com/prequel/prequel/engine/table"
)

// Date holds a day's bin in each way of grouping days. Bin 0 is for the days that a grouping leaves out.
type Date [groupings]uint16

const (
	byMonthEnd = iota
	byMonthStart
	byDayOfMonth
	byLastWeekday
	byNthWeekday
	byDayOfYear
	byNthWeekdayOfYear
	byLastWeekdayOfYear
	groupings
)

// IsSameDay is true of the same day in any year.
func (d Date) IsSameDay(other Date) bool { return d[byDayOfYear] == other[byDayOfYear] }

// dateBins is more than any grouping has.
const dateBins = 12*35 + 1

// DatesOf groups the days of some steps. Weekends may be left out.
func DatesOf(dayOf func(step int) time.Time, steps int) []Date {
	const edge = 3 // steps at each end of a month
	days := make([]time.Time, steps+2*edge)
	for i := range days {
		days[i] = dayOf(i - edge)
	}
	dates := make([]Date, steps)
	for t := range dates {
		day, d := days[t+edge], &dates[t]
		month := uint16(day.Month()) - 1
		for k := edge; k > 0; k-- {
			if days[t+edge+k].Month() != day.Month() {
				d[byMonthEnd] = uint16(k)
			}
			if days[t+edge-k].Month() != day.Month() {
				d[byMonthStart] = uint16(k)
			}
		}
		d[byDayOfMonth] = uint16(day.Day())
		d[byDayOfYear] = 31*month + d[byDayOfMonth]
		d[byNthWeekday] = (d[byDayOfMonth]-1)/7*7 + uint16(day.Weekday()) + 1
		d[byNthWeekdayOfYear] = 35*month + d[byNthWeekday]
		if day.AddDate(0, 0, 7).Month() != day.Month() {
			d[byLastWeekday] = uint16(day.Weekday()) + 1
			d[byLastWeekdayOfYear] = 7*month + d[byLastWeekday]
		}
	}
	return dates
}

// fitCalendar looks for the few days that stand out each time they come round.
// It takes the grouping that explains most, then the next, since the 31st is also a month's end.
func (a *Analysis) fitCalendar() {
	const fewestSteps, width, mostRounds = 60, 15, 3
	a.calendar = nil
	if a.past.Dates == nil || a.steps < fewestSteps {
		return
	}
	deviations := a.deviations(width)
	effect := a.floats.zeros(len(a.effect))
	for range mostRounds {
		grouping, effects := a.bestGrouping(deviations)
		if effects == nil {
			break
		}
		a.calendar = effect
		for t := range effect {
			effect[t] += effects[a.past.Dates[t][grouping]]
		}
		for t := range deviations {
			deviations[t] -= effects[a.past.Dates[t][grouping]]
		}
	}
	a.takeOut(effect)
}

// bestGrouping returns the effects of its bins, or nil if none is beyond chance.
func (a *Analysis) bestGrouping(deviations []float64) (best int, effects []float64) {
	var tallies [groupings][dateBins]struct{ count, sum, squares float32 }
	var size, count float64
	for _, v := range deviations {
		if table.Observed(v) {
			size += math.Abs(v)
			count++
		}
	}
	noise := 1.25 * ratio(size, count)
	for t, v := range deviations {
		if x := float32(v / noise); table.Observed(float64(x)) {
			for grouping, bin := range &a.past.Dates[t] {
				tally := &tallies[grouping][bin]
				tally.count++
				tally.sum += x
				tally.squares += x * x
			}
		}
	}
	// Evidence is half a squared t statistic. A grouping with more bins has more flukes.
	needed := [groupings]float64{5, 5, 6.5, 6, 6.5, 9, 9, 8}
	var most float64
	for grouping := range tallies {
		var evidence float64
		var means []float64
		for bin, tally := range &tallies[grouping] {
			if bin == 0 || tally.count < 2 {
				continue
			}
			n := float64(tally.count)
			mean := float64(tally.sum) / n
			variance := (float64(tally.squares) - n*mean*mean + 3) / (n + 2)
			if excess := n*mean*mean/variance/2 - needed[grouping]; excess > 0 {
				if means == nil {
					means = a.floats.zeros(dateBins)
				}
				means[bin] = noise * mean * excess / (excess + 1)
				evidence += min(excess, n*mean*mean/2)
			}
		}
		if evidence > most {
			most = evidence
			best = grouping
			effects = means
		}
	}
	return best, effects
}
