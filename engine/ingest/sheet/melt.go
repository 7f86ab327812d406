package sheet

import (
	"slices"
	"strings"

	"github.com/prequel/prequel/engine/ingest/cell"
	"github.com/prequel/prequel/engine/note"
)

const fewestPeriods = 6

// periodColumns lists the names that are dates, months, or years that follow one another.
// With across set, a year needs no neighbour.
func periodColumns(names []string, across bool) (columns []int) {
	year := func(i int) int {
		if i >= 0 && i < len(names) {
			if n, ok := cell.Integer(names[i]); ok && n >= 1600 && n <= 2300 {
				return n
			}
		}
		return -10
	}
	for i, name := range names {
		_, isDate := cell.ParseDate(name)
		isYear := year(i)-year(i-1) == 1 || year(i+1)-year(i) == 1 || across && year(i) > 0
		if isDate || isMonth(name) || isYear {
			columns = append(columns, i)
		}
	}
	return columns
}

// namesPeriods reports whether most names are periods, and not values like those in the row below.
// Few will do where the rows are months, or where an earlier file had its periods across.
func namesPeriods(names, below []string, across bool) bool {
	periods := len(periodColumns(names, across))
	if across {
		return periods > 0 && len(periodColumns(below, false)) < periods
	}
	enough := periods >= fewestPeriods && 2*periods > len(names) ||
		periods >= 2 && isMonth(below[0]) && !isMonth(names[0])
	return enough && 2*len(periodColumns(below[1:], false)) < periods
}

// meltPeriods turns a table with time across the top into one with a row for each time. The
// columns before the first period are kept, and those after the last, such as totals, are dropped.
func (s *Sheet) meltPeriods(across bool) {
	if !namesPeriods(s.Names, append(slices.Clone(s.records[0].fields), ""), across) {
		return
	}
	periods := periodColumns(s.Names, across)
	lead, period := periods[0], "time"
	if _, isMonth := cell.Month(s.Names[lead]); isMonth {
		period = "month"
	} else if !cell.IsTime(s.Names[lead]) {
		period = "year"
	}
	names := slices.Concat(s.Names[:lead], []string{period, "value"})
	taken := func(name string) bool { return strings.EqualFold(name, period) || name == "value" }
	if slices.ContainsFunc(names[:lead], taken) ||
		checkSize(int64(len(s.records)*len(periods)), 0, int64(len(s.records)*len(periods)*len(names))) != nil {
		return
	}
	var melted []record
	for _, r := range s.records {
		for _, column := range periods {
			fields := make([]string, lead, lead+2)
			copy(fields, r.fields)
			melted = append(melted, record{line: r.line, fields: append(fields, s.Names[column], r.at(column))})
		}
	}
	s.Notes.Add("melted", "Time runs across the columns, from %s to %s, so each of their cells is taken as "+
		"a row of %s.",
		note.Quote(s.Names[lead]), note.Quote(s.Names[periods[len(periods)-1]]), note.Quote("value"))
	s.Names = names
	s.records = melted
	s.Melted = true
}
