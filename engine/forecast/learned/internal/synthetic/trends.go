package synthetic

import "math"

// addEconomy is growth of some percent a year that speeds up, slows down and breaks, with business cycles.
func (m *maker) addEconomy() {
	unrest := m.logUniform(0.015, 0.25) // in a year
	growth := (0.04 + 0.04*m.NormFloat64()) * m.logUniform(0.4, 1.8) * math.Cbrt(unrest/0.06)
	walk := unrest * m.sometimes(0.85, 0.25, 1.2) / math.Sqrt(m.perYear)
	if m.chance(0.1) { // A stock, such as a population, turns slowly.
		m.size = unrest / m.perYear * m.logUniform(0.02, 0.3)
		m.addTrend(growth/m.perYear/2, 0.05/m.perYear, m.size)
		m.addSlope(unrest/m.perYear/2, m.perYear*m.logUniform(2, 40))
		return
	}
	m.addTrend(growth/m.perYear, m.sometimes(0.55, 0.03, 0.25)/m.perYear, walk)
	if m.chance(0.4) {
		m.addBooms(min(unrest*m.logUniform(0.7, 3), 0.4) / m.perYear)
	}
	if m.chance(0.6) {
		m.addSlope(unrest*m.logUniform(0.15, 1)/m.perYear, m.perYear*m.logUniform(0.3, 10))
	}
	if m.chance(0.3) {
		m.addOscillation(unrest*m.logUniform(0.3, 1.5), m.perYear*m.uniform(3, 10))
	}
	if m.chance(0.3) {
		m.add(unrest*m.logUniform(0.2, 1.2), m.autoregressive(m.perYear*m.logUniform(0.1, 2), m.shocks()))
	}
	noise := unrest * m.sometimes(0.85, 0.05, 2.5)
	if m.perYear == 1 {
		noise = unrest * m.sometimes(0.5, 0.1, 1.5)
	}
	m.size = max(noise, unrest/math.Sqrt(m.perYear)/2)
	m.addNoise(noise)
}

// addBooms are spells of fast growth. Part of each is given back.
func (m *maker) addBooms(rate float64) {
	endChance := 1 / (m.perYear * m.uniform(2, 7))
	isBooming := m.chance(0.5)
	var x, excess float64
	for t := range m.signal {
		if m.chance(endChance) {
			isBooming = !isBooming
		}
		if isBooming {
			x += rate
			excess += rate * 0.6
		} else {
			fall := excess * 0.35 / m.perYear
			x -= fall
			excess -= fall
		}
		m.signal[t] += x
	}
}

// addWandering has no scale of time but the step.
func (m *maker) addWandering() {
	m.size = m.logUniform(0.005, 0.5)
	calm := min(1, 8/math.Sqrt(float64(m.steps))) // A long series must not run away.
	if m.perYear > 1000 {
		calm /= 2
	}
	drift := m.size * calm * m.sometimes(0.35, 0.003, 0.4) * m.sign(0.65)
	m.addTrend(drift, m.sometimes(0.4, 0.002, 0.05), m.size*calm*m.sometimes(0.55, 0.03, 1.2))
	if m.chance(0.2) {
		m.addSlope(m.size*calm*m.logUniform(0.01, 0.6), m.logUniform(2, 100))
	}
	for _, longest := range []float64{10, 200} {
		if m.chance(0.5) {
			m.add(m.size*m.logUniform(0.3, 3), m.autoregressive(m.logUniform(longest/20, longest), m.shocks()))
		}
	}
	if m.chance(0.12) {
		m.addOscillation(m.size*m.logUniform(0.5, 6), m.logUniform(4, 80))
	}
	if m.chance(0.15) {
		m.add(m.size*m.logUniform(1, 8), m.smooth(m.logUniform(2, 30)))
	}
	m.addNoise(m.size * m.logUniform(0.15, 1.5))
}

// addRegimes is a level that holds, and then jumps to another, as when a contract starts or a meter is moved.
func (m *maker) addRegimes() {
	m.size = m.logUniform(0.01, 0.25)
	jumpChance := m.logUniform(0.5, 5) / float64(m.steps)
	jump := min(m.size*m.logUniform(2, 8), 0.8)
	var level float64
	for t := range m.signal {
		if m.chance(jumpChance) {
			level += jump * m.uniform(0.5, 1.5) * m.sign(0.5)
		}
		m.signal[t] += level
	}
	m.addNoise(m.size)
}

// addLoad is like the demand for power: smooth, and driven by spells of weather that change its peaks most.
func (m *maker) addLoad() {
	perDay := m.Periods[0]
	m.size = m.logUniform(0.003, 0.04)
	m.addDays(int(perDay), m.logUniform(0.08, 0.4))
	weather := m.smooth(perDay * m.logUniform(0.3, 3))
	level := m.logUniform(0.02, 0.15)
	peaks := m.uniform(0, 0.5)
	for t, x := range weather {
		m.signal[t] += x * (level + peaks*m.signal[t])
	}
	m.addTrend(0, 0, m.size*m.logUniform(0.1, 1))
	m.add(m.size*m.logUniform(0.5, 3), m.smooth(m.logUniform(1.5, 8)))
	m.addNoise(m.size * m.logUniform(0.1, 1))
}

// addMarket is a price, whose changes cannot be foreseen.
func (m *maker) addMarket() {
	m.size = m.logUniform(0.002, 0.05)
	m.addTrend(m.size*m.sometimes(0.3, 0.01, 0.1), 0, m.size)
}

// addTrend is a random walk with a drift, which changes with some chance at each step. Few things can go on
// multiplying, so a fast drift is the likelier to end.
func (m *maker) addTrend(drift, breakChance, walk float64) {
	shock := m.shocks()
	size := math.Abs(drift)
	fading := 1 - m.sometimes(0.4, 0.3, 2.5)/float64(m.steps)
	strain := m.sometimes(0.85, 0.3, 1.5)
	var x float64
	for t := range m.signal {
		if m.chance(breakChance) {
			drift = 0.4*drift + 0.8*size*m.NormFloat64()
		}
		if m.chance(strain * drift) {
			drift *= m.uniform(-0.3, 0.5)
		}
		drift *= fading
		x += drift + walk*shock()
		m.signal[t] += x
	}
}

func (m *maker) addSlope(size, memory float64) {
	var x float64
	for t, slope := range m.autoregressive(min(memory, 0.3/size), m.shocks()) {
		x += size * slope
		m.signal[t] += x
	}
}

// addOscillation is a cycle that does not keep time.
func (m *maker) addOscillation(size, period float64) {
	memory := math.Exp(-1 / (period * m.logUniform(0.3, 10)))
	sin, cos := math.Sincos(2 * math.Pi / period)
	fresh := math.Sqrt(1 - memory*memory)
	x, y := m.NormFloat64(), m.NormFloat64()
	for t := range m.signal {
		turned := cos*x - sin*y
		y = memory*(sin*x+cos*y) + fresh*m.NormFloat64()
		x = memory*turned + fresh*m.NormFloat64()
		m.signal[t] += size * x
	}
}

// smooth is noise that has been averaged twice, as the weather is.
func (m *maker) smooth(steps float64) []float64 {
	values := m.autoregressive(steps, m.NormFloat64)
	for t := 1; t < len(values); t++ {
		values[t] = values[t-1] + (values[t]-values[t-1])/steps
	}
	return values
}

// addNoise may echo the step before, and the cycle before.
func (m *maker) addNoise(size float64) {
	shock := m.shocks()
	echo := m.sometimes(0.2, 0.1, 0.6) * m.sign(0.6)
	var last float64
	for t := range m.signal {
		x := shock()
		m.signal[t] += size * (x + echo*last)
		last = x
	}
}

// addDynamics adds one of some shapes that noise does not make.
func (m *maker) addDynamics() {
	m.size = m.logUniform(0.003, 0.2)
	n := float64(m.steps)
	rate := m.logUniform(1, 12) / max(n, 60)
	switch m.IntN(6) {
	case 0: // Steady growth or decay.
		m.size = m.logUniform(0.003, 0.08)
		m.addTrend(0, 0, m.size*m.sometimes(0.5, 0.1, 1))
		rate *= m.sign(0.8)
		for t := range m.signal {
			m.signal[t] += rate * float64(t)
		}
	case 1: // Growth that levels off, and may then decline.
		middle := n * m.uniform(0.1, 1.3)
		decline := m.sometimes(0.5, 0.2, 1.5)
		for t := range m.signal {
			x := rate * (float64(t) - middle)
			m.signal[t] = x - (1+decline)*math.Log1p(math.Exp(x))
		}
	case 2: // Large, slow swings.
		m.add(m.uniform(0.7, 2.5), m.smooth(m.logUniform(4, 40)))
		m.addSeasons()
	case 3: // A running total.
		total := m.logUniform(1, 100)
		for t, x := range m.smooth(m.logUniform(2, 60)) {
			total += math.Exp(1.5*x + m.size*5*m.NormFloat64())
			m.signal[t] = math.Log(total)
		}
		return
	case 4: // A price that is seldom changed.
		changeChance := m.logUniform(0.01, 0.4)
		bias := m.sometimes(0.5, 0.3, 2)
		for t := 1; t < m.steps; t++ {
			m.signal[t] = m.signal[t-1]
			if m.chance(changeChance) {
				m.signal[t] += m.size * (bias + m.NormFloat64())
			}
		}
		return
	default: // Bursts that die away.
		m.add(1, m.reservoir(m.showers()))
		for t, v := range m.signal {
			m.signal[t] = math.Log(v)
		}
	}
	m.addNoise(m.size)
}

// addEvents adds lasting jumps, and spikes that pass at once or over some steps.
func (m *maker) addEvents() {
	jumpChance := m.sometimes(0.33, 0.5, 5) / float64(m.steps)
	spikeChance := m.sometimes(0.25, 0.003, 0.06)
	size := min(m.size*m.logUniform(2, 10), 1.2)
	upward := m.Float64()
	memory := m.sometimes(0.4, 0.2, 0.9)
	var jumps, spike float64
	for t := 0; t < m.steps && jumpChance+spikeChance > 0; t++ {
		spike *= memory
		if m.chance(jumpChance) {
			jumps += size * m.NormFloat64()
		}
		if m.chance(spikeChance) {
			spike += size * m.uniform(0.5, 1.5) * m.sign(upward)
		}
		m.signal[t] += jumps + spike
	}
}
