package history

import (
	"math"

	"github.com/prequel/prequel/engine/table"
)

// atomMemories are the shares of weight that the fading rates of an atom keep at each step.
var atomMemories = [...]float64{0.6, 0.85, 0.95, 0.985, 1}

// share counts how often a series has been at an atom.
type share struct{ hits, count float64 }

// logOdds is shrunk a little towards a usual chance.
func (s share) logOdds(usual float64) float64 {
	const priorCount = 0.5
	return math.Log((s.hits + priorCount*usual) / (s.count - s.hits + priorCount*(1-usual)))
}

// surprise is the log of how much likelier the hits are by their own rate than by a usual one, with its sign.
func (s share) surprise(usual float64) float64 {
	if s.count < 2 {
		return 0
	}
	own := (s.hits + 0.1*usual) / (s.count + 0.1)
	gain := s.hits*math.Log(own/usual) + (s.count-s.hits)*math.Log((1-own)/(1-usual))
	return math.Copysign(gain, own-usual)
}

// atom is the record of when a series has been at one value. Its zero value is for a series that has none.
type atom struct {
	exists bool
	value  float64
	rates  [len(atomMemories)]share
	usual  float64
	// run is how long it has now been at the atom or away from it. The longest is among the earlier runs.
	run, longestAt, changes float64
	isAt                    bool
	// sinceLaunch leaves out a run at the start.
	sinceLaunch share
	byPhase     [2][]float64 // pairs of hits and counts, for the first cycle and the last
	byState     [stateCount]share
	byDate      [groupings][]float64
}

func (a *Analysis) countAtom(exists bool, value float64) (m atom) {
	if !exists {
		return m
	}
	m = atom{exists: true, value: value}
	cycles := a.shownCycles()
	for i, c := range cycles {
		if c != nil {
			m.byPhase[i] = a.floats.zeros(2 * c.lag)
		}
	}
	for g := 0; g < groupings && a.past.Dates != nil; g++ {
		m.byDate[g] = a.floats.zeros(2 * dateBins)
	}
	for t, v := range a.past.Values {
		if !table.Observed(v) {
			continue
		}
		var hit float64
		if v == value {
			hit = 1
		}
		m.add(hit)
		if m.sinceLaunch.count == 0 {
			continue
		}
		for i, c := range cycles {
			if c != nil {
				m.byPhase[i][2*c.bins[t]] += hit
				m.byPhase[i][2*c.bins[t]+1]++
			}
		}
		if a.covariates.states != nil {
			m.byState[a.covariates.states[t]].hits += hit
			m.byState[a.covariates.states[t]].count++
		}
		// The calendar need not explain what the first cycle does.
		if a.past.Dates != nil && !m.isAlwaysAt(cycles[0], t) {
			for g, bin := range &a.past.Dates[t] {
				m.byDate[g][2*bin] += hit
				m.byDate[g][2*bin+1]++
			}
		}
	}
	m.usual = (m.sinceLaunch.hits + 0.5) / (m.sinceLaunch.count + 1)
	return m
}

func (m *atom) isAlwaysAt(c *cycle, step int) bool {
	if c == nil {
		return false
	}
	s := shareIn(m.byPhase[0], int(c.bins[step]))
	return s.hits == s.count && s.count > 1
}

func (m *atom) add(hit float64) {
	for k, kept := range atomMemories {
		m.rates[k] = share{kept*m.rates[k].hits + hit, kept*m.rates[k].count + 1}
	}
	if hit == 0 || m.sinceLaunch.count > 0 {
		m.sinceLaunch.hits += hit
		m.sinceLaunch.count++
	}
	if m.run > 0 && m.isAt != (hit == 1) {
		if m.isAt && m.changes > 0 {
			m.longestAt = max(m.longestAt, m.run)
		}
		m.changes++
		m.run = 0
	}
	m.isAt = hit == 1
	m.run++
}

func shareIn(pairs []float64, bin int) share { return share{pairs[2*bin], pairs[2*bin+1]} }

// unevenness compares how much the atom's rate differs between some bins with what chance would give.
func (m *atom) unevenness(pairs []float64) float64 {
	var chiSquare, bins float64
	for bin := range len(pairs) / 2 {
		if s := shareIn(pairs, bin); s.count > 0 {
			gap := s.hits - s.count*m.usual
			chiSquare += gap * gap / (s.count * m.usual * (1 - m.usual))
			bins++
		}
	}
	return ratio(chiSquare-bins, math.Sqrt(2*bins))
}

// onDate is the share in the grouping of days by which a date is most surprising.
func (m *atom) onDate(date *Date) (most share) {
	var surprise float64
	for g, bin := range date {
		s := shareIn(m.byDate[g], int(bin))
		if bin > 0 && s.hits > s.count*m.usual && s.surprise(m.usual) > surprise {
			most = s
			surprise = s.surprise(m.usual)
		}
	}
	return most
}
