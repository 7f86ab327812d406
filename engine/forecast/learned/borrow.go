package learned

import (
	"cmp"
	"math"
	"slices"

	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/table"
)

// donor is an older series, and the factor that brings it to a new one's level.
type donor struct {
	series int
	factor float64
}

// borrow makes up the steps before a new series' first, or returns nil. Each cycle comes from another of the older
// series that are nearest to it in size. What they share then shows as a pattern, and all else as noise.
func (p *pasts) borrow(at forecast.Origin, target int, own []float64) []float64 {
	const cycles, usualCycle, longestCycle, longestSilence = 6, 4, 168, 30
	cycle := usualCycle
	if len(p.periods) > 0 && p.periods[0] <= longestCycle {
		cycle = max(cycle, int(math.Round(p.periods[0])))
	}
	if 2*len(own) > 3*cycle && (hasSize(own) || len(own) > longestSilence) {
		return nil
	}
	start := at.Step - len(own)
	length := min(cycles*cycle, start)
	donors := p.donors(at, target, own, start-length)
	if length < 2*cycle || len(donors) == 0 {
		return nil
	}
	keepsWhole := hasSize(own) && isWhole(own)
	borrowed := make([]float64, length, length+len(own))
	for back, end := 0, length; end > 0; back, end = back+1, end-cycle {
		d := donors[back%len(donors)]
		values := p.values(d.series, target, start-length, at.Step)
		for i := max(0, end-cycle); i < end; i++ {
			borrowed[i] = d.factor * values[i]
			if keepsWhole {
				borrowed[i] = math.Round(borrowed[i])
			}
		}
	}
	return borrowed
}

// donors returns series that have never been negative, and go back to a step. They are the most alike in the static
// columns, and the nearest in size come first.
func (p *pasts) donors(at forecast.Origin, target int, own []float64, from int) (donors []donor) {
	const mostCandidates = 200
	if slices.ContainsFunc(own, func(v float64) bool { return v < 0 }) {
		return nil
	}
	start := at.Step - len(own)
	var best int
	for series := range p.task.Series {
		s := &p.task.Series[series]
		if s.IsGroup() || s.FirstOf(target) > from || s.WasNegative(target, at.Step) {
			continue
		}
		alike := forecast.Likeness(&p.task.Series[at.Series], s)
		if alike < best || alike == best && len(donors) >= mostCandidates {
			continue
		}
		earlier := len(donors)
		var ours, theirs, count float64
		for i, v := range p.plain(series, target).Between(start, at.Step) {
			if table.Observed(v + own[i]) {
				ours += own[i]
				theirs += v
				count++
			}
		}
		// A few zeros say nothing against a donor that sells as seldom, and rule out one that sells often.
		const seldom = 3
		switch {
		case count == 0:
		case ours == 0 && theirs <= seldom:
			donors = append(donors, donor{series, 1})
		case ours > 0 && theirs > 0:
			donors = append(donors, donor{series, ours / theirs})
		}
		if alike > best && len(donors) > earlier {
			best = alike
			donors = donors[earlier:]
		}
	}
	slices.SortStableFunc(donors, func(a, b donor) int {
		return cmp.Compare(math.Abs(math.Log(a.factor)), math.Abs(math.Log(b.factor)))
	})
	return donors
}

// hasSize reports whether some value is observed and not zero.
func hasSize(values []float64) bool {
	return slices.ContainsFunc(values, func(v float64) bool { return math.Abs(v) > 0 })
}
