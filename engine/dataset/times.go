package dataset

import (
	"math"
	"slices"
	"strings"
	"time"

	"github.com/prequel/prequel/engine/fault"
)

var counterNames = []string{"t", "time", "step", "index", "day", "week", "month", "year", "period", "column 1"}

// readTime finds the time column and parses it. With none, the column is -1 and rows count from 1.
func readTime(g *grid, options Options) (int, stamps, error) {
	if options.Time != "" && options.Time != "none" {
		column := slices.Index(g.names, options.Time)
		if column < 0 {
			return 0, stamps{}, fault.Invalidf("time: there is no column %s%s; the columns are %s",
				fault.Quote(options.Time), fault.Suggest(options.Time, g.names), fault.List(g.names))
		}
		if s, ok := readCounter(g.cells[column]); ok {
			return column, s, nil
		}
		s, err := readDates(g, column, options)
		return column, s, err
	}
	if options.Time == "" {
		for column, cells := range g.cells {
			if len(layoutsOf(cells[0], "")) > 0 {
				s, err := readDates(g, column, options)
				return column, s, err
			}
		}
		for column, name := range g.names {
			if s, ok := readCounter(g.cells[column]); ok && countsSteps(s.shown, slices.Contains(counterNames, strings.ToLower(name)), column == 0) {
				return column, s, nil
			}
		}
		g.notes.add("Found no time column, so the rows are taken in order.")
	}
	s := stamps{shown: make([]int64, len(g.lines))}
	for row := range s.shown {
		s.shown[row] = int64(row+1) * second
	}
	return -1, s, nil
}

func readCounter(cells []string) (stamps, bool) {
	s := stamps{shown: make([]int64, len(cells))}
	for row, cell := range cells {
		v, ok := parseNumber(cell, strings.Contains(cell, ","))
		if !ok || math.Abs(v) > 4e12 {
			return s, false
		}
		s.shown[row] = int64(math.Round(v * float64(second)))
	}
	return s, true
}

// countsSteps wants distinct values from a column named like time, and equal steps from any other first column.
func countsSteps(values []int64, named, first bool) bool {
	if named {
		timeline, steps := fitTimeline(stamps{shown: values})
		slices.Sort(steps)
		return timeline.stride > 0 && steps[len(steps)-1] < 2*int64(len(steps)) && len(slices.Compact(steps)) == len(values)
	}
	for i := 1; i < len(values); i++ {
		if values[i]-values[i-1] != second {
			return false
		}
	}
	return first && len(values) > 2
}

// layoutsOf lists the layouts that fit a cell, among those of a date order.
func layoutsOf(cell, order string) (fitting []string) {
	dates := []string{"2006-1-2", "2006/1/2", "2006-01"}
	for _, mark := range []string{"/", ".", "-"} {
		if order != "mdy" {
			dates = append(dates, "2"+mark+"1"+mark+"2006")
		}
		if order != "dmy" {
			dates = append(dates, "1"+mark+"2"+mark+"2006")
		}
	}
	for _, date := range dates {
		if _, _, ok := parseDate(cell, date); ok {
			fitting = append(fitting, date)
		}
	}
	return fitting
}

func parseDate(cell, layout string) (t time.Time, zoned, ok bool) {
	cell = strings.Replace(cell, "T", " ", 1)
	for _, clock := range []string{"", " 15:04:05", " 15:04", " 15:04:05Z07:00", " 15:04Z07:00"} {
		if t, err := time.Parse(layout+clock, cell); err == nil {
			return t, strings.Contains(clock, "Z"), true
		}
	}
	return time.Time{}, false, false
}

// readDates decides the form of the dates from the whole column.
func readDates(g *grid, column int, options Options) (stamps, error) {
	cells, name := g.cells[column], fault.Quote(g.names[column])
	var readings []stamps
	furthest := 0
	for _, layout := range layoutsOf(cells[0], options.DateOrder) {
		s, stop := parseDates(cells, layout)
		if furthest = max(furthest, stop); stop == len(cells) {
			readings = append(readings, s)
		}
	}
	switch {
	case readings == nil:
		return stamps{}, fault.Invalidf("line %d, column %s: %s is not a date like the others; write it as 2024-01-31 or 2024-01-31 15:04, or set time to another column",
			g.lines[furthest], name, fault.Quote(cells[furthest]))
	case len(readings) > 1:
		return stamps{}, fault.Invalidf("column %s: does %s have its day or its month first? Set date_order=dmy or date_order=mdy", name, fault.Quote(cells[len(cells)-1]))
	}
	return readings[0], nil
}

// parseDates stops at the first cell that does not fit, and returns its row.
func parseDates(cells []string, layout string) (stamps, int) {
	s := stamps{calendar: true}
	for row, cell := range cells {
		t, zoned, ok := parseDate(cell, layout)
		if !ok || row > 0 && zoned != (s.offsets != nil) {
			return s, row
		}
		_, offset := t.Zone()
		s.shown = append(s.shown, t.UnixMicro()+int64(offset)*second)
		if zoned {
			s.offsets = append(s.offsets, int64(offset)*second)
		}
	}
	return s, len(cells)
}
