package synthetic

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"
)

const mishapChance = 0.06

// seasonChances are by the number of steps in a year.
var seasonChances = map[float64]float64{12: 0.01, 52: 0.08, 261: 0.03, 365: 0.12}

// addMishap changes the values in one way that is rare, and far larger than their noise. It puts the focus just after.
func (m *maker) addMishap() {
	cycle := 4.0
	if len(m.Periods) > 0 && m.Periods[0] < 50 {
		cycle = m.Periods[0]
	}
	last := m.steps - m.Horizon
	start := max(m.IntN(last), m.IntN(last), m.IntN(last))
	if start < 12 || slices.Min(m.Values) < 0 {
		return
	}
	factor := m.logUniform(0.05, 0.7)
	if m.chance(0.45) {
		factor = 1 / factor
	}
	cycles := 3.0
	switch kind := m.Float64(); {
	case kind < 0.12: // A gauge reads zero for a while.
		m.fill(start, int(m.logUniform(1, 5)), 0)
		cycles = 1
	case kind < 0.42:
		m.scale(start, start+1, factor)
	case kind < 0.5:
		m.scale(start, start+int(m.logUniform(2, 6)), factor)
	case kind < 0.58: // A fault writes a code in the place of a few readings.
		m.fill(start, int(m.logUniform(1, 6)), math.Round(slices.Max(m.Values)*m.logUniform(3, 100))*m.sign(0.5))
		cycles = 6
	case kind < 0.8:
		m.scale(start, m.steps, math.Pow(factor, m.uniform(0.7, 1.5)))
		cycles = 6
	case kind < 0.85:
		m.scale(start, start+int(m.logUniform(5, 60)), factor)
		cycles = 8
	case m.chance(0.6):
		m.closePhases(0, 0, start)
		cycles = 10
	default:
		m.closePhases(0, start, m.steps)
		cycles = 10
	}
	m.Focus = [2]int{start + 1, start + 1 + int(cycles*cycle)}
}

// scale multiplies the values in the steps [from, to). Whole ones stay whole.
func (m *maker) scale(from, to int, factor float64) {
	for t := from; t < min(to, m.steps); t++ {
		if v := m.Values[t]; v == math.Floor(v) {
			m.Values[t] = math.Floor(v*factor + m.Float64())
		} else {
			m.Values[t] = v * factor
		}
	}
}

// confineToSeason makes an item that sells for a part of each year. A season may sell out, or be left out, and the
// item may be given up. It puts the focus around the last season's usual time.
func (m *maker) confineToSeason() {
	if slices.Min(m.Values) < 0 {
		return
	}
	year := m.Periods[len(m.Periods)-1]
	length := max(year*m.logUniform(0.05, 0.55), 1)
	start := m.uniform(-year, 0)
	jitter := year * m.sometimes(0.5, 0.003, 0.03)
	roundness := m.sometimes(0.6, 0.3, 2)
	growth, luck := m.sometimes(0.5, 0.05, 0.6)*m.sign(0.6), m.logUniform(0.02, 0.4)
	rates := slices.Repeat([]float64{m.sometimes(0.4, 0.0005, 0.05)}, m.steps)
	for size := 1.0; start < float64(m.steps); start += year {
		own, shift := size*math.Exp(luck*m.NormFloat64()), jitter*m.NormFloat64()
		sold := 1.0 // of the season
		if m.chance(0.08) {
			sold = max(m.uniform(-0.3, 0.8), 0)
		}
		for t := range rates {
			if x := (float64(t) - start - shift) / length; x >= 0 && x < sold {
				rates[t] += own * math.Pow(math.Sin(math.Pi*x), roundness)
			}
		}
		if size *= math.Exp(growth); m.chance(0.04) {
			size = 0
		}
		if int(start) < m.steps-m.Horizon {
			m.Focus = [2]int{int(start) - m.Horizon, int(start + 1.3*length)}
		}
	}
	peak := m.logUniform(2, 1000) * float64(m.steps) / (floats.Sum(m.Values) + 1e-9)
	for t, rate := range rates {
		m.Values[t] = distuv.Poisson{Lambda: peak*rate*m.Values[t] + 1e-12, Src: m}.Rand()
	}
}
