// Package synthetic simulates the series that the learned prior is trained on. Each is made of parts that are
// present by chance and have random sizes. What the prior believes of real series comes from here alone.
package synthetic

import (
	"math"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/prequel/prequel/engine/forecast/learned/internal/history"
	"github.com/prequel/prequel/engine/random"
)

// Series has all its steps' values, covariates, clock and dates.
type Series struct {
	history.Past
	// Focus, unless it is zero, is a range of origins that have more to teach than the others.
	Focus [2]int
}

// frequency is a kind of time step.
type frequency struct {
	weight            float64
	periods           []float64
	perYear           float64
	shortest, longest float64
	horizon           float64
	// economic is the chance that its trend is set by the year, as that of sales or prices is.
	economic float64
}

var frequencies = []frequency{
	{12, nil, 1, 10, 80, 6, 0.8},
	{13, []float64{4}, 4, 14, 200, 8, 0.8},
	{22, []float64{12}, 12, 24, 400, 16, 0.7},
	{8, []float64{365.25 / 7}, 52, 40, 700, 13, 0.4},
	{18, []float64{7, 365.25}, 365, 30, 1600, 18, 0.25},
	{3, []float64{5, 365.25 * 5 / 7}, 261, 30, 1200, 15, 0.2},
	{13, []float64{24, 168}, 8766, 100, 1500, 40, 0},
	{2, []float64{48, 336}, 17532, 200, 1800, 60, 0},
	{9, nil, 0, 12, 600, 14, 0},
}

const mostSteps = 5000

var clock = sync.OnceValue(func() []float64 {
	steps := make([]float64, 2*mostSteps)
	for t := range steps {
		steps[t] = float64(t)
	}
	return steps
})

// dates are by the number of days in a week that have a step.
var dates = sync.OnceValue(func() map[int][]history.Date {
	all := map[int][]history.Date{}
	for _, days := range []int{5, 7} {
		const weeksBefore = 2 // DatesOf looks a few steps back.
		all[days] = history.DatesOf(func(step int) time.Time {
			step += weeksBefore * days
			return time.Date(2001, 1, 1+step/days*7+step%days, 0, 0, 0, 0, time.UTC) // The first is a Monday.
		}, 2*mostSteps)
	}
	return all
})

// maker makes one series. Its parts add up in signal, which is like the log of the values.
type maker struct {
	*rand.Rand
	frequency
	Series
	steps  int
	signal []float64
	// size is the size of the signal's usual change.
	size float64
}

// Scope says which rare series are simulated too. Each takes in those before it.
type Scope int

// The scopes.
const (
	Usual Scope = iota
	WithWaves
	WithMishaps // and seasonal items
)

// New returns the series that a key names.
func (s Scope) New(key random.Key) Series {
	m := maker{Rand: rand.New(new(key.Stream()))}
	m.chooseTime()
	m.signal = make([]float64, m.steps)
	if s >= WithWaves && m.chance(waveChances[m.perYear]) {
		m.makeWaves()
		m.damage()
		return m.Series
	}
	m.makeFromParts()
	switch {
	case s < WithMishaps:
	case float64(m.steps) > 2.2*m.perYear && m.chance(seasonChances[m.perYear]):
		m.confineToSeason()
	case m.perYear != 1 && m.perYear != 4 && m.chance(mishapChance):
		m.addMishap()
	}
	m.damage()
	return m.Series
}

func (m *maker) makeFromParts() {
	switch kind := m.Float64(); {
	case kind < 0.07:
		m.addMarket()
	case kind < 0.13:
		m.addDynamics()
	case kind < 0.21 && m.perYear != 1 && m.perYear != 4:
		m.addRegimes()
		m.addSeasons()
	case m.perYear > 1000 && m.chance(0.3):
		m.addLoad()
	case m.chance(m.economic):
		m.addEconomy()
		m.addSeasons()
	default:
		m.addWandering()
		m.addSeasons()
	}
	m.addEvents()
	drivers := m.addCovariates()
	m.observe()
	m.applyDrivers(drivers)
}

func (m *maker) chooseTime() {
	var total float64
	for _, f := range frequencies {
		total += f.weight
		if m.chance(f.weight / total) {
			m.frequency = f
		}
	}
	m.Periods = m.periods
	if m.perYear == 0 && m.chance(0.4) {
		m.Periods = []float64{math.Round(m.logUniform(2, 100))}
	}
	m.Horizon = max(1, int(m.horizon*m.logUniform(0.5, 1.6)))
	if m.chance(0.04) {
		m.Horizon = int(float64(m.Horizon) * m.logUniform(1, 12))
	}
	m.steps = m.Horizon + int(m.shortest*math.Pow(m.longest/m.shortest, math.Sqrt(m.Float64())))
	start := m.IntN(mostSteps)
	m.Clock = clock()[start:][:m.steps]
	if m.perYear == 365 || m.perYear == 261 {
		m.Dates = dates()[int(m.periods[0])][start:][:m.steps]
	}
}

func (m *maker) chance(p float64) bool { return m.Float64() < p }

func (m *maker) uniform(low, high float64) float64 { return low + (high-low)*m.Float64() }

func (m *maker) logUniform(low, high float64) float64 { return low * math.Pow(high/low, m.Float64()) }

// sometimes is a log-uniform size with some chance, and otherwise 0.
func (m *maker) sometimes(p, low, high float64) float64 {
	if m.chance(p) {
		return m.logUniform(low, high)
	}
	return 0
}

// sign is 1 with some chance, and otherwise -1.
func (m *maker) sign(p float64) float64 {
	if m.chance(p) {
		return 1
	}
	return -1
}

// shocks returns a source of noise with a size near 1. It may have heavy tails, a skew, and calm and wild spells.
func (m *maker) shocks() func() float64 {
	wildChance := m.sometimes(0.5, 0.01, 0.2)
	wildSize := m.uniform(1.5, 4)
	skew := m.sometimes(0.25, 0.05, 0.3) * m.sign(0.5)
	moodSize := m.sometimes(0.4, 0.15, 0.7)
	memory := 1 - m.logUniform(0.005, 0.2)
	mood := m.NormFloat64()
	return func() float64 {
		x := m.NormFloat64()
		x += skew * (x*x - 1)
		if m.chance(wildChance) {
			x *= wildSize
		}
		if moodSize > 0 {
			mood = memory*mood + math.Sqrt(1-memory*memory)*m.NormFloat64()
			x *= math.Exp(moodSize * mood)
		}
		return x
	}
}

// autoregressive has a variance near 1, and forgets over some steps.
func (m *maker) autoregressive(steps float64, shock func() float64) []float64 {
	memory := math.Exp(-1 / steps)
	fresh := math.Sqrt(1 - memory*memory)
	values := make([]float64, m.steps)
	x := m.NormFloat64()
	for t := range values {
		x = memory*x + fresh*shock()
		values[t] = x
	}
	return values
}

func (m *maker) add(size float64, values []float64) {
	for t, v := range values {
		m.signal[t] += size * v
	}
}
