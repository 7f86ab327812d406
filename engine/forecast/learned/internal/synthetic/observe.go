package synthetic

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// observe turns the signal into values of some kind.
func (m *maker) observe() {
	mean, sd := stat.PopMeanStdDev(m.signal, nil)
	sd += 1e-9
	m.Values = make([]float64, m.steps)
	for t, x := range m.signal {
		m.Values[t] = x - mean
	}
	countChance := 0.24
	if m.perYear == 1 || m.perYear == 4 {
		countChance = 0.06
	}
	switch kind := m.Float64(); {
	case m.perYear > 1000 && m.chance(0.07):
		m.shine()
	case kind < countChance:
		m.count(sd)
	case kind < countChance+0.015:
		threshold := sd * m.NormFloat64()
		blur := sd * m.logUniform(0.2, 10)
		m.each(func(x float64) float64 { return float64(min(max(math.Ceil(x-threshold+blur*m.NormFloat64()), 0), 1)) })
	case kind < countChance+0.05: // Like rain or sunshine, which are often none.
		threshold := sd * m.uniform(-1.5, 1)
		power := m.uniform(1, 2)
		m.each(func(x float64) float64 { return math.Pow(max(x-threshold, 0)/sd, power) })
	case kind < countChance+0.15:
		offset := sd * 2 * m.NormFloat64()
		m.each(func(x float64) float64 { return x + offset })
	default:
		m.grow()
	}
}

func (m *maker) each(change func(float64) float64) {
	for t, v := range m.Values {
		m.Values[t] = change(v)
	}
}

// grow makes positive values, whose parts multiply, add, or do something between.
func (m *maker) grow() {
	power := min(m.sometimes(0.6, 0.3, 2), 1)
	lowest := slices.Min(m.Values)
	base := max(1+power*lowest, m.logUniform(0.15, 1))
	scale := m.logUniform(30, 1e5)
	isRounded := m.chance(0.4)
	m.each(func(x float64) float64 {
		if power > 0 {
			x = math.Log(base+power*(x-lowest)) / power
		}
		v := scale * math.Exp(min(x, 25))
		if isRounded {
			return math.Round(v)
		}
		return v
	})
}

// shine is sunlight through cloud, which never passes that of a clear day.
func (m *maker) shine() {
	perDay := int(m.Periods[0])
	clouds := m.autoregressive(m.logUniform(1, 30), m.NormFloat64)
	days := m.autoregressive(m.logUniform(0.1, 2), m.NormFloat64)
	cloudSize := m.logUniform(0.1, 1.5)
	clearness := m.uniform(0, 2.5)
	night := m.uniform(-0.3, 0.4)
	for t := range m.Values {
		height := -math.Cos(2*math.Pi*m.Clock[t]/float64(perDay)) - night
		sky := clearness + 1.3*days[(t+int(m.Clock[0])%perDay)/perDay] + cloudSize*clouds[t]
		m.Values[t] = max(height, 0) * (0.1 + 1/(1+math.Exp(-sky))) * math.Exp(m.size*m.NormFloat64()/4)
	}
}

// count makes whole numbers, or amounts that come now and then.
func (m *maker) count(sd float64) {
	rate := m.logUniform(0.03, 100)
	if m.chance(0.4) {
		rate = m.logUniform(0.05, 2)
	}
	strength := min(m.logUniform(0.7, 6), 1.5/sd)
	if m.chance(0.15) {
		strength = 0
	}
	clumping := m.sometimes(0.6, 0.03, 2) / math.Sqrt(1+rate)
	lump := m.sometimes(0.3, 0.2, 20)
	isAmount := lump > 0 && m.chance(0.3)
	lumpSD := m.uniform(0.3, 1.2)
	m.each(func(x float64) float64 {
		mean := rate * math.Exp(min(strength*x, 8))
		if clumping > 0 {
			mean *= distuv.Gamma{Alpha: 1 / clumping, Beta: 1 / clumping, Src: m}.Rand()
		}
		count := distuv.Poisson{Lambda: mean + 1e-12, Src: m}.Rand()
		if lump == 0 || count == 0 {
			return count
		}
		amount := lump * count * math.Exp(lumpSD*m.NormFloat64()/math.Sqrt(count))
		if isAmount {
			return amount
		}
		return count + math.Floor(amount)
	})
}

// damage caps, closes, stops and loses some of the values.
func (m *maker) damage() {
	if m.chance(0.04) {
		sorted := slices.Sorted(slices.Values(m.Values))
		limit := sorted[int(m.uniform(0.3, 0.97)*float64(m.steps))]
		m.each(func(v float64) float64 { return min(v, limit) })
	}
	if slices.Min(m.Values) >= 0 {
		m.addZeros()
	}
	if m.chance(0.06) {
		lost := m.logUniform(0.005, 0.3)
		m.each(func(v float64) float64 {
			if m.chance(lost) {
				return math.NaN()
			}
			return v
		})
	}
	if m.chance(0.04) {
		m.fill(m.IntN(m.steps), int(m.logUniform(2, float64(m.steps)/3+2)), math.NaN())
	}
	if m.chance(0.02) {
		m.closePhases(math.NaN(), 0, m.steps)
	}
}

func (m *maker) addZeros() {
	// What sells slowly is often new, or is given up.
	fleeting := 0.012
	if slices.Min(m.Values) == 0 {
		fleeting = 0.12
	}
	if m.chance(fleeting) {
		m.fill(0, m.IntN(m.steps), 0)
	}
	if m.chance(0.03) {
		m.riseFromNothing()
	}
	if m.chance(fleeting + 0.02) {
		m.fill(m.IntN(m.steps), m.steps, 0)
	}
	if m.perYear > 0 && m.perYear < 12 {
		return
	}
	if m.chance(0.03) {
		for range 1 + m.IntN(4) {
			m.fill(m.IntN(m.steps), int(m.logUniform(1, 20)), 0)
		}
	}
	if m.chance(0.08) { // A reading is lost, and written as 0.
		for range 1 + m.IntN(2) {
			m.Values[m.IntN(m.steps)] = 0
		}
	}
	if m.chance(0.04) {
		share := m.logUniform(0.005, 0.6)
		for t := range m.Values {
			if m.chance(share) {
				m.Values[t] = 0
			}
		}
	}
	if m.chance(0.03) || m.perYear > 300 && m.chance(0.1) {
		m.closePhases(0, 0, m.steps)
	}
	if m.Dates != nil && m.chance(0.12) {
		for range 1 + m.IntN(8) {
			m.markDays(func(t int, _ float64) { m.Values[t] = 0 })
		}
	}
}

// riseFromNothing starts a series at 0, and brings it to its full size over some steps.
func (m *maker) riseFromNothing() {
	length, power := m.logUniform(5, 2*float64(m.steps)), m.uniform(0.7, 2)
	for t, v := range m.Values[:min(int(length), m.steps)] {
		m.Values[t] = v * math.Pow(float64(t)/length, power)
		if v == math.Floor(v) {
			m.Values[t] = math.Round(m.Values[t])
		}
	}
}

func (m *maker) fill(start, length int, value float64) {
	for t := start; t < min(start+length, m.steps); t++ {
		m.Values[t] = value
	}
}

// closePhases gives a part of a cycle one value in the steps [from, to), as at night or on Sundays.
func (m *maker) closePhases(value float64, from, to int) {
	if len(m.Periods) == 0 {
		return
	}
	period := m.Periods[0]
	if m.perYear > 1000 && m.chance(0.25) {
		period = m.Periods[1]
	}
	start := m.uniform(0, period)
	length := max(1, period*m.uniform(0.1, 0.6))
	exceptions := m.sometimes(0.2, 0.005, 0.1)
	for t := from; t < to; t++ {
		if math.Mod(m.Clock[t]+start, period) < length && !m.chance(exceptions) {
			m.Values[t] = value
		}
	}
}
