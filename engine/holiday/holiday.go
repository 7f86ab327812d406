// Package holiday says which steps of a timeline are holidays, or lie around one.
package holiday

import (
	"sort"
	"strings"
	"time"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/table"
)

// Mark ties a step to a holiday. The zero value is for an ordinary step.
type Mark struct {
	Holiday string
	// Offset is how many days after it the step is, or how many steps where those are longer than a day.
	Offset int
	// IsBridge is true of a lone working day between the holiday and a weekend.
	IsBridge bool
	// IsOccasion is true of a holiday that matters to trade and is no day off, such as Black Friday.
	IsOccasion bool
	// IsAway is true of the month in which a moving feast usually falls, in a year when it does not.
	IsAway bool
}

const day = 24 * time.Hour

func stepLength(timeline table.Timeline) time.Duration {
	if timeline.SkipsWeekends() {
		return day
	}
	return timeline.Clock(1).Sub(timeline.Clock(0))
}

// Suits says why a timeline cannot have holidays, or is nil.
func Suits(timeline table.Timeline) error {
	switch {
	case !timeline.IsCalendar():
		return fault.Invalidf("the rows have no dates")
	case stepLength(timeline) > 31*day:
		return fault.Invalidf("a time step of %s is too long to tell one holiday from another", timeline.Step())
	}
	return nil
}

// IsByDay is true where steps are days or parts of days, so that each has a day of the week.
func IsByDay(timeline table.Timeline) bool {
	return timeline.IsCalendar() && stepLength(timeline) <= day
}

// Marks has one for each of the steps [from, to) of a timeline that Suits.
func (p Place) Marks(timeline table.Timeline, from, to int) []Mark {
	marks := make([]Mark, to-from)
	firstYear, lastYear := timeline.Clock(from).Year()-1, timeline.Clock(to).Year()+1
	switch {
	case IsByDay(timeline):
		byDay := markDays(p.datesIn(firstYear, lastYear))
		for i := range marks {
			marks[i] = byDay[timeline.Clock(from+i).Truncate(day)]
		}
	case timeline.Step() == "P1M":
		byMonth := markMonths(p.datesIn(p.Years()))
		for i := range marks {
			marks[i] = byMonth[monthOf(timeline.Clock(from+i))]
		}
	default:
		markWeeks(marks, timeline, from, mainDays(p.datesIn(firstYear, lastYear)))
	}
	return marks
}

// markDays gives each day to the nearest holiday within three, and of two as near to the one that is to come. A day off
// comes before an occasion.
func markDays(dates []date) map[time.Time]Mark {
	marks := map[time.Time]Mark{}
	for _, offset := range []int{0, -1, 1, -2, 2, -3, 3} {
		for _, isOccasion := range []bool{false, true} {
			for _, d := range dates {
				near := d.AddDate(0, 0, offset)
				if _, isTaken := marks[near]; !isTaken && d.isOccasion == isOccasion {
					isBridge := !isOccasion && isBridge(near, offset)
					marks[near] = Mark{Holiday: d.name, Offset: offset, IsBridge: isBridge, IsOccasion: isOccasion}
				}
			}
		}
	}
	return marks
}

// isBridge is false of the eves of Christmas and the New Year, which are days of their own on any weekday.
func isBridge(near time.Time, offset int) bool {
	if near.Month() == time.December && (near.Day() == 24 || near.Day() == 31) {
		return false
	}
	return offset == -1 && near.Weekday() == time.Monday || offset == 1 && near.Weekday() == time.Friday
}

// mainDays keeps one day of each feast that lasts several, since a long step has room for one mark. That is Easter
// Sunday, Christmas Day or New Year's Day where the feast has it, and else its first day off but an eve.
func mainDays(dates []date) (main []date) {
	const longestFeast = 4 * day
	rank := func(d date) int {
		switch {
		case d.name == "Easter Sunday" || d.YearDay() == 1 || d.Month() == time.December && d.Day() == 25:
			return 2
		case d.isOccasion || strings.HasSuffix(d.name, " Eve"):
			return 0
		}
		return 1
	}
	for _, d := range dates {
		switch {
		case d.isExtra:
		case main == nil || d.Sub(main[len(main)-1].Time) > longestFeast:
			main = append(main, d)
		case rank(d) > rank(main[len(main)-1]):
			main[len(main)-1] = d
		}
	}
	return main
}

// markWeeks marks the step that holds each date, and those next to it.
func markWeeks(marks []Mark, timeline table.Timeline, from int, dates []date) {
	const margin = 2 // steps beyond each end
	for _, offset := range []int{0, -1, 1} {
		for _, d := range dates {
			later := sort.Search(len(marks)+2*margin, func(i int) bool {
				return timeline.Clock(from + i - margin).Truncate(day).After(d.Time)
			})
			i := later - margin - 1 + offset
			if i >= 0 && i < len(marks) && marks[i].Holiday == "" {
				marks[i] = Mark{Holiday: d.name, Offset: offset, IsOccasion: d.isOccasion}
			}
		}
	}
}
