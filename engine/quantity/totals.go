package quantity

import (
	"math"
	"time"

	"github.com/prequel/prequel/engine/table"
)

// isRunningTotal is true of what has risen so often, and fallen so seldom, that it cannot fall. A yearly or quarterly
// figure, such as a country's output, may rise for decades and still fall, so its name must say so.
func (s *survey) isRunningTotal() bool {
	const fewestRises, fewestIfNamed, fewestForAFall, risesForASlide = 20, 5, 60, 500
	if s.isNamed(totals) {
		return s.rises >= fewestIfNamed && s.falls <= s.rises/10
	}
	if s.namedPeriod() != "" && s.falls == 0 {
		return s.rises >= fewestIfNamed
	}
	isSlow := s.Timeline.IsCalendar() && s.Timeline.Clock(1).Sub(s.Timeline.Clock(0)) > 31*24*time.Hour
	falls := s.falls
	if 10*s.zeros <= s.count {
		falls -= s.dropouts
	}
	if isSlow || s.rises < fewestRises || falls > mostOdd(s.rises) || falls > 0 && s.rises < fewestForAFall {
		return false
	}
	return s.slides <= s.rises/risesForASlide && !s.isNoisyTrend()
}

// isNoisyTrend is true of what rises because its trend outruns its noise. It never stands still, and a large rise is
// followed by a small one.
func (s *survey) isNoisyTrend() bool {
	const clearly, stillShare, seldomStill, fewest = 1.08, 0.05, 0.03, 15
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
	return count >= fewest && still < seldomStill*count && next > clearly*later
}

// calendar divides time into periods. The first of a day is an hour, of a week a time.Weekday, of a month a day from 0,
// and of a quarter or a year a month from 0.
type calendar struct {
	kind  Kind
	first int
}

func calendarsOf(kind Kind) (all []calendar) {
	if kind == WeekToDate {
		return []calendar{{kind, int(time.Monday)}, {kind, int(time.Sunday)}, {kind, int(time.Saturday)}}
	}
	for first := range map[Kind]int{DayToDate: 24, MonthToDate: 28, QuarterToDate: 3, YearToDate: 12}[kind] {
		all = append(all, calendar{kind, first})
	}
	return all
}

func (c calendar) periodOf(t time.Time) int {
	const thursdayLongAgo = 7*1_000_000 + int(time.Thursday) // 1970 began on one.
	daysOf := func(t time.Time) int {
		return int(math.Floor(float64(t.UnixMicro())/float64(table.Day))) + thursdayLongAgo
	}
	monthsOf := func(t time.Time) int { return 12*t.Year() + int(t.Month()) - 1 }
	switch c.kind {
	case DayToDate:
		return daysOf(t.Add(-time.Duration(c.first) * time.Hour))
	case WeekToDate:
		return (daysOf(t) - c.first) / 7
	case MonthToDate:
		return monthsOf(t.AddDate(0, 0, -c.first))
	case QuarterToDate:
		return (monthsOf(t) - c.first) / 3
	}
	return (monthsOf(t) - c.first) / 12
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

// namedPeriod is the kind that a word such as mtd stands for, or else empty.
func (s *survey) namedPeriod() Kind {
	for _, w := range s.words {
		if kind, exists := periods[w]; exists {
			return kind
		}
	}
	return ""
}

// restartingKind is empty unless the column falls at the ends of some periods and at no other time, to about one step's
// rise. If its name gives the period, it need only not belie that.
func (s *survey) restartingKind() Kind {
	const fewestRises, fewestIfNamed, mostFirstRises = 12, 5, 3
	if !s.Timeline.IsCalendar() {
		return ""
	}
	if kind := s.namedPeriod(); kind != "" && s.rises >= fewestIfNamed {
		m := s.movesUnder(s.likeliestCalendar(kind), math.MaxInt)
		if m.falls <= m.rises/4 && m.risesAcross <= m.fallsAcross/4 {
			return kind
		}
	}
	if s.falls == 0 || s.rises < fewestRises || 3*s.falls > 2*s.rises {
		return ""
	}
	for _, kind := range []Kind{DayToDate, WeekToDate, MonthToDate, QuarterToDate, YearToDate} {
		for _, c := range calendarsOf(kind) {
			m := s.movesUnder(c, mostOdd(s.rises))
			isRegular := m.falls <= mostOdd(s.rises) && m.fallsAcross > m.falls && m.risesAcross <= m.fallsAcross/10
			isShown := m.fallsAcross > 1 || c.first == 0 || kind != DayToDate && kind != MonthToDate
			if isRegular && isShown && m.begun/float64(m.fallsAcross) <= mostFirstRises*m.risen/float64(m.rises) {
				return kind
			}
		}
	}
	return ""
}

// likeliestCalendar is the one of a kind that leaves the fewest moves unexplained. Of those that tie, it takes the
// usual one, or else one that starts with the data.
func (s *survey) likeliestCalendar(kind Kind) (best calendar) {
	all, fewest := calendarsOf(kind), math.MaxInt
	for _, c := range all {
		m := s.movesUnder(c, fewest)
		isAtStart := c.periodOf(s.times()[0]) != c.periodOf(s.times()[1])
		if odd := m.falls + m.risesAcross; odd < fewest || odd == fewest && isAtStart && best != all[0] {
			fewest = odd
			best = c
		}
	}
	return best
}
