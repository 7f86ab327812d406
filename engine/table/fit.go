package table

import (
	"slices"
	"time"
)

// Times are the times of some rows, in any order.
type Times struct {
	Calendar bool
	// Shown are the clock times, or the steps' numbers, in ticks.
	Shown []int64
	// Offsets are the times' offsets from UTC. They are nil where they are not known.
	Offsets []int64
	// Zone is nil unless it has been named.
	Zone *Zone
}

// Instant is a row's time in UTC, or on the clock where the offsets are not known.
func (s Times) Instant(row int) int64 {
	if s.Offsets == nil {
		return s.Shown[row]
	}
	return s.Shown[row] - s.Offsets[row]
}

// Instants lists every row's Instant.
func (s Times) Instants() []int64 {
	all := make([]int64, len(s.Shown))
	for row := range all {
		all[row] = s.Instant(row)
	}
	return all
}

// Fit finds the coarsest timeline that has a step at each of the times, and returns those steps.
func (s Times) Fit() (Timeline, []int64) {
	t := Timeline{calendar: s.Calendar}
	units := slices.Clone(s.Shown)
	if s.Calendar {
		t.timeOfDay = floorMod(s.Shown[0], Day)
		daily := !slices.ContainsFunc(s.Shown, func(n int64) bool { return floorMod(n, Day) != t.timeOfDay })
		if s.Offsets != nil {
			t.zone = s.zone()
			t.elapsed = !daily
		}
		switch {
		case t.elapsed:
			units = s.Instants()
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
		t.stride = Second
		if s.Calendar {
			t.stride = Day
		}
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
		latest = max(latest, date.Day())
		allEnds = allEnds && date.AddDate(0, 0, 1).Day() == 1
	}
	if allEnds {
		latest = 31
	}
	for _, n := range times {
		date := time.UnixMicro(n).UTC()
		if date.Day() != latest && date.AddDate(0, 0, 1).Day() != 1 {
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
		seen[floorMod(floorDiv(n, Day)+mondayBeforeEpoch, 7)] = true
	}
	if seen != [7]bool{true, true, true, true, true, false, false} || slices.Max(times)-slices.Min(times) < 14*Day {
		return
	}
	t.unit = weekdays
	for i, n := range times {
		days := floorDiv(n, Day) + mondayBeforeEpoch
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
