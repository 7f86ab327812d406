// Package holiday says which steps of a timeline are public holidays, or lie around one.
package holiday

import (
	"maps"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/rickar/cal/v2"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/table"
)

// In the machine's own zone a clock change at midnight could move a date.
func init() { cal.DefaultLoc = time.UTC }

// Place is the code of a country or a region whose holidays are known. The empty one has none.
type Place string

// Places lists all the codes, in order.
func Places() []string { return slices.Sorted(maps.Keys(places)) }

// Find reads a code such as US or DE-BY, in any case.
func Find(text string) (Place, error) {
	code := strings.ReplaceAll(strings.ToUpper(strings.TrimSpace(text)), "_", "-")
	if code == "UK" {
		code = "GB"
	}
	if places[code] != nil {
		return Place(code), nil
	}
	country, _, _ := strings.Cut(code, "-")
	hint := "give an ISO 3166 code; the countries are "
	isOther := func(other string) bool { return strings.Contains(other, "-") }
	if places[country] != nil {
		hint = "for that country there are "
		isOther = func(other string) bool { return !strings.HasPrefix(other, country) }
	}
	return "", fault.Invalidf("no holidays are known for %s; %s%s",
		fault.Quote(text), hint, strings.Join(slices.DeleteFunc(Places(), isOther), ", "))
}

// Mark ties a step to a holiday. The zero value is for an ordinary step.
type Mark struct {
	Holiday string
	// Offset is how many days after it the step is, or how many steps where those are longer than a day.
	Offset int
	// IsBridge is true of a lone working day between the holiday and a weekend.
	IsBridge bool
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
	dates := p.dates(timeline.Clock(from).Year()-1, timeline.Clock(to).Year()+1)
	marks := make([]Mark, to-from)
	if !IsByDay(timeline) {
		markLongSteps(marks, timeline, from, dates)
		return marks
	}
	byDay := markDays(dates)
	for i := range marks {
		marks[i] = byDay[timeline.Clock(from+i).Truncate(day)]
	}
	return marks
}

// date is one holiday in one year.
type date struct {
	time.Time
	name string
	// changesMonth is true of a holiday such as Easter.
	changesMonth bool
}

// dates has the days that are taken off in place of a holiday at a weekend too.
func (p Place) dates(firstYear, lastYear int) (all []date) {
	const earlyEasterYear, lateEasterYear = 2008, 2011
	for _, shared := range places[string(p)] {
		h := *shared // Some rules write to their holiday.
		changesMonth := h.Func(&h, earlyEasterYear).Month() != h.Func(&h, lateEasterYear).Month()
		for year := firstYear; year <= lastYear; year++ {
			actual, observed := h.Calc(year)
			if !actual.IsZero() {
				all = append(all, date{midnight(actual), h.Name, changesMonth})
			}
			if !observed.Equal(actual) {
				all = append(all, date{midnight(observed), h.Name + " (observed)", changesMonth})
			}
		}
	}
	return all
}

func midnight(t time.Time) time.Time {
	return time.Date(t.Year(), t.Month(), t.Day(), 0, 0, 0, 0, time.UTC)
}

// markDays gives each day to the nearest holiday within three, and of two as near to the one that is to come.
func markDays(dates []date) map[time.Time]Mark {
	marks := map[time.Time]Mark{}
	for _, offset := range []int{0, -1, 1, -2, 2, -3, 3} {
		for _, d := range dates {
			near := d.AddDate(0, 0, offset)
			if _, isTaken := marks[near]; !isTaken {
				marks[near] = Mark{d.name, offset, isBridge(near, offset)}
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

// markLongSteps marks the week of each holiday and those next to it. Of months it marks only those of the holidays
// that move between months, since the yearly cycle has the others.
func markLongSteps(marks []Mark, timeline table.Timeline, from int, dates []date) {
	isMonthly := timeline.Step() == "P1M"
	start := func(i int) time.Time {
		t := midnight(timeline.Clock(from + i))
		if isMonthly {
			return t.AddDate(0, 0, 1-t.Day())
		}
		return t
	}
	offsets := []int{0, -1, 1}
	if isMonthly {
		offsets = offsets[:1]
		dates = slices.DeleteFunc(dates, func(d date) bool { return !d.changesMonth })
	}
	const margin = 2 // steps beyond each end
	for _, offset := range offsets {
		for _, d := range dates {
			later := sort.Search(len(marks)+2*margin, func(i int) bool { return start(i - margin).After(d.Time) })
			i := later - margin - 1 + offset
			if i >= 0 && i < len(marks) && marks[i].Holiday == "" {
				marks[i] = Mark{Holiday: d.name, Offset: offset}
			}
		}
	}
}
