package history

import (
	"math"

	"github.com/prequel/prequel/engine/table"
)

// A value stands at the low atom, at the high one, or between them. A gap has no standing.
const (
	atLow = iota
	atHigh
	between
	standings
)

// Habits are the days of the calendar, and the points of a cycle, at which a series has lately always stood
// otherwise than around them: rent on the 1st, or a shop that has begun to close on Sundays. A season is a habit of
// the year. The network is slow to believe those, so they amend its forecast, and are no part of its features.
type Habits struct {
	byLead []habit
	season []seasonalLead // by lead, or nil
	// chanceCaps has a cap on the chance of each standing that has only ever come by habit, and otherwise 0.
	chanceCaps [standings]float64
}

// habit is the newest run of one standing in a bin.
type habit struct {
	standing, length int
	fluke            float64 // its chance, by the steps around each of its own
	hasEnded         bool
}

// extend takes in the step before its own, and reports whether the run goes back that far.
func (h *habit) extend(standing int, usual float64) bool {
	switch {
	case h.length == 0:
		*h = habit{standing: standing, length: 1, fluke: usual}
	case standing == h.standing && !h.hasEnded:
		h.length++
		h.fluke *= usual
	default:
		h.hasEnded = true
	}
	return !h.hasEnded
}

func (h *habit) belief() float64 {
	const prior = 1e-4
	if h.length < 2 {
		return 0
	}
	return prior / (prior + h.fluke)
}

// FindHabits finds no habit in a series with no atom, or with a known flag, which may say that a day is otherwise.
func (a *Analysis) FindHabits() (all Habits) {
	if !a.Support.HasLow && !a.Support.HasHigh || a.covariates.states != nil {
		return all
	}
	all.byLead = make([]habit, a.past.Horizon)
	all.season = a.findSeason()
	r := a.newStandingRecord()
	for i := range a.cycles {
		if c := &a.cycles[i]; c.period == float64(c.lag) {
			r.findHabits(&all, c.bins, c.lag, 0)
			r.allowFor(c.lag)
		}
	}
	if a.past.Dates != nil {
		bins := a.indices.zeros(len(a.past.Dates))
		for grouping := range groupings {
			for t := range bins {
				bins[t] = int32(a.past.Dates[t][grouping])
			}
			r.findHabits(&all, bins, dateBins, 1)
		}
	}
	var habitual, other [standings + 1]float64
	for t, standing := range r.standings {
		habitual[standing] += float64(r.isHabitual[t])
		other[standing] += float64(1 - r.isHabitual[t])
	}
	for standing := range standings {
		if habitual[standing] > 0 && other[standing] == 0 && a.past.Known == nil {
			all.chanceCaps[standing] = 0.3 / (1 + other[atLow] + other[atHigh] + other[between])
		}
	}
	return all
}

// standingRecord has, for each step, its standing, how usual that is around it, and 1 if a habit explains it.
type standingRecord struct {
	standings, isHabitual []int32
	usual                 []float64
}

func (a *Analysis) newStandingRecord() standingRecord {
	const reach = 3
	r := standingRecord{a.indices.zeros(a.steps), a.indices.zeros(a.steps), a.floats.zeros(a.steps)}
	for t, v := range a.past.Values {
		switch s := &a.Support; {
		case !table.Observed(v):
			r.standings[t] = standings
		case s.HasLow && v == s.Low:
			r.standings[t] = atLow
		case s.HasHigh && v == s.High:
			r.standings[t] = atHigh
		default:
			r.standings[t] = between
		}
	}
	for t, own := range r.standings {
		var around [standings + 1]float64
		steps := r.standings[max(0, t-reach):min(a.steps, t+reach+1)]
		for _, standing := range steps {
			around[standing]++
		}
		r.usual[t] = (around[own] - 1 + 0.25) / (float64(len(steps)) - around[standings] - 1 + 0.5)
	}
	return r
}

// allowFor makes a standing usual where it is so at its point of the nearby cycles. Closed Sundays are then no habit of
// each month's last Sunday, which would outlast theirs.
func (r *standingRecord) allowFor(lag int) {
	for t, own := range r.standings {
		for _, near := range [...]int{t - 2*lag, t + lag} {
			if near >= 0 && near+lag < len(r.standings) && r.standings[near] == own && r.standings[near+lag] == own {
				r.usual[t] = 1
			}
		}
	}
}

// findHabits takes the bins from firstBin on, and keeps for each lead the habit that it believes most.
func (r *standingRecord) findHabits(all *Habits, bins []int32, count int, firstBin int32) {
	const firm, contrast = 0.9, 0.04
	habits, older := make([]habit, count), make([]habit, count)
	for t := len(r.standings) - 1; t >= 0; t-- {
		bin, standing := bins[t], int(r.standings[t])
		if standing != standings && bin >= firstBin && !habits[bin].extend(standing, r.usual[t]) {
			older[bin].extend(standing, r.usual[t])
		}
	}
	for bin := range habits {
		if h := &habits[bin]; older[bin].belief() > firm { // To break with a habit stands out as much as to form one.
			h.fluke = min(h.fluke, math.Pow(contrast, float64(h.length)))
		}
	}
	for t, standing := range r.standings {
		if h := &habits[bins[t]]; h.standing == int(standing) && h.belief() > firm {
			r.isHabitual[t] = 1
		}
	}
	for lead := range all.byLead {
		if h := &habits[bins[len(r.standings)+lead]]; h.belief() > all.byLead[lead].belief() {
			all.byLead[lead] = *h
		}
	}
}

// Amend takes the chances at a lead of the low atom, the high one, and any other value. It reports whether it has
// changed them.
func (all *Habits) Amend(chances *[standings]float64, ahead int) (changed bool) {
	if all.byLead == nil {
		return false
	}
	set := func(standing int, chance float64) {
		factor := (1 - chance) / max(1-chances[standing], 1e-12)
		for other := range chances {
			chances[other] *= factor
		}
		chances[standing] = chance
		changed = true
	}
	if all.season != nil && all.season[ahead-1].weight > 0 {
		s := all.season[ahead-1]
		set(atLow, chances[atLow]+s.weight*(s.lowChance-chances[atLow]))
	}
	const leastBelief = 0.05
	h := &all.byLead[ahead-1]
	belief, sure := h.belief(), 1-0.2/float64(h.length+1)
	if before := chances[h.standing]; belief > leastBelief && before < sure {
		set(h.standing, before+belief*(sure-before))
	}
	for standing, most := range all.chanceCaps {
		if most > 0 && chances[standing] > most && (belief <= leastBelief || standing != h.standing) {
			set(standing, most)
		}
	}
	return changed
}
