package synthetic

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// waveChances are by the number of steps in a year, which is 0 for undated steps.
var waveChances = map[float64]float64{0: 0.04, 12: 0.01, 52: 0.3, 365: 0.05}

// strain is one disease that spreads among people whose immunity to it wanes. Its times are in days.
type strain struct {
	reproduction, generation, immunity float64
	// seasonality is how far its spread swings over the year, and peakDay when that is fastest.
	seasonality, peakDay float64
	// imported is the share of people who catch it elsewhere in a day.
	imported float64
	// escapes is how many variants arise in a year, each of which some of the immune can catch.
	escapes float64
}

// makeWaves gives the values of an epidemic: the cases of a few strains, over a background.
func (m *maker) makeWaves() {
	const year = 365.25
	days := m.logUniform(1, 10) // in a step
	if m.perYear > 0 {
		days = year / m.perYear
	}
	first := strain{
		reproduction: m.logUniform(1.3, 3), generation: m.logUniform(2.5, 8), immunity: year * m.logUniform(0.5, 5),
		seasonality: m.sometimes(0.75, 0.08, 0.4), peakDay: m.uniform(0, year), imported: m.logUniform(1e-7, 3e-5),
		escapes: m.sometimes(0.7, 0.3, 2),
	}
	contacts := m.contacts(days)
	cases := m.spread(first, contacts, days)
	for range m.IntN(3) {
		other := first
		other.reproduction = 1 + (first.reproduction-1)*m.logUniform(0.6, 1.4)
		other.peakDay += 25 * m.NormFloat64()
		floats.AddScaled(cases, m.logUniform(0.15, 1), m.spread(other, contacts, days))
	}
	usual := stat.Mean(cases, nil)
	background := m.logUniform(0.01, 0.5)
	for t, v := range cases {
		m.signal[t] = math.Log(v/usual + background)
	}
	m.size = m.logUniform(0.01, 0.15)
	m.add(m.sometimes(0.7, 0.03, 0.3), m.autoregressive(m.logUniform(20, 700)/days, m.shocks())) // Testing changes.
	if m.perYear == 365 && m.chance(0.7) {
		m.addCycle(7, m.logUniform(0.03, 0.4))
	}
	m.addNoise(m.size)
	m.report()
}

// contacts are the log of a factor on the spread of all strains, by step. They drift, and fall in a yearly break.
func (m *maker) contacts(days float64) []float64 {
	contacts := m.autoregressive(m.logUniform(5, 90)/days, m.NormFloat64)
	floats.Scale(m.logUniform(0.02, 0.12), contacts)
	fall := m.sometimes(0.5, 0.05, 0.25)
	start := m.uniform(0, 365)
	length := m.uniform(10, 25)
	for t := range contacts {
		if math.Mod(float64(t)*days+start, 365.25) < length {
			contacts[t] -= fall
		}
	}
	return contacts
}

// spread returns the share of people who catch a strain in each step, once it has run for some years.
func (m *maker) spread(s strain, contacts []float64, days float64) []float64 {
	const earlierDays, longestTick = 1000, 2.5
	ticks := math.Ceil(days / longestTick)
	tick := days / ticks
	susceptible := min(m.uniform(0.9, 1.4)/s.reproduction, 1)
	infected := s.imported
	cases := make([]float64, m.steps)
	for t := -int(m.uniform(0.1, 1) * earlierDays / days); t < m.steps; t++ {
		season := s.seasonality * math.Cos(2*math.Pi*(float64(t)*days-s.peakDay)/365.25)
		rate := s.reproduction * math.Exp(season+contacts[max(t, 0)]) / s.generation
		if m.chance(s.escapes * days / 365.25) {
			susceptible += (1 - susceptible) * m.uniform(0, 0.3)
		}
		for range int(ticks) {
			caught := susceptible * min((rate*infected+s.imported)*tick, 0.5)
			susceptible += (1-susceptible)*tick/s.immunity - caught
			infected += caught - infected*tick/s.generation
			if t >= 0 {
				cases[t] += caught
			}
		}
	}
	return cases
}

// report turns the signal into counts, or into rates.
func (m *maker) report() {
	usual := m.logUniform(3, 1e4)
	isCount := m.chance(0.8)
	m.Values = make([]float64, m.steps)
	for t, x := range m.signal {
		m.Values[t] = usual * math.Exp(x)
		if isCount {
			m.Values[t] = distuv.Poisson{Lambda: m.Values[t], Src: m}.Rand()
		}
	}
}
