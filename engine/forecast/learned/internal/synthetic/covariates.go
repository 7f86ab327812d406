package synthetic

import (
	"math"

	"gonum.org/v1/gonum/stat"
)

// drivers are the covariates that act on the values, and not on the signal. Either may be nil.
type drivers struct{ inflow, open []float64 }

// addCovariates gives some series a few, of which some have no effect.
func (m *maker) addCovariates() (d drivers) {
	if m.steps < 30 || !m.chance(0.28) {
		return d
	}
	for range int(m.logUniform(1, 7)) {
		var values []float64
		switch kind := m.Float64(); {
		case kind < 0.35:
			values = m.weather()
			m.respond(values)
		case kind < 0.65:
			values = m.flag(m.logUniform(0.03, 0.5))
			m.respond(values)
			m.reshape(values)
		case kind < 0.75:
			values = m.showers()
			m.respond(values)
		case kind < 0.9:
			values = m.showers()
			d.inflow = values
		default:
			values = m.flag(m.uniform(0.7, 0.97))
			d.open = values
		}
		m.Known = append(m.Known, values)
	}
	return d
}

func (m *maker) weather() []float64 {
	values := m.autoregressive(m.logUniform(0.3, 60), m.NormFloat64)
	for _, period := range m.Periods {
		size := m.sometimes(0.5, 0.3, 3)
		phase := m.uniform(0, period)
		for t := 0; t < m.steps && size > 0; t++ {
			values[t] += size * math.Cos(2*math.Pi*(m.Clock[t]+phase)/period)
		}
	}
	return values
}

// flag is on for some share of the time: in spells, or on some days of the week with exceptions.
func (m *maker) flag(share float64) []float64 {
	spell := 1 + m.IntN(2)*m.IntN(7)
	if m.perYear > 1000 {
		spell = int(m.Periods[0])
	}
	isWeekly := m.perYear > 300 && m.chance(0.5)
	values := make([]float64, m.steps)
	var isOn bool
	for t := range values {
		if t == 0 || int(m.Clock[t])%spell == 0 {
			isOn = m.chance(share)
			if isWeekly {
				isOn = int(m.Clock[t])/spell%7 < 5 && m.chance(0.96)
			}
		}
		if isOn {
			values[t] = 1
		}
	}
	return values
}

func (m *maker) showers() []float64 {
	values := m.autoregressive(m.logUniform(0.2, 4), m.NormFloat64)
	dry := m.uniform(-0.5, 1.3)
	for t, v := range values {
		values[t] = 0
		if v > dry {
			values[t] = (v - dry + 0.5) * m.ExpFloat64()
		}
	}
	return values
}

// respond adds a covariate's effect, which may be bent, late, spread over some steps, or stronger at some
// times than at others.
func (m *maker) respond(values []float64) {
	mean, sd := stat.PopMeanStdDev(values, nil)
	if sd == 0 || m.chance(0.3) {
		return
	}
	size := min(m.size*m.logUniform(0.3, 8), 0.6) * m.sign(0.5)
	bend := m.sometimes(0.3, 0.2, 1.5) * m.sign(0.5)
	memory := m.sometimes(0.35, 0.2, 0.95)
	lag := m.IntN(3) * m.IntN(2) * m.IntN(2)
	variation := m.sometimes(0.5, 0.05, 0.4)
	drift, strength := m.sometimes(0.5, 0.15, 1), m.autoregressive(m.logUniform(10, 300), m.NormFloat64)
	var effect float64
	for t := lag; t < m.steps; t++ {
		x := min((values[t-lag]-mean)/sd, 5)
		effect = memory*effect + math.Sqrt(1-memory*memory)*(x+bend*math.Abs(x))*(1+variation*m.NormFloat64())
		m.signal[t] += size * effect * (1 + drift*strength[t])
	}
}

// reshape may give the first cycle another profile while a flag is on.
func (m *maker) reshape(flag []float64) {
	if len(m.Periods) == 0 || m.Periods[0] > 50 || m.chance(0.6) {
		return
	}
	shape := m.shape(int(m.Periods[0]))
	size := min(m.size*m.logUniform(0.5, 10), 0.7)
	for t, on := range flag {
		m.signal[t] += size * on * shape[int(m.Clock[t])%len(shape)]
	}
}

// reservoir is the outflow of a quick store and a slow one. Heavy inflow may count for more.
func (m *maker) reservoir(inflow []float64) []float64 {
	memory := m.uniform(0.2, 0.93)
	slowShare := m.sometimes(0.6, 0.005, 0.1)
	power := m.uniform(1, 2)
	late := m.IntN(2) * m.IntN(2)
	variation := m.logUniform(0.05, 0.6)
	base := m.logUniform(0.02, 1)
	wetness := m.autoregressive(m.logUniform(5, 60), m.NormFloat64)
	wetSize := m.sometimes(0.5, 0.2, 0.8)
	outflow := make([]float64, m.steps)
	var quick, slow float64
	for t := range outflow {
		quick *= memory
		slow *= 0.97
		if t >= late && inflow[t-late] > 0 {
			added := math.Pow(inflow[t-late], power) * math.Exp(variation*m.NormFloat64()+wetSize*wetness[t])
			quick += added
			slow += slowShare * added
		}
		outflow[t] = base + quick + slow
	}
	return outflow
}

func (m *maker) applyDrivers(d drivers) {
	if d.inflow != nil {
		own := m.sometimes(0.7, 0.005, 0.3)
		mean, sd := stat.PopMeanStdDev(m.signal, nil)
		for t, v := range m.reservoir(d.inflow) {
			m.Values[t] = v * math.Exp(own*(m.signal[t]-mean)/(sd+1e-9))
		}
	}
	for t, open := range d.open {
		m.Values[t] *= open
	}
}
