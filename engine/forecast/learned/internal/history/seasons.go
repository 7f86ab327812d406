package history

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/prequel/prequel/engine/table"
)

// seasonalLead is what earlier years say of one lead, and the weight to give that.
type seasonalLead struct {
	lowChance float64
	// size is the warped value away from the low atom, or NaN.
	size   float64
	weight float64
}

// findSeason is for a series that leaves its low atom for a part of each year, such as the sales of Christmas trees.
// A lead has weight so far as the years agree, the present is like them, and they foretell a change.
func (a *Analysis) findSeason() (byLead []seasonalLead) {
	const stepsPerReach, noEvidence, fullEvidence, mostWeight = 100, 0.2, 0.5, 0.97
	const overdue, overdueWeight = 0.75, 0.8
	if len(a.cycles) == 0 || a.low.changes == 0 {
		return nil
	}
	year := &a.cycles[len(a.cycles)-1]
	if year.period == float64(year.lag) { // No year is a whole number of days or weeks.
		return nil
	}
	reach := max(1, year.lag/stepsPerReach)
	lows := a.lows()
	smooth := a.meansAround(lows, reach)
	trust := a.repetition(smooth, year)
	if trust < noEvidence {
		return nil
	}
	recent := max(0, a.steps-1-reach)
	usualNow := a.meanOfYears(smooth, year, recent)
	unusual := smooth[recent] - usualNow
	if unusual > overdue || a.low.isAt && a.low.run > year.period { // It has sold out, or has been given up.
		return slices.Repeat([]seasonalLead{{1, math.NaN(), overdueWeight}}, a.past.Horizon)
	}
	sharp := a.floats.zeros(a.steps)
	for t := range sharp {
		sharp[t] = lows[t] - smooth[t]
	}
	sharpTrust, sizes := a.repetition(sharp, year), a.meansAround(a.warped, reach)
	likeness := 1 - unusual*unusual // A few stray sales leave it high.
	growth := a.growthOf(sizes, year)
	byLead = make([]seasonalLead, a.past.Horizon)
	for lead := range byLead {
		step, s := a.steps+lead, &byLead[lead]
		s.lowChance = clamp(a.meanOfYears(smooth, year, step)+sharpTrust*a.meanOfYears(sharp, year, step), 0, 1)
		justAfter := a.meanOfYears(smooth, year, min(step+reach+1, len(a.effect)-1))
		change := max(math.Abs(s.lowChance-usualNow), math.Abs(justAfter-usualNow))
		s.weight = clamp((orZero(trust*likeness*change)-noEvidence)/(fullEvidence-noEvidence), 0, mostWeight)
		s.size = math.NaN()
		for years := 2; years > 0; years-- { // The last year has no size where it had sold out.
			if t := a.yearsBefore(year, step, years); t >= 0 && t < a.steps && table.Observed(sizes[t]) {
				s.size = sizes[t] + float64(years)*growth
			}
		}
	}
	return byLead
}

// growthOf is the smaller of the last two yearly changes in some sizes, or 0 unless they go the same way.
func (a *Analysis) growthOf(sizes []float64, year *cycle) float64 {
	var sums, counts [2]float64
	for t := max(a.steps-2*year.lag, year.lag); t < a.steps; t++ {
		if change := sizes[t] - sizes[t-year.lag]; table.Observed(change) {
			back := (a.steps - 1 - t) / year.lag
			sums[back] += change
			counts[back]++
		}
	}
	newer, older := ratio(sums[0], counts[0]), ratio(sums[1], counts[1])
	if newer*older <= 0 {
		return 0
	}
	return math.Copysign(min(math.Abs(newer), math.Abs(older)), newer)
}

// lows is 1 at the low atom and 0 at any other value.
func (a *Analysis) lows() []float64 {
	lows := a.floats.zeros(a.steps)
	for t, v := range a.past.Values {
		lows[t] = float64(flag(v == a.low.value))
		if !table.Observed(v) {
			lows[t] = v
		}
	}
	return lows
}

// meansAround averages the values within some reach of each step. It has a gap where they all are gaps.
func (a *Analysis) meansAround(values []float64, reach int) []float64 {
	means := a.floats.zeros(len(values))
	for t := range means {
		var sum, count float64
		for _, v := range values[max(0, t-reach):min(len(values), t+reach+1)] {
			if table.Observed(v) {
				sum += v
				count++
			}
		}
		means[t] = sum / count
	}
	return means
}

// yearsBefore returns the step some years before another, on the same date if steps are days. It may be negative.
func (a *Analysis) yearsBefore(year *cycle, step, years int) int {
	t := step - int(float64(years)*year.period+0.5)
	for _, near := range [...]int{t, t - 1, t + 1} {
		if a.past.Dates != nil && near >= 0 && a.past.Dates[near].IsSameDay(a.past.Dates[step]) {
			return near
		}
	}
	return t
}

// repetition is the correlation of some values with those a year before, or 0 if that is less.
func (a *Analysis) repetition(values []float64, year *cycle) float64 {
	now, before := a.floats.zeros(a.steps)[:0], a.floats.zeros(a.steps)[:0]
	for t, v := range values {
		if earlier := a.yearsBefore(year, t, 1); earlier >= 0 && table.Observed(v+values[earlier]) {
			now = append(now, v)
			before = append(before, values[earlier])
		}
	}
	return max(0, orZero(stat.Correlation(now, before, nil)))
}

// meanOfYears averages some values at a step's point of the earlier years.
func (a *Analysis) meanOfYears(values []float64, year *cycle, step int) float64 {
	var sum, total float64
	for years := 1; ; years++ {
		t := a.yearsBefore(year, step, years)
		if t < 0 {
			return sum / total
		}
		if t < len(values) && table.Observed(values[t]) {
			sum += values[t]
			total++
		}
	}
}

// Season returns the warped size of a lead by the earlier years, and the weight to give that. Both may be 0.
func (all *Habits) Season(ahead int) (size, weight float64) {
	if all.season == nil || !table.Observed(all.season[ahead-1].size) {
		return 0, 0
	}
	return all.season[ahead-1].size, all.season[ahead-1].weight
}
