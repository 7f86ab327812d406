package dataset

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A tick is a microsecond, or a millionth of one in a column that counts steps.
const (
	second int64 = 1_000_000
	day          = 86400 * second
)

// unit is what a timeline's steps are whole numbers of.
type unit int

const (
	ticks unit = iota
	weekdays
	months
)

// Timeline gives the time of every step, from 0, and goes on past the data.
type Timeline struct {
	calendar      bool
	unit          unit
	first, stride int64 // in units

	timeOfDay  int64 // for weekdays and months
	dayOfMonth int   // for months; a shorter month takes its last day

	zone *zone // nil where the file does not say
	// elapsed says that steps are equal in UTC. Otherwise they are equal on the clock.
	elapsed bool
}

// IsCalendar reports whether steps have dates. Otherwise they are only numbered.
func (t Timeline) IsCalendar() bool { return t.calendar }

// clock returns what the clock shows at a step, and its offset from UTC.
func (t Timeline) clock(step int) (shown, offset int64) {
	n := t.first + int64(step)*t.stride
	switch t.unit {
	case weekdays:
		n = (floorDiv(n, 5)*7+floorMod(n, 5)-mondayBeforeEpoch)*day + t.timeOfDay
	case months:
		end := time.Date(0, time.Month(n+2), 0, 0, 0, 0, 0, time.UTC)
		n = end.AddDate(0, 0, min(t.dayOfMonth-end.Day(), 0)).UnixMicro() + t.timeOfDay
	}
	switch {
	case t.zone == nil:
		return n, 0
	case t.elapsed:
		return n + t.zone.offset(n), t.zone.offset(n)
	default:
		return n, t.zone.offset(n - t.zone.offset(n))
	}
}

// Clock returns the date and time that a calendar's clock shows at a step, as if it were UTC.
func (t Timeline) Clock(step int) time.Time {
	shown, _ := t.clock(step)
	return time.UnixMicro(shown).UTC()
}

// Position places a step on a chart's axis: its number, or its clock time in Unix seconds.
// Positions rise with the step, so a clock that changes is read as it stood at the start.
func (t Timeline) Position(step int) float64 {
	shown, offset := t.clock(step)
	if t.elapsed {
		_, atStart := t.clock(0)
		shown += atStart - offset
	}
	return float64(shown) / float64(second)
}

// ClockStep counts steps as the clock does: it gains on the step when the clock is put forward.
func (t Timeline) ClockStep(step int) float64 {
	if !t.elapsed {
		return float64(step)
	}
	first, _ := t.clock(0)
	shown, _ := t.clock(step)
	return float64(shown-first) / float64(t.stride)
}

// Cycles are the lengths, in steps, of the hour, day, week and year, where those span several steps.
func (t Timeline) Cycles() (cycles []float64) {
	const year = 365.25 * float64(day)
	lengths := map[unit][]float64{ticks: {float64(day / 24), float64(day), float64(7 * day), year}, weekdays: {5, 365.25 * 5 / 7}, months: {12}}
	for _, length := range lengths[t.unit] {
		if steps := length / float64(t.stride); t.calendar && steps >= 2 {
			cycles = append(cycles, steps)
		}
	}
	return cycles
}

// Label writes a step's time in RFC 3339, with an offset only where the zone is known, or its number.
func (t Timeline) Label(step int) string {
	shown, offset := t.clock(step)
	switch {
	case !t.calendar:
		return formatTicks(shown)
	case t.zone == nil:
		return t.Clock(step).Format("2006-01-02T15:04:05.999999")
	default:
		return time.UnixMicro(shown - offset).In(time.FixedZone("", int(offset/second))).Format(time.RFC3339Nano)
	}
}

func formatTicks(n int64) string { return strconv.FormatFloat(float64(n)/float64(second), 'f', -1, 64) }

// Step writes the distance between steps as an ISO 8601 duration, or as a number.
func (t Timeline) Step() string {
	switch {
	case !t.calendar:
		return formatTicks(t.stride)
	case t.unit == months && t.stride%12 == 0:
		return fmt.Sprintf("P%dY", t.stride/12)
	case t.unit == months:
		return fmt.Sprintf("P%dM", t.stride)
	case t.unit == weekdays:
		return "P1D"
	case t.stride%day == 0:
		return fmt.Sprintf("P%dD", t.stride/day)
	}
	var b strings.Builder
	b.WriteString("PT")
	if hours := t.stride / (3600 * second); hours > 0 {
		fmt.Fprintf(&b, "%dH", hours)
	}
	if minutes := t.stride / (60 * second) % 60; minutes > 0 {
		fmt.Fprintf(&b, "%dM", minutes)
	}
	if rest := t.stride % (60 * second); rest > 0 {
		b.WriteString(formatTicks(rest) + "S")
	}
	return b.String()
}

// stamps are the times of a file's rows.
type stamps struct {
	calendar bool
	shown    []int64 // the clock time, or the step's number, in ticks
	offsets  []int64 // from UTC; nil where the file does not say
	zone     *zone   // where the user has named it
}

// instant is a row's time in UTC, or on the clock where the zone is not known.
func (s stamps) instant(row int) int64 {
	if s.offsets == nil {
		return s.shown[row]
	}
	return s.shown[row] - s.offsets[row]
}

func (s stamps) instants() []int64 {
	all := make([]int64, len(s.shown))
	for row := range all {
		all[row] = s.instant(row)
	}
	return all
}

// fitTimeline finds the coarsest timeline that has a step at every stamp, and each stamp's step.
func fitTimeline(s stamps) (Timeline, []int64) {
	t := Timeline{calendar: s.calendar}
	units := slices.Clone(s.shown)
	if s.calendar {
		t.timeOfDay = floorMod(s.shown[0], day)
		daily := !slices.ContainsFunc(s.shown, func(n int64) bool { return floorMod(n, day) != t.timeOfDay })
		if s.offsets != nil {
			if t.zone, t.elapsed = s.zone, !daily; t.zone == nil {
				t.zone = observedZone(s)
			}
		}
		switch {
		case t.elapsed:
			units = s.instants()
		case daily && t.fitMonths(units):
		case daily:
			t.fitWeekdays(units)
		}
	}
	t.first = slices.Min(units)
	for _, n := range units {
		t.stride = gcd(t.stride, n-t.first)
	}
	if t.stride == 0 { // A single time.
		t.stride = map[bool]int64{false: second, true: day}[s.calendar]
	}
	for i := range units {
		units[i] = (units[i] - t.first) / t.stride
	}
	return t, units
}

// fitMonths rewrites times as months since year 0, if all are the same day of their months.
func (t *Timeline) fitMonths(times []int64) bool {
	latest, allEnds := 0, true
	for _, n := range times {
		date := time.UnixMicro(n).UTC()
		latest, allEnds = max(latest, date.Day()), allEnds && date.AddDate(0, 0, 1).Day() == 1
	}
	if allEnds {
		latest = 31
	}
	for _, n := range times {
		if date := time.UnixMicro(n).UTC(); date.Day() != latest && date.AddDate(0, 0, 1).Day() != 1 {
			return false
		}
	}
	if slices.Min(times) == slices.Max(times) {
		return false
	}
	t.unit, t.dayOfMonth = months, latest
	for i, n := range times {
		date := time.UnixMicro(n).UTC()
		times[i] = int64(date.Year()*12 + int(date.Month()) - 1)
	}
	return true
}

// mondayBeforeEpoch is how many days before 1970-01-01 that week began.
const mondayBeforeEpoch = 3

// fitWeekdays rewrites times as a count of weekdays, if they are daily and skip two weekends or more.
func (t *Timeline) fitWeekdays(times []int64) {
	var seen [7]bool
	for _, n := range times {
		seen[floorMod(floorDiv(n, day)+mondayBeforeEpoch, 7)] = true
	}
	if seen != [7]bool{true, true, true, true, true, false, false} || slices.Max(times)-slices.Min(times) < 14*day {
		return
	}
	t.unit = weekdays
	for i, n := range times {
		days := floorDiv(n, day) + mondayBeforeEpoch
		times[i] = floorDiv(days, 7)*5 + floorMod(days, 7)
	}
}

func floorMod(a, b int64) int64 { return (a%b + b) % b }

func floorDiv(a, b int64) int64 { return (a - floorMod(a, b)) / b }

func gcd(a, b int64) int64 {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}
