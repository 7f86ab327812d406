package dataset

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/prequel/prequel/engine/fault"
)

var counterNames = []string{"t", "time", "step", "index", "day", "week", "month", "year", "period", "ds", "column 1"}

// readTime finds the time column and parses it. With none, it leaves the rows to be numbered.
func (r *rows) readTime(g *grid, options Options) (err error) {
	name := options.Time
	if r.form.settled() {
		name = append(slices.Clone(r.form.time), "none")[0]
	} else if name == "" {
		name = findTime(g)
	}
	if name == "none" {
		return nil
	}
	column, err := g.column("time", name)
	if err != nil {
		return err
	}
	var counts bool
	if r.stamps, counts = readCounter(g.cells[column]); !counts {
		if r.stamps, err = r.readDates(g, column, cmp.Or(options.DateOrder, r.form.dateOrder)); err != nil {
			return err
		}
	}
	if zoned := r.stamps.offsets != nil; !r.form.settled() {
		r.form.time, r.form.calendar, r.form.zoned = []string{name}, r.stamps.calendar, zoned
	} else if r.form.calendar != r.stamps.calendar || r.form.zoned != zoned {
		return fault.Invalidf("line %d, column %s: write %s the way the dataset's times are written, with a time zone only if they have one",
			g.lines[0], fault.Quote(name), fault.Quote(g.cells[column][0]))
	}
	return nil
}

func findTime(g *grid) string {
	for column, cells := range g.cells {
		if len(layoutsOf(cells[0], "")) > 0 {
			return g.names[column]
		}
	}
	for column, name := range g.names {
		if s, ok := readCounter(g.cells[column]); ok && countsSteps(s.shown, slices.Contains(counterNames, strings.ToLower(name)), column == 0) {
			return name
		}
	}
	g.notes.add("Found no time column, so the rows are taken in order.")
	return "none"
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

// countsSteps wants few gaps in a column named like time, and equal steps from any other first column.
func countsSteps(values []int64, named, first bool) bool {
	if named {
		_, steps := fitTimeline(stamps{shown: values})
		return slices.Max(steps) < 2*int64(len(steps))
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
func (r *rows) readDates(g *grid, column int, order string) (stamps, error) {
	cells, name := g.cells[column], fault.Quote(g.names[column])
	var readings []stamps
	furthest := 0
	for _, layout := range layoutsOf(cells[0], order) {
		s, stop := parseDates(cells, layout)
		if furthest = max(furthest, stop); stop == len(cells) {
			readings = append(readings, s)
			if !strings.HasPrefix(layout, "2006") {
				r.form.dateOrder = map[byte]string{'2': "dmy", '1': "mdy"}[layout[0]]
			}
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
