package sheet

import (
	"regexp"
	"slices"
	"strings"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/hint"
	"github.com/prequel/prequel/engine/ingest/cell"
	"github.com/prequel/prequel/engine/note"
)

const fewestPeriods = 6

// period is a column whose name is a time.
type period struct {
	time  string
	field int
}

// datedPeriods lists the names that are dates, months, or years that follow one another. Where time is known to run
// across, a year needs no neighbour.
func datedPeriods(names []string, isAcross bool) (periods []period) {
	follows := func(i int) bool {
		return i > 0 && i < len(names) && cell.IsYear(names[i]) && cell.Plain(names[i])-cell.Plain(names[i-1]) == 1
	}
	for i, name := range names {
		if cell.IsDate(name) || cell.IsMonth(name) || cell.IsYear(name) && (isAcross || follows(i) || follows(i+1)) {
			periods = append(periods, period{name, i})
		}
	}
	return periods
}

var numberedName = regexp.MustCompile(`^(\D*)(\d{1,6})$`)

// numberedPeriods lists the last run of names that count up under one prefix, as d_1 to d_100 do.
func numberedPeriods(names []string) (periods []period, prefix string) {
	for i, name := range names {
		match := numberedName.FindStringSubmatch(name)
		if match == nil {
			continue
		}
		if n := len(periods); n > 0 && (match[1] != prefix || cell.Plain(match[2]) != cell.Plain(periods[n-1].time)+1) {
			periods = nil
		}
		periods, prefix = append(periods, period{match[2], i}), match[1]
	}
	return periods, prefix
}

// namesPeriods reports whether most names are dated periods, and not values like those in the row below.
// Few will do where the rows are months, or where time is known to run across.
func namesPeriods(names, below []string, isAcross bool) bool {
	periods := len(datedPeriods(names, isAcross))
	if isAcross {
		return periods > 0 && len(datedPeriods(below, false)) < periods
	}
	enough := periods >= fewestPeriods && 2*periods > len(names) ||
		periods >= 2 && cell.IsMonth(below[0]) && !cell.IsMonth(names[0])
	return enough && 2*len(datedPeriods(below[1:], false)) < periods
}

// findPeriods returns the columns that time runs across, if it does, and a name for their times.
func (s *Sheet) findPeriods(isAcross bool) (periods []period, name string) {
	var below []string
	for column := range s.Names {
		below = append(below, s.Cell(0, column))
	}
	if namesPeriods(s.Names, append(below, ""), isAcross) {
		periods = datedPeriods(s.Names, isAcross)
		switch first := periods[0].time; {
		case cell.IsMonth(first):
			return periods, "month"
		case cell.IsTime(first):
			return periods, "time"
		}
		return periods, "year"
	}
	// Numbered columns are as often sensors. They are steps if each row has a name and no time.
	periods, prefix := numberedPeriods(s.Names)
	if isAcross || len(periods) >= fewestPeriods && 2*len(periods) > len(s.Names) && !s.Unnamed &&
		(hint.Has(prefix, hint.Counter|hint.Cycle) || len(periods) > max(s.Rows(), 20)) &&
		slices.ContainsFunc(below[:periods[0].field], func(text string) bool { return kindOf(text) == textKind }) &&
		!slices.ContainsFunc(below, cell.IsTime) && !slices.ContainsFunc(s.Names[:periods[0].field], hint.Time.Test) {
		return periods, "step"
	}
	return nil, ""
}

// layOut gives a table with time across the top a row for each time. The columns before the first period are kept, and
// those after the last, such as totals, are dropped.
func (s *Sheet) layOut(options Options) error {
	s.Position.Layout = Down
	if options.Layout == Down || options.Timeless {
		return nil
	}
	periods, name := s.findPeriods(options.Layout == Across)
	if periods == nil && options.Layout == Across {
		return fault.Invalidf("time is to run across the columns, but none of %s is a date or a numbered step",
			fault.List(s.Names))
	}
	if periods == nil {
		return nil
	}
	lead, last := periods[0].field, periods[len(periods)-1].field
	isTaken := func(other string) bool { return strings.EqualFold(other, name) || other == "value" }
	if slices.ContainsFunc(s.Names[:lead], isTaken) {
		return nil
	}
	s.Notes.Add("melted", "Time runs across the columns, from %s to %s, so each of their cells is taken as "+
		"a row of %s.", note.Quote(s.Names[lead]), note.Quote(s.Names[last]), note.Quote("value"))
	for i, p := range periods {
		periods[i].field = s.fields[p.field]
	}
	s.Names = append(s.Names[:lead], name, "value")
	s.fields = append(s.fields[:lead], periodField, valueField)
	s.periods = periods
	s.Position.Layout = Across
	return checkSize(int64(s.Rows()), 0, 0)
}
