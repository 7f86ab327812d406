package infer

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/ingest/schema"
	"github.com/prequel/prequel/engine/ingest/sheet"
)

// settleYear finds a year that starts in another month or week than the first. One such as 2023/24 starts in 2023.
func (in *inference) settleYear() error {
	part := in.PeriodOfYear()
	years, periods := in.ColumnOf(schema.Year), in.ColumnOf(part)
	start := in.options.YearStart
	if start > 0 && (periods < 0 || years < 0 || part == schema.Month && start > 12) {
		return fault.Invalidf("year_start is a month from 1 to 12 or a week, for a file that has one column of years " +
			"and another of months or weeks")
	}
	if years < 0 || periods < 0 {
		return nil
	}
	example := in.Sheet.Cell(0, years)
	if start == 0 {
		start = yearStartOf(in.periodsByYear(years, periods, part), part)
	}
	if start == 0 && isSpannedYear(example) {
		in.suspect(askYearStart(example, part))
	}
	if start <= 1 {
		return nil
	}
	named := cmp.Or(in.options.YearNamed, schema.ByStart)
	in.Schema.Time.Year = schema.FinancialYear{Start: start, Named: named}
	in.notes.Add("financial_year", "Took each year to start with %s %d, and to be named by its %s.",
		string(part), start, named)
	if year, _ := schema.Year.Read(example); in.options.YearNamed == "" && !isSpannedYear(example) {
		in.suspect(fault.Ask([]fault.Choice{
			fault.Answer(fmt.Sprint("It starts in ", year), "year_named", schema.ByStart),
			fault.Answer(fmt.Sprint("It starts in ", year-1), "year_named", schema.ByEnd),
		}, "the years in %s start with %s %d. Does the year %d start or end in that calendar year? Set "+
			"year_named=start or year_named=end", fault.Quote(in.Sheet.Names[years]), part, start, year))
	}
	return nil
}

func askYearStart(year string, part schema.TimePart) error {
	usual := map[schema.TimePart][]int{schema.Month: {4, 7, 10, 1}, schema.Week: {40, 27, 1}}
	var choices []fault.Choice
	for _, start := range usual[part] {
		choices = append(choices, fault.Answer(fmt.Sprintf("With %s %d", part, start), "year_start", start))
	}
	return fault.Ask(choices, "with which %s does the year %s start? Set year_start to its number", part,
		fault.Quote(year))
}

// periodsByYear lists the months or weeks of each run of rows that has one year, without repeats.
func (in *inference) periodsByYear(years, periods int, part schema.TimePart) (runs [][]int) {
	var year string
	for row := range in.Sheet.Rows() {
		if own := in.Sheet.Cell(row, years); row == 0 || own != "" && own != year {
			year = own
			runs = append(runs, nil)
		}
		run := &runs[len(runs)-1]
		if period, _ := part.Read(in.Sheet.Cell(row, periods)); *run == nil || (*run)[len(*run)-1] != period {
			*run = append(*run, period)
		}
	}
	return runs
}

// yearStartOf is the earliest start of the runs that pass a New Year, or 0 if none does.
func yearStartOf(runs [][]int, part schema.TimePart) (start int) {
	for _, run := range runs {
		if 2*countFalls(run) > len(run) { // It has the newest first.
			slices.Reverse(run)
		}
		first, last := run[0], run[len(run)-1]
		// Some files give an ISO week beside the calendar's year, which then starts in week 52, 53 or 2.
		isISO := part == schema.Week && (first <= 2 || first >= 52)
		if len(run) > 3 && countFalls(run) == 1 && last < first && !isISO && (start == 0 || first < start) {
			start = first
		}
	}
	return start
}

func countFalls(periods []int) (falls int) {
	for i := 1; i < len(periods); i++ {
		if periods[i] < periods[i-1] {
			falls++
		}
	}
	return falls
}

// findHalfDay returns a column that has both AM and PM, if the hours of some time are all from 1 to 12. Otherwise it
// returns -1.
func findHalfDay(s *sheet.Sheet, time []schema.TimeColumn) int {
	isOnDial := func(text string) bool {
		hour, _, _ := strings.Cut(text, ":")
		return within(1, 12)(hour)
	}
	hasHours := func(c schema.TimeColumn) bool { return c.Part == schema.Clock || c.Part == schema.Hour }
	if i := slices.IndexFunc(time, hasHours); i < 0 || !s.All(s.Column(time[i].Name), isOnDial) {
		return -1
	}
	for column := range s.Names {
		if s.All(column, fits(schema.HalfDay)) && s.Code(column, 1) == nil {
			return column
		}
	}
	return -1
}

// settleMidnight finds a file that writes the end of a day as 00:00 of that same day, as meters do.
func (in *inference) settleMidnight() error {
	const mostRows = 100_000
	times := slices.Compact(slices.Clone(in.Times.Shown[:min(len(in.Times.Shown), mostRows)]))
	// closesDay is true of a midnight beside the last two times of its own date, in the rows on one side.
	closesDay := func(row, side int) bool {
		const evening = 21 * day / 24
		far, after := row+2*side, row-side
		if after >= 0 && after < len(times) && times[after] > times[row] && times[after] < times[row]+day {
			return false // The date goes on into the small hours, as a bar's does.
		}
		return far >= 0 && far < len(times) && times[row] < times[far] && times[far] < times[row+side] &&
			times[row+side] >= times[row]+evening && times[row+side] < times[row]+day
	}
	var midnights, closing int
	for row, t := range times {
		if t%day != 0 {
			continue
		}
		midnights++
		if closesDay(row, -1) || closesDay(row, 1) {
			closing++
		}
	}
	if !in.Times.Calendar || closing == 0 || 10*closing < 9*midnights {
		return nil
	}
	in.Schema.Time.MidnightEndsDay = true
	in.notes.Add("midnight_ends_day", "Took 00:00 as the end of its date, since it follows that date's evening.")
	return in.ReadTimes()
}
