package infer

import (
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/prequel/prequel/engine/hint"
	"github.com/prequel/prequel/engine/ingest/cell"
	"github.com/prequel/prequel/engine/ingest/schema"
	"github.com/prequel/prequel/engine/ingest/sheet"
)

// numberedParts are known by their names.
var numberedParts = []struct {
	part schema.TimePart
	hint hint.Hint
}{
	{schema.Year, hint.Year}, {schema.Quarter, hint.Quarter}, {schema.Month, hint.Month}, {schema.Week, hint.Week},
	{schema.Day, hint.Day}, {schema.DayOfYear, hint.DayOfYear}, {schema.Hour, hint.Hour},
	{schema.Minute, hint.Minute}, {schema.Second, hint.Second},
}

var numberedMonth = regexp.MustCompile(`^M[01]\d$`)

func fits(part schema.TimePart) func(string) bool {
	return func(text string) bool {
		_, ok := part.Read(text)
		return ok
	}
}

func isCompact(text string) bool {
	_, ok := cell.ParseCompact(text)
	return ok
}

func isSpannedYear(text string) bool {
	_, ok := cell.SpannedYear(text)
	return ok
}

// IsPartOfATime is true of a column that gives some of a time, and needs others for the rest.
func IsPartOfATime(s *sheet.Sheet, column int) bool {
	part := partOf(s, column, nil, false)
	return part != "" && part != schema.Year && !part.IsWholeDate()
}

// partOf judges what a column says of the time, by its name and a sample of its cells. A part that is taken is passed
// over. With isChosen set, the user has said that the column is time.
func partOf(s *sheet.Sheet, column int, taken map[schema.TimePart]int, isChosen bool) schema.TimePart {
	name, cells := s.Names[column], s.Sample(column)
	hints := hint.Of(name)
	isNamed := isChosen || hints&hint.Time != 0
	isWeek := func(text string) bool {
		n, ok := schema.YearAndWeek.Read(text)
		return ok && n%100 >= 1 && n%100 <= 53
	}
	areDigits := every(cells, isWhole)
	switch {
	case every(cells, isWeek) && areDigits && (hints&hint.Weeks != 0 || isNamed && !mostly(cells, isCompact)),
		every(cells, isWeek) && hints&hint.Week != 0:
		return schema.YearAndWeek
	case len(cells) > 1 && every(cells, isSpannedYear) && s.All(column, isSpannedYear):
		return schema.SpannedYear
	case mostly(cells, cell.IsDate) || holdsCompactDates(s, column, cells, isNamed):
		return schema.Date
	case mostly(cells, cell.IsClock):
		return schema.Clock
	case isChosen && every(cells, fits(schema.HalfDay)):
		return schema.HalfDay
	}
	for _, p := range numberedParts {
		isSlipOrFits := func(text string) bool { return !cell.IsNumber(text) || fits(p.part)(text) }
		if _, isTaken := taken[p.part]; !isTaken && hints&p.hint != 0 && mostly(cells, fits(p.part)) &&
			every(cells, isSlipOrFits) {
			return p.part
		}
	}
	isHHMM := func(text string) bool { return fits(schema.HHMM)(text) && int(cell.Plain(text))%100 < 60 }
	switch {
	case every(cells, numberedMonth.MatchString), every(cells, cell.IsMonth) && len(distinct(cells)) > 2:
		return schema.Month
	case hints&hint.Clock != 0 && !strings.ContainsAny(strings.Split(name, " (")[0], " _") && every(cells, isHHMM) &&
		slices.ContainsFunc(cells, within(100, 2400)):
		return schema.HHMM
	case every(cells, within(1e8, 5e18)) && (isNamed && hints&hint.Year == 0 || column == 0 && risesEvenly(s, 0, 60)):
		return schema.Epoch
	case every(cells, within(10000, 80000)) &&
		(hints&hint.Date != 0 || isNamed && len(name) > 1 && !every(cells, isWhole)):
		return schema.Serial
	case every(cells, within(1600, 2300)) && isNamed && !every(cells, isWhole) && !strings.EqualFold(name, "t"):
		return schema.DecimalYear
	case every(cells, cell.IsYear) && (hints&hint.Date != 0 || hints&hint.Time != 0 && len(name) > 2 &&
		every(cells, within(1800, 2100))):
		return schema.Year
	}
	return ""
}

// holdsCompactDates asks more of a column of digits the less its name says, since a count or an
// epoch time can look like 202401 or 2024013112 for a stretch.
func holdsCompactDates(s *sheet.Sheet, column int, cells []string, isNamed bool) bool {
	isPeriod := func(text string) bool { return isCompact(text) || len(text) == 6 && monthsIn(text) == 12 }
	if isNamed && mostly(cells, isCompact) && (len(strings.TrimSuffix(cells[0], ".0")) == 8 || every(cells, isPeriod)) {
		return true // A mistyped date among them will be reported.
	}
	return every(cells, isCompact) &&
		(isNamed || len(distinct(cells)) > 1 && len(cells) > 5 && (column == 0 || len(cells[0]) >= 8)) &&
		s.All(column, isCompact)
}

// risesEvenly reports whether a column goes up by equal steps, which are a multiple of a unit.
func risesEvenly(s *sheet.Sheet, column int, unit float64) bool {
	if s.Rows() < 3 {
		return false
	}
	first := cell.Plain(s.Cell(0, column))
	step := cell.Plain(s.Cell(1, column)) - first
	for row := range s.Rows() {
		if !(math.Abs(cell.Plain(s.Cell(row, column))-first-float64(row)*step) < step/1000) {
			return false
		}
	}
	return math.Mod(step, unit) == 0
}

// periodsInADay is 0 unless a column numbers them from 1. A day on which the clock is put back has an hour's more.
func periodsInADay(s *sheet.Sheet, column int) int {
	var highest int
	isNumbered := s.All(column, func(text string) bool {
		n, ok := schema.PeriodOfDay.Read(text)
		highest = max(highest, n)
		return ok
	})
	for _, count := range []int{24, 48, 96, 144, 288} {
		if isNumbered && (highest == count || highest == count+count/24) {
			return count
		}
	}
	return 0
}

// holdsDottedClocks tells times such as 14.30 from hours such as 14.50.
func holdsDottedClocks(s *sheet.Sheet, column int) bool {
	isDotted := func(text string) bool {
		_, ok := cell.ParseAnyClock(text)
		return ok && !cell.IsClock(text)
	}
	endsIn := func(endings ...string) func(string) bool {
		return func(text string) bool { return slices.Contains(endings, text[len(text)-2:]) }
	}
	cells := s.Sample(column)
	return s.All(column, isDotted) && (!every(cells, endsIn("00", "25", "50")) || every(cells, endsIn("00")))
}

// findUnnamedParts knows a year and the parts after it by their values, where the file has no header.
func findUnnamedParts(s *sheet.Sheet, found map[schema.TimePart]int) {
	if s.Names[0] != "column 1" || len(s.Names) < 2 || !s.All(0, cell.IsYear) {
		return
	}
	found[schema.Year] = 0
	var before []*sheet.Coded
	for i, part := range []schema.TimePart{schema.Month, schema.Day, schema.Hour, schema.Minute} {
		// A further part is there only while the rows are not yet told apart.
		before = append(before, s.Code(i, s.Rows()))
		if _, times := schema.Group(s.Rows(), before); times == s.Rows() || i+2 >= len(s.Names) ||
			!s.All(i+1, fits(part)) {
			return
		}
		found[part] = i + 1
	}
}
