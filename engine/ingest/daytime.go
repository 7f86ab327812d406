package ingest

import (
	"regexp"
	"slices"
	"strings"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/ingest/cell"
	"github.com/prequel/prequel/engine/note"
	"github.com/prequel/prequel/engine/table"
)

var (
	periodName  = regexp.MustCompile(`(?i)period|interval|slot|half.?hour|quarter.?hour|^(sp|ptu|isp|mtu)$`)
	clockName   = regexp.MustCompile(`(?i)time|zeit|clock|hour|heure|hora|^(klo?|tid|aika|ora|tijd)$`)
	dottedClock = regexp.MustCompile(`^([01]?\d|2[0-4])\.[0-5]\d(\.[0-5]\d)?$`)
)

// reviewPartsOfTheDay looks further for the time of day where dates repeat, and does without one that cannot be read
// where they do not. Repeats that the options combine need none, unless the step is shorter than a day.
func (r *reader) reviewPartsOfTheDay(found map[role]int, date int) {
	seen := map[string]bool{}
	for row := range r.Rows() {
		seen[r.Cell(row, date)] = true
	}
	clock, hasClock := found[clockRole]
	switch {
	case hasClock && len(seen) == r.Rows() && !r.all(clock, isClock):
		delete(found, clockRole)
	case hasClock || 2*len(seen) > r.Rows():
	case r.options.Duplicates != "" && !strings.HasPrefix(r.options.Step, "PT"):
	default:
		for column, name := range r.Names {
			if periodName.MatchString(name) && r.holdsPeriods(column) {
				found[periodRole] = column
			} else if clockName.MatchString(name) && r.holdsDottedClocks(column) {
				found[clockRole] = column
			}
		}
	}
}

// holdsDottedClocks tells times such as 14.30 from hours such as 14.50.
func (r *reader) holdsDottedClocks(column int) bool {
	isNoQuarter := func(text string) bool { return !slices.Contains([]string{"00", "25", "50"}, text[len(text)-2:]) }
	cells := r.Sample(column)
	return r.all(column, dottedClock.MatchString) &&
		(slices.ContainsFunc(cells, isNoQuarter) ||
			every(cells, func(text string) bool { return strings.HasSuffix(text, "00") }))
}

func parseClock(text string) (cell.Clock, bool) {
	if dottedClock.MatchString(text) {
		text = strings.ReplaceAll(text, ".", ":")
	}
	return cell.ParseClock(text)
}

func (r *reader) holdsPeriods(column int) bool { return r.periodsInADay(column) > 0 }

// periodsInADay is 0 unless a column numbers them from 1. A day on which the clock is put back has an hour's more.
func (r *reader) periodsInADay(column int) int {
	var highest int
	for row := range r.Rows() {
		n, isWhole := cell.Integer(r.Cell(row, column))
		if !isWhole || n == 0 {
			return 0
		}
		highest = max(highest, n)
	}
	for _, count := range []int{24, 48, 96, 144, 288} {
		if highest == count || highest == count+count/24 {
			return count
		}
	}
	return 0
}

// addPeriods dates each by its start. They count the time that has passed since midnight, whatever the clock does.
func (r *reader) addPeriods(column int) error {
	if !r.form.settled() {
		r.form.periodsInADay = r.periodsInADay(column)
		r.Notes.Add("periods_of_day", "Took %s as numbering the %d periods of a day, each dated by its start.",
			note.Quote(r.Names[column]), r.form.periodsInADay)
	}
	count := r.form.periodsInADay
	zone, err := r.namedZone()
	if err != nil {
		return err
	}
	if zone != nil {
		r.stamps.Offsets = make([]int64, r.Rows())
	}
	for row, midnight := range r.stamps.Shown {
		n, isWhole := cell.Integer(r.Cell(row, column))
		switch {
		case !isWhole || n == 0 || n > count+count/24:
			return r.badTime(row, column, "a period of the day")
		case zone != nil:
			r.stamps.Offsets[row] = zone.Offset(midnight - zone.Offset(midnight))
		case n > count:
			return &fault.Question{Code: "clock_change", Choices: []fault.Choice{}, Text: r.Place(row, column) +
				": only a day on which the clock is put back has so many periods; " +
				"set timezone to the file's zone, such as Europe/London"}
		}
		r.stamps.Shown[row] += int64(n-1) * day / int64(count)
	}
	return nil
}

var weekName = regexp.MustCompile(`(?i)week|wk|^kw$|woche|semaine|semana|yyyyww`)

// holdsYearWeeks takes 202405 for a week if the name says so, or if some such number can be no month.
func holdsYearWeeks(name string, cells []string, namedLikeTime bool) bool {
	isWeek := func(text string) bool {
		n, _ := cell.Integer(text)
		return n/100 >= 1600 && n/100 <= 2300 && n%100 >= 1 && n%100 <= 53
	}
	return every(cells, isWeek) && (weekName.MatchString(name) || namedLikeTime && !mostly(cells, isCompact))
}

func (r *reader) readYearWeeks(column int) (table.Times, error) {
	var years, weeks []int
	for row := range r.Rows() {
		n, _ := cell.Integer(r.Cell(row, column))
		if n < 160001 || n > 230053 {
			return table.Times{}, r.badTime(row, column, "a year and a week")
		}
		years = append(years, n/100)
		weeks = append(weeks, n%100)
	}
	return r.readWeeks(column, years, weeks)
}
