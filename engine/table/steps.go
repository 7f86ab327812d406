package table

import (
	"math"
	"sort"
	"strconv"
	"strings"
	"time"
)

// Moment is a time as someone has written it. Shown is on their clock, or is a step's number. Both are in ticks.
type Moment struct {
	Shown, Offset int64
	HasOffset     bool
}

// ParseMoment reads a step's number or, on a calendar, a year, a month, a date or a time as ISO 8601 writes them.
func (t Timeline) ParseMoment(text string) (Moment, bool) {
	if !t.calendar {
		number, err := strconv.ParseFloat(text, 64)
		return Moment{Shown: int64(math.Round(number * float64(Second)))}, err == nil
	}
	text = strings.Replace(text, " ", "T", 1)
	layouts := []string{time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly, "2006-01", "2006"}
	for _, layout := range layouts {
		if parsed, err := time.Parse(layout, text); err == nil {
			_, seconds := parsed.Zone()
			offset := int64(seconds) * Second
			return Moment{parsed.UnixMicro() + offset, offset, layout == time.RFC3339}, true
		}
	}
	return Moment{}, false
}

// Find returns the first of some steps that is not before a moment, and whether it is at that moment. It goes by the
// clock unless both know their offset from UTC.
func (t Timeline) Find(m Moment, steps int) (step int, isExact bool) {
	if m.HasOffset && t.zone != nil {
		return t.FindInstant(m.Shown-m.Offset, steps)
	}
	return search(steps, m.Shown, func(step int) int64 { return t.Clock(step).UnixMicro() })
}

// FindInstant is Find for an Instant.
func (t Timeline) FindInstant(instant int64, steps int) (step int, isExact bool) {
	return search(steps, instant, t.Instant)
}

func search(steps int, wanted int64, timeOf func(step int) int64) (step int, isExact bool) {
	step = sort.Search(steps, func(step int) bool { return timeOf(step) >= wanted })
	return step, step < steps && timeOf(step) == wanted
}
