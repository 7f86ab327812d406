package infer

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/ingest/schema"
)

// columnOf returns the sheet's column that has one of some parts of the time, and that part, or -1.
func (in *inference) columnOf(parts ...schema.TimePart) (int, schema.TimePart) {
	for _, c := range in.Schema.Time.Columns {
		if slices.Contains(parts, c.Part) {
			return in.Sheet.Column(c.Name), c.Part
		}
	}
	return -1, ""
}

// settleYear finds a year that starts in another month or week than the first. One such as 2023/24 starts in 2023.
func (in *inference) settleYear() {
	years, _ := in.columnOf(schema.Year)
	periods, part := in.columnOf(schema.Month, schema.Week)
	if years < 0 || periods < 0 {
		return
	}
	example := in.Sheet.Cell(0, years)
	start, isSpanned := cmp.Or(in.options.YearStart, in.findYearStart(years, periods, part)), isSpannedYear(example)
	if start == 0 && isSpanned {
		start, _ = part.Read(in.Sheet.Cell(0, periods))
	}
	if start <= 1 {
		return
	}
	named := cmp.Or(in.options.YearNamed, schema.ByStart)
	in.Schema.Time.Year = schema.FinancialYear{Start: start, Named: named}
	in.notes.Add("financial_year", "Took each year to start with %s %d, and to be named by its %s.",
		string(part), start, named)
	if year, _ := schema.Year.Read(example); in.options.YearNamed == "" && !isSpanned {
		in.suspect(fault.Ask([]fault.Choice{
			fault.Answer(fmt.Sprint("It starts in ", year), "year_named", schema.ByStart),
			fault.Answer(fmt.Sprint("It starts in ", year-1), "year_named", schema.ByEnd),
		}, "the years in %s start with %s %d. Does the year %d start or end in that calendar year? Set "+
			"year_named=start or year_named=end", fault.Quote(in.Sheet.Names[years]), part, start, year))
	}
}

// findYearStart returns the period at which the year changes between rows, or 0 if there is no one such but the first.
func (in *inference) findYearStart(years, periods int, part schema.TimePart) (start int) {
	const shortestTurn = 11 // from the last period to the first
	var year, period int
	var hasTurn bool
	for row := range in.Sheet.Rows() {
		lastYear, lastPeriod := year, period
		if own, isWritten := schema.Year.Read(in.Sheet.Cell(row, years)); isWritten {
			year = own
		}
		period, _ = part.Read(in.Sheet.Cell(row, periods))
		earlier, later := min(period, lastPeriod), max(period, lastPeriod)
		switch isTurn := earlier == 1 && later-earlier >= shortestTurn; {
		case row == 0:
		case year == lastYear:
			hasTurn = hasTurn || isTurn
		case max(year-lastYear, lastYear-year) != 1 || later-earlier != 1:
		case start != 0 && start != later:
			return 0
		default:
			start = later
		}
	}
	// Some files give an ISO week beside the calendar's year, which then changes in week 1 or 2.
	if !hasTurn || part == schema.Week && (start <= 2 || start >= 52) {
		return 0
	}
	return start
}

// settleMidnight finds a file that writes the end of a day as 00:00 of that same day, as meters do.
func (in *inference) settleMidnight() error {
	const mostRows = 100_000
	times := slices.Compact(slices.Clone(in.Times.Shown[:min(len(in.Times.Shown), mostRows)]))
	// closesDay is true of a midnight beside the last two times of its own date, in the rows on one side.
	closesDay := func(row, side int) bool {
		const evening = 21 * day / 24
		far := row + 2*side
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
	if !in.Times.Calendar || closing < 2 || 10*closing < 9*midnights {
		return nil
	}
	in.Schema.Time.MidnightEndsDay = true
	in.notes.Add("midnight_ends_day", "Took 00:00 as the end of its date, since it follows that date's evening.")
	return in.ReadTimes()
}
