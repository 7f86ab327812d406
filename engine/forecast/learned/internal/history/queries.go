package history

import (
	"math"

	"github.com/prequel/prequel/engine/table"
)

// IsClosed is true of a lead whose phase of some cycle has never had a value, beyond what chance gaps would explain.
func (a *Analysis) IsClosed(ahead int) bool {
	for i := range a.cycles {
		if c := &a.cycles[i]; c.closed != nil && c.closed[c.bins[a.steps+ahead-1]] {
			return true
		}
	}
	return false
}

// findClosed returns nil if no bin of a cycle is.
func (a *Analysis) findClosed(c *cycle) (closed []bool) {
	const fewestCycles, chance = 3, 1e-3
	if !a.hasGaps || c.period != float64(c.lag) || a.steps < fewestCycles*c.lag {
		return nil
	}
	gaps := make([]share, c.lag)
	for t, v := range a.past.Values {
		gaps[c.bins[t]].count++
		if !table.Observed(v) {
			gaps[c.bins[t]].hits++
		}
	}
	elsewhere := share{0.5, 1}
	for _, s := range gaps {
		if s.hits < s.count {
			elsewhere = share{elsewhere.hits + s.hits, elsewhere.count + s.count}
		}
	}
	closed = make([]bool, c.lag)
	for bin, s := range gaps {
		closed[bin] = s.hits == s.count && math.Pow(elsewhere.hits/elsewhere.count, s.count) < chance
	}
	return closed
}
