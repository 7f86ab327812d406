package synthetic

import (
	"math"
	"math/cmplx"

	"gonum.org/v1/gonum/stat"
)

func (m *maker) addSeasons() {
	for i, period := range m.Periods {
		size := min(m.size*m.logUniform(0.3, 10), m.uniform(0.3, 1))
		switch {
		case m.perYear > 1000 && i == 0:
			m.addDays(int(period), min(m.size*m.sometimes(0.9, 1, 60), m.uniform(0.3, 1.2)))
		case m.perYear > 1000:
		case m.chance(0.68):
			m.addCycle(period, size)
		}
		if 6*period < float64(m.steps) && m.chance(0.2) {
			m.changePattern(period, size)
		}
	}
	if m.Dates != nil && m.chance(0.4) {
		for range 1 + m.IntN(6) {
			m.markDays(func(t int, effect float64) { m.signal[t] += effect })
		}
	}
}

// changePattern gives a cycle another profile from some step on: at a few points of it, or all round.
func (m *maker) changePattern(period, size float64) {
	n := int(math.Round(period))
	change := m.shape(n)
	size = min(size*m.logUniform(0.4, 3), 0.8)
	if m.chance(0.6) {
		clear(change)
		start, effect := m.IntN(n), 2*m.sign(0.4)
		for i := range 1 + m.IntN(max(n/3, 1)) {
			change[(start+i)%n] = effect
		}
	}
	for t := max(m.IntN(m.steps), m.IntN(m.steps)); t < m.steps; t++ {
		turns := (m.Clock[t] + 1e-6) / period
		m.signal[t] += size * change[int((turns-math.Floor(turns))*float64(n))]
	}
}

// markDays picks a day of the month or of the year, and calls mark at each of its steps with an effect.
func (m *maker) markDays(mark func(t int, effect float64)) {
	example := m.Dates[m.IntN(m.steps)]
	grouping := m.IntN(len(example))
	size := min(m.size*m.logUniform(1.5, 25), 2) * m.sign(0.5)
	variation := m.logUniform(0.02, 0.4)
	for t, date := range m.Dates {
		if example[grouping] > 0 && date[grouping] == example[grouping] {
			mark(t, size*(1+variation*m.NormFloat64()))
		}
	}
}

// shape returns a cycle's profile, with a mean of 0 and an sd of 1.
func (m *maker) shape(n int) []float64 {
	values := make([]float64, n)
	roughness := m.uniform(0.3, 2.2)
	for k := 1; k <= min(n/2, 10); k++ {
		size := m.NormFloat64() / math.Pow(float64(k), roughness)
		phase := m.uniform(0, 2*math.Pi)
		wave, turn := cmplx.Rect(size, phase), cmplx.Rect(1, 2*math.Pi*float64(k)/float64(n))
		for i := range values {
			values[i] += real(wave)
			wave *= turn
		}
	}
	if m.chance(0.3) { // A few steps stand out, as Christmas or a weekend does.
		start := m.IntN(n)
		size := m.logUniform(1, 8) * m.sign(0.5)
		for i := range 1 + m.IntN(2+n/20) {
			values[(start+i)%n] += size
		}
	}
	mean, sd := stat.PopMeanStdDev(values, nil)
	for i, v := range values {
		values[i] = (v - mean) / (sd + 1e-9)
	}
	return values
}

// addCycle has a profile that may change its shape and its strength.
func (m *maker) addCycle(period, size float64) {
	n := int(math.Round(period))
	shape, other := m.shape(n), m.shape(n)
	strength := m.autoregressive(period*m.logUniform(2, 30), m.NormFloat64)
	blend := m.autoregressive(period*m.logUniform(2, 30), m.NormFloat64)
	strengthSize := m.sometimes(0.6, 0.05, 0.4)
	blendSize := m.sometimes(0.4, 0.05, 0.5)
	driftSize := m.sometimes(0.5, 0.03, 0.3) * min(1, 3*m.size/size)
	drifts := make([]float64, n)
	for t := range m.signal {
		turns := (m.Clock[t] + 1e-6) / period
		place := (turns - math.Floor(turns)) * float64(n)
		i := int(place)
		within := place - float64(i)
		drifts[i] = 0.97*drifts[i] + driftSize*m.NormFloat64()
		x := shape[i]*(1-within) + shape[(i+1)%n]*within
		m.signal[t] += size * (x*(1+strengthSize*strength[t]) + blendSize*blend[t]*other[i] + drifts[i])
	}
}

// addDays is the daily and the weekly cycle of what is measured many times a day.
func (m *maker) addDays(perDay int, size float64) {
	shapes := [3][]float64{m.shape(perDay), m.shape(perDay), m.shape(perDay)}
	weekend := m.sometimes(0.6, 0.1, 1.2)
	var levels, blends [7]float64
	for day := range levels {
		levels[day] = 0.15 * weekend * m.NormFloat64()
		blends[day] = 0.1 * weekend * m.NormFloat64()
	}
	weekendLevel := weekend * (m.NormFloat64() - 0.5)
	for day := 5; day < 7; day++ {
		levels[day] += weekendLevel * m.uniform(0.6, 1.2)
		blends[day] += weekend * m.uniform(0.6, 1)
	}
	strength := m.autoregressive(float64(perDay)*m.logUniform(0.5, 20), m.NormFloat64)
	change := m.autoregressive(float64(perDay)*m.logUniform(1, 40), m.NormFloat64)
	strengthSize := m.sometimes(0.8, 0.02, 0.35)
	changeSize := m.sometimes(0.6, 0.02, 0.3)
	holidayChance := m.sometimes(0.4, 0.01, 0.05)
	var day int
	var level, luck float64
	luckSize := m.sometimes(0.3, 0.05, 0.6)
	driftSize := m.sometimes(0.4, 0.01, 0.12)
	drifts := make([]float64, perDay)
	var nudge float64
	for t := range m.signal {
		i := int(m.Clock[t]) % perDay
		if i == 0 || t == 0 {
			day = int(m.Clock[t]) / perDay % 7
			if m.chance(holidayChance) {
				day = 6
			}
			luck = luckSize * (1 - m.ExpFloat64())
		}
		level += (levels[day] - level) * 8 / float64(perDay)
		x := shapes[0][i]*(1+strengthSize*strength[t]-blends[day]/2) + blends[day]*shapes[1][i]
		nudge = 0.8*nudge + 0.6*m.NormFloat64()
		drifts[i] = 0.9*drifts[i] + driftSize*nudge
		m.signal[t] += size * (x + level + luck + drifts[i] + changeSize*change[t]*shapes[2][i])
	}
}
