package quantity

import (
	"math"

	"github.com/prequel/prequel/engine/table"
)

type reading struct {
	step  int
	value float64
}

// meter follows a total. It believes a fall, or a leap far beyond any rise before, only once the next reading has
// confirmed it.
type meter struct {
	values table.Values
	// earlier was believed before the newest one that is. Any of the three may be NaN.
	earlier, believed, doubted reading
}

var noReading = reading{value: math.NaN()}

func newMeter(values table.Values) meter { return meter{values, noReading, noReading, noReading} }

// restart puts the total at zero before a step.
func (m *meter) restart(step int) {
	*m = newMeter(m.values)
	m.believed = reading{step: step - 1}
}

// read takes in a step, and returns the rise for each step since the reading that it follows on from, or NaN.
func (m *meter) read(now reading, isRestart bool) float64 {
	if isRestart {
		m.restart(now.step)
	}
	if !table.Observed(now.value) {
		return math.NaN()
	}
	for _, from := range [...]reading{m.believed, m.earlier, m.doubted} {
		if rise, follows := m.riseFrom(from, now); follows {
			*m = meter{m.values, from, now, noReading}
			return rise
		}
	}
	fallsFurther := 0 < now.value && now.value < m.doubted.value && m.doubted.value < m.believed.value
	if fallsFurther || !table.Observed(m.believed.value) {
		*m = meter{m.values, noReading, now, noReading}
	} else {
		m.doubted = now
	}
	return math.NaN()
}

// riseFrom is false if a reading cannot follow on from another. Zeros do not confirm each other, since a meter that is
// off gives them. A rise that makes up for a time of standing still is spread over that time.
func (m *meter) riseFrom(from, now reading) (rise float64, follows bool) {
	const leap, catchUp = 30, 3 // times the largest rise before
	rise = (now.value - from.value) / float64(now.step-from.step)
	if !(rise >= 0) || now.value == 0 && from == m.doubted {
		return 0, false
	}
	if from.value == 0 { // A period may start with a fixed charge.
		return rise, true
	}
	if m.isRecord(rise/catchUp, from.step) {
		for m.values.At(from.step-1) == from.value {
			from.step--
		}
		rise = (now.value - from.value) / float64(now.step-from.step)
	}
	return rise, !m.isRecord(rise/leap, from.step)
}

// isRecord is true of a rise that passes all of the many that came up to a step.
func (m *meter) isRecord(rise float64, step int) bool {
	const fewestRises, farthest = 20, 2000
	var rises int
	for k := step; k > max(step-farthest, m.values.Start); k-- {
		earlier := m.values.At(k) - m.values.At(k-1)
		if earlier >= rise {
			return false
		}
		if earlier > 0 {
			rises++
		}
	}
	return rises >= fewestRises
}

func (q *Quantity) restartsAt(step int) bool { return q.restarts != nil && q.restarts[step] }

// meterAt has read enough of the steps before an origin.
func (q *Quantity) meterAt(values table.Values, origin int) meter {
	const enough = 8
	from := origin
	for readings := 0; readings < enough && from > values.Start; {
		from--
		if values.At(from) > 0 {
			readings++
		}
	}
	m := newMeter(values)
	for step := from; step < origin; step++ {
		m.read(reading{step, values.At(step)}, q.restartsAt(step))
	}
	return m
}

// accumulate turns rises into totals. A few of the draws go on from a reading that has not been confirmed.
func (q *Quantity) accumulate(leads [][]float64, values table.Values, origin int) {
	const oneIn = 3
	m := q.meterAt(values, origin)
	var totals []reading
	for lead, draws := range leads {
		for len(totals) < len(draws) {
			totals = append(totals, m.believed)
			if len(totals)%oneIn == 0 && table.Observed(m.doubted.value) {
				totals[len(totals)-1] = m.doubted
			}
		}
		step := origin + lead
		if q.restartsAt(step) {
			m.restart(step)
			for i := range totals {
				totals[i] = m.believed
			}
		}
		for i, rise := range draws {
			totals[i] = reading{step, totals[i].value + max(rise, 0)*float64(step-totals[i].step)}
			draws[i] = totals[i].value
		}
	}
}
