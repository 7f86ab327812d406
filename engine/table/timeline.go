package table

import (
	"fmt"
	"sort"
	"strconv"
	"strings"
	"time"
)

// Times are kept in ticks. A tick is a microsecond or, where steps are only numbered, a millionth of 1.
const (
	Second int64 = 1_000_000
	Day          = 86400 * Second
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

	zone *Zone // nil where the file does not say
	// elapsed says that steps are equal in UTC. Otherwise they are equal on the clock.
	elapsed bool
}

// Numbered returns the timeline whose steps have no dates, and are called 1, 2, 3 and so on.
func Numbered() Timeline { return Timeline{first: Second, stride: Second} }

// Every returns the timeline that starts at the date and time which first shows, and has steps of a fixed length.
func Every(length time.Duration, first time.Time) Timeline {
	_, offset := first.Zone()
	return Timeline{calendar: true, first: first.UnixMicro() + int64(offset)*Second, stride: length.Microseconds()}
}

// SkipsWeekends is true if the steps are Monday to Friday.
func (t Timeline) SkipsWeekends() bool { return t.unit == weekdays }

// Stride is the length of a step in ticks, or 0 where that varies, as for months.
func (t Timeline) Stride() int64 {
	if t.unit != ticks {
		return 0
	}
	return t.stride
}

// HasStepsOf is true if another timeline's steps are as long.
func (t Timeline) HasStepsOf(other Timeline) bool {
	return t.unit == other.unit && t.stride == other.stride
}

// IsCalendar reports whether steps have dates. Otherwise they are only numbered.
func (t Timeline) IsCalendar() bool { return t.calendar }

// clock returns what the clock shows at a step, and its offset from UTC.
func (t Timeline) clock(step int) (shown, offset int64) {
	n := t.first + int64(step)*t.stride
	switch t.unit {
	case weekdays:
		n = (floorDiv(n, 5)*7+floorMod(n, 5)-mondayBeforeEpoch)*Day + t.timeOfDay
	case months:
		end := time.Date(0, time.Month(n+2), 0, 0, 0, 0, 0, time.UTC)
		n = end.AddDate(0, 0, min(t.dayOfMonth-end.Day(), 0)).UnixMicro() + t.timeOfDay
	}
	switch {
	case t.zone == nil:
		return n, 0
	case t.elapsed:
		return n + t.zone.Offset(n), t.zone.Offset(n)
	default:
		return n, t.zone.Offset(n - t.zone.Offset(n))
	}
}

// Clock returns the date and time that a calendar's clock shows at a step, as if it were UTC.
func (t Timeline) Clock(step int) time.Time {
	shown, _ := t.clock(step)
	return time.UnixMicro(shown).UTC()
}

// Instant is a step's time in UTC or, where the zone is not known, on the clock. It is in ticks.
func (t Timeline) Instant(step int) int64 {
	shown, offset := t.clock(step)
	return shown - offset
}

// Position places a step on a chart's axis: its number, or its clock time in Unix seconds. Positions rise with
// the step, so where a clock shows an hour twice, each pass gets half of it.
func (t Timeline) Position(step int) float64 {
	const hour = Day / 24
	shown, offset := t.clock(step)
	utc := shown - offset
	if t.elapsed && t.zone.Offset(utc-2*hour) > t.zone.Offset(utc+2*hour) {
		before := t.zone.Offset(utc - 2*hour)
		after := t.zone.Offset(utc + 2*hour)
		hasChanged := func(ticks int) bool { return t.zone.Offset(utc-2*hour+int64(ticks)) < before }
		change := utc - 2*hour + int64(sort.Search(int(4*hour), hasChanged))
		if sinceFirstPass := utc - change + before - after; sinceFirstPass >= 0 && sinceFirstPass < 2*(before-after) {
			shown = change + after + sinceFirstPass/2
		}
	}
	return float64(shown) / float64(Second)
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
	const year = 365.25 * float64(Day)
	lengths := map[unit][]float64{
		ticks:    {float64(Day / 24), float64(Day), float64(7 * Day), year},
		weekdays: {5, 365.25 * 5 / 7},
		months:   {12},
	}
	for _, length := range lengths[t.unit] {
		steps := length / float64(t.stride)
		if t.calendar && steps >= 2 {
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
		return time.UnixMicro(shown - offset).In(time.FixedZone("", int(offset/Second))).Format(time.RFC3339Nano)
	}
}

// IsLater compares two Labels of one timeline.
func IsLater(label, other string) bool {
	if number, err := strconv.ParseFloat(label, 64); err == nil {
		otherNumber, _ := strconv.ParseFloat(other, 64) // It is of the same kind.
		return number > otherNumber
	}
	if instant, err := time.Parse(time.RFC3339Nano, label); err == nil {
		otherInstant, _ := time.Parse(time.RFC3339Nano, other)
		return instant.After(otherInstant)
	}
	return label > other
}

// ShortLabel writes a Label for people, with no zone, and with no clock time or seconds that are 0.
func ShortLabel(label string) string {
	date, clock, _ := strings.Cut(label, "T")
	if clock == "" || strings.HasPrefix(clock, "00:00:00") {
		return date
	}
	return date + " " + strings.TrimSuffix(clock[:8], ":00")
}

func formatTicks(n int64) string { return strconv.FormatFloat(float64(n)/float64(Second), 'f', -1, 64) }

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
	case t.stride%Day == 0:
		return fmt.Sprintf("P%dD", t.stride/Day)
	}
	var b strings.Builder
	b.WriteString("PT")
	if hours := t.stride / (3600 * Second); hours > 0 {
		fmt.Fprintf(&b, "%dH", hours)
	}
	if minutes := t.stride / (60 * Second) % 60; minutes > 0 {
		fmt.Fprintf(&b, "%dM", minutes)
	}
	if rest := t.stride % (60 * Second); rest > 0 {
		b.WriteString(formatTicks(rest) + "S")
	}
	return b.String()
}
