package quantity

import (
	"math"
	"time"

	"github.com/prequel/prequel/engine/table"
)

// isRunningTotal is true of what has risen so often, and fallen so seldom, that it cannot fall. A yearly or quarterly
// figure, such as a country's output, may rise for decades and still fall, so its name must say so.
func (s *survey) isRunningTotal() bool {
	const fewestRises, fewestIfNamed, fewestForAFall = 20, 5, 60
	if s.isNamed(totals) {
		return s.rises >= fewestIfNamed && s.falls <= s.rises/10
	}
	isSlow := s.Timeline.IsCalendar() && s.Timeline.Clock(1).Sub(s.Timeline.Clock(0)) > 31*24*time.Hour
	if isSlow || s.rises < fewestRises || s.falls > mostOdd(s.rises) || s.falls > 0 && s.rises < fewestForAFall {
		return false
	}
	return !s.isNoisyTrend()
}

// isNoisyTrend is true of what rises because its trend outruns its noise. It never stands still, and a large rise is
// followed by a small one.
func (s *survey) isNoisyTrend() bool {
	const clearly, stillShare, seldomStill = 1.08, 0.05, 0.03
	var next, later, still, count float64
	for _, values := range s.Series {
		for i, v := 3, values.Data; i < len(v); i++ {
			first, second, third := v[i-2]-v[i-3], v[i-1]-v[i-2], v[i]-v[i-1]
			size := math.Abs(first) + math.Abs(second) + math.Abs(third)
			if !table.Observed(size) {
				continue
			}
			count++
			if second <= stillShare*size/3 {
				still++
			}
			if size > 0 {
				next += (math.Abs(second-first) + math.Abs(third-second)) / (2 * size)
				later += math.Abs(third-first) / size
			}
		}
	}
	return still < seldomStill*count && next > clearly*later
}

// calendar divides time into periods. The first of a week is a time.Weekday, and of a year a month from 0.
type calendar struct {
	kind  Kind
	first int
}

func calendarsOf(kind Kind) (all []calendar) {
	firsts := []int{0}
	switch kind {
	case WeekToDate:
		firsts = []int{int(time.Monday), int(time.Sunday), int(time.Saturday)}
	case QuarterToDate:
		firsts = []int{0, 1, 2}
	case YearToDate:
		firsts = []int{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}
	}
	for _, first := range firsts {
		all = append(all, calendar{kind, first})
	}
	return all
}

func (c calendar) periodOf(t time.Time) int {
	const thursdayLongAgo = 7*1_000_000 + int(time.Thursday) // 1970 began on one.
	days := int(math.Floor(float64(t.UnixMicro())/float64(table.Day))) + thursdayLongAgo
	months := 12*t.Year() + int(t.Month()) - 1 - c.first
	switch c.kind {
	case DayToDate:
		return days
	case WeekToDate:
		return (days - c.first) / 7
	case MonthToDate:
		return months
	case QuarterToDate:
		return months / 3
	}
	return months / 12
}

// restarts marks the first step of each period. The times start one step early.
func (c calendar) restarts(times []time.Time) []bool {
	marks := make([]bool, len(times)-1)
	last := c.periodOf(times[0])
	for step, t := range times[1:] {
		period := c.periodOf(t)
		marks[step] = period != last
		last = period
	}
	return marks
}

// moves counts and sums how a column goes from one reading to the next: within periods, and across their ends.
type moves struct {
	rises, falls, risesAcross, fallsAcross int
	// risen sums the rises within periods, and begun the readings after the falls across.
	risen, begun float64
}

// movesUnder gives up after some falls within periods.
func (s *survey) movesUnder(c calendar, mostFalls int) (m moves) {
	restarts := c.restarts(s.times())
	for _, values := range s.Series {
		last, isAcross := math.NaN(), false
		for i, v := range values.Data {
			if m.falls > mostFalls {
				return m
			}
			isAcross = isAcross || restarts[values.Start+i]
			if !table.Observed(v) {
				continue
			}
			switch {
			case v > last && !isAcross:
				m.rises++
				m.risen += v - last
			case v < last && !isAcross:
				m.falls++
			case v > last:
				m.risesAcross++
			case v < last:
				m.fallsAcross++
				m.begun += v
			}
			last = v
			isAcross = false
		}
	}
	return m
}

// restartingKind is empty unless the column falls at the ends of some periods and at no other time, to about one step's
// rise.
func (s *survey) restartingKind() Kind {
	const fewestRises, mostFirstRises = 12, 3
	if !s.Timeline.IsCalendar() || s.falls == 0 || s.rises < fewestRises || 3*s.falls > 2*s.rises {
		return ""
	}
	for _, kind := range []Kind{DayToDate, WeekToDate, MonthToDate, QuarterToDate, YearToDate} {
		for _, c := range calendarsOf(kind) {
			m := s.movesUnder(c, mostOdd(s.rises))
			isRegular := m.falls <= mostOdd(s.rises) && m.fallsAcross > m.falls && m.risesAcross <= m.fallsAcross/10
			if isRegular && m.begun/float64(m.fallsAcross) <= mostFirstRises*m.risen/float64(m.rises) {
				return kind
			}
		}
	}
	return ""
}

// likeliestCalendar is the one of a kind that leaves the fewest falls unexplained.
func (s *survey) likeliestCalendar(kind Kind) (best calendar) {
	fewest := math.MaxInt
	for _, c := range calendarsOf(kind) {
		if m := s.movesUnder(c, fewest); m.falls < fewest {
			fewest = m.falls
			best = c
		}
	}
	return best
}

type reading struct {
	step  int
	value float64
}

// meter follows a total. It believes a fall only once the next reading has confirmed it.
type meter struct {
	// earlier was believed before the newest one that is. dip is a reading below both. Any may be NaN.
	earlier, believed, dip reading
}

func newMeter() meter {
	none := reading{value: math.NaN()}
	return meter{none, none, none}
}

// read takes in a step, and returns the rise for each step since the reading that it follows on from, or NaN.
func (m *meter) read(now reading, isRestart bool) float64 {
	if isRestart {
		*m = newMeter()
		m.believed = reading{step: now.step - 1}
	}
	if !table.Observed(now.value) {
		return math.NaN()
	}
	for _, from := range [...]reading{m.believed, m.earlier, m.dip} {
		if now.value >= from.value {
			*m = meter{from, now, reading{value: math.NaN()}}
			return (now.value - from.value) / float64(now.step-from.step)
		}
	}
	if table.Observed(m.believed.value) {
		m.dip = now
	} else {
		m.believed = now
	}
	return math.NaN()
}

func (q *Quantity) restartsAt(step int) bool { return q.restarts != nil && q.restarts[step] }

// meterAt has read enough of the steps before an origin.
func (q *Quantity) meterAt(values table.Values, origin int) meter {
	const enough = 8
	from := origin
	for readings := 0; readings < enough && from > values.Start; {
		from--
		if table.Observed(values.At(from)) {
			readings++
		}
	}
	m := newMeter()
	for step := from; step < origin; step++ {
		m.read(reading{step, values.At(step)}, q.restartsAt(step))
	}
	return m
}

// accumulate turns rises into totals. A few of the draws go on from a dip that has not been confirmed.
func (q *Quantity) accumulate(leads [][]float64, values table.Values, origin int) {
	const oneIn = 3
	m := q.meterAt(values, origin)
	var totals []reading
	for lead, draws := range leads {
		for len(totals) < len(draws) {
			totals = append(totals, m.believed)
			if len(totals)%oneIn == 0 && table.Observed(m.dip.value) {
				totals[len(totals)-1] = m.dip
			}
		}
		step := origin + lead
		if q.restartsAt(step) {
			m = newMeter()
			m.believed = reading{step: step - 1}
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
