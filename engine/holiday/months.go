package holiday

import (
	"maps"
	"slices"
	"time"
)

// month counts from the year 0.
type month int

func monthOf(t time.Time) month { return month(12*t.Year() + int(t.Month()) - 1) }

// markMonths marks only what a yearly cycle cannot know: the feasts that move between months. One that has a usual
// month is marked in the years when it leaves that, both where it goes and where it is missed.
func markMonths(dates []date) map[month]Mark {
	all := byName(dates)
	feasts := byName(mainDays(slices.DeleteFunc(dates, func(d date) bool { return !moves(all[d.name]) })))
	marks := map[month]Mark{}
	mark := func(m month, with Mark) {
		if _, isTaken := marks[m]; !isTaken || with.Holiday == "Easter Sunday" {
			marks[m] = with
		}
	}
	for _, name := range slices.Sorted(maps.Keys(feasts)) {
		usual := usualMonth(feasts[name])
		for _, d := range feasts[name] {
			if d.Month() == usual {
				continue
			}
			mark(monthOf(d.Time), Mark{Holiday: name})
			if usual != 0 {
				mark(monthOf(d.Time)+month(usual-d.Month()), Mark{Holiday: name, IsAway: true})
			}
		}
	}
	return marks
}

func byName(dates []date) map[string][]date {
	all := map[string][]date{}
	for _, d := range dates {
		all[d.name] = append(all[d.name], d)
	}
	return all
}

// moves is true of a feast that has changed its month more often than a law would change it.
func moves(dates []date) bool {
	const mostByLaw = 3
	var changes int
	for i := 1; i < len(dates); i++ {
		if dates[i].Month() != dates[i-1].Month() {
			changes++
		}
	}
	return changes > mostByLaw
}

// usualMonth is 0 unless one has over half of the dates.
func usualMonth(dates []date) time.Month {
	counts := map[time.Month]int{}
	for _, d := range dates {
		counts[d.Month()]++
		if 2*counts[d.Month()] > len(dates) {
			return d.Month()
		}
	}
	return 0
}
