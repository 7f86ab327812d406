package ingest

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/ingest/cell"
	"github.com/prequel/prequel/engine/note"
	"github.com/prequel/prequel/engine/table"
)

var orderWords = map[string]string{"dmy": "day first", "mdy": "month first", "ymd": "year first"}

// reading is a column of dates under one order.
type reading struct {
	order  string
	stamps table.Times
	stop   int // the first row that does not fit, or the number of rows
}

// readDates decides the order of day, month and year from the whole column.
func (r *reader) readDates(column int) (table.Times, error) {
	if s, ok := r.readSpannedYears(column); ok {
		return s, nil
	}
	dates, open := make([]cell.Date, r.Rows()), -1
	for row := range dates {
		var ok bool
		dates[row], ok = cell.ParseDate(r.Cell(row, column))
		if !ok {
			dates[row], ok = cell.ParseCompact(r.Cell(row, column))
		}
		if !ok {
			return table.Times{}, r.badTime(row, column, "a date")
		}
		if dates[row].Open {
			open = row
		}
	}
	// A spreadsheet that expects the other order converts the dates that it can, wrongly, and leaves the rest as text.
	converted := func(d cell.Date) bool { return !d.Open }
	left := func(d cell.Date) bool { return d.Open && max(d.Numbers[0], d.Numbers[1]) > 12 }
	first := slices.IndexFunc(dates, converted)
	if open >= 0 && first >= 0 &&
		!slices.ContainsFunc(dates, func(d cell.Date) bool { return !left(d) && (d.Open || d.Numbers[2] > 12) }) {
		return table.Times{}, fault.Invalidf("%s: the column mixes dates such as %s with %s, so a spreadsheet has "+
			"probably swapped day and month in some; export them again in one form",
			r.Place(first, column), fault.Quote(r.Cell(first, column)), fault.Quote(r.Cell(open, column)))
	}
	orders := []string{"dmy", "mdy", "ymd"}
	if given := cmp.Or(r.options.DateOrder, r.form.dateOrder); given != "" || open < 0 {
		orders = []string{given}
	} else if strings.Count(r.Cell(open, column), ".") >= 2 && !dates[open].ShortYear &&
		readIn("dmy", dates).stop == len(dates) {
		orders = orders[:1] // No country writes the month first with dots.
	}
	var fitting []reading
	furthest := 0
	for _, order := range orders {
		next := readIn(order, dates)
		furthest = max(furthest, next.stop)
		if next.stop == len(dates) {
			fitting = append(fitting, next)
		}
	}
	if fitting == nil {
		return table.Times{}, r.badTime(furthest, column, "a date like the others")
	}
	fitting = mostRegular(fitting)
	if len(fitting) > 1 && slices.ContainsFunc(fitting, func(o reading) bool {
		return !slices.Equal(o.stamps.Shown, fitting[0].stamps.Shown)
	}) {
		return table.Times{}, r.askOrder(open, column, fitting)
	}
	if open >= 0 && len(fitting) == 1 {
		r.dottedDates = strings.Count(r.Cell(open, column), ".") >= 2
		r.form.dateOrder = fitting[0].order
		r.Notes.Add("date_order", "Read dates such as %s %s.",
			note.Quote(r.Cell(open, column)), orderWords[fitting[0].order])
	}
	return fitting[0].stamps, nil
}

var spannedYear = regexp.MustCompile(`^(\d{4}) ?[-/–] ?(\d\d|\d{4})$`)

func isSpannedYear(text string) bool {
	match := spannedYear.FindStringSubmatch(text)
	return match != nil && int(plainNumber(match[1])+1-plainNumber(match[2]))%100 == 0
}

// readSpannedYears takes financial years or seasons, such as 2023/24, by their first year.
func (r *reader) readSpannedYears(column int) (s table.Times, ok bool) {
	if !r.form.spannedYears && (r.form.settled() || r.Rows() < 2) || !r.all(column, isSpannedYear) {
		return s, false
	}
	r.form.spannedYears, s.Calendar = true, true
	for row := range r.Rows() {
		start, _ := cell.Civil(int(plainNumber(r.Cell(row, column)[:4])), 1, 1)
		s.Shown = append(s.Shown, start.UnixMicro())
	}
	r.Notes.Add("spanned_years", "Took %s as a year, dated at the start of its first calendar year.",
		note.Quote(r.Cell(0, column)))
	return s, true
}

func readIn(order string, dates []cell.Date) reading {
	out := reading{order: order, stamps: table.Times{Calendar: true, Shown: make([]int64, len(dates))}}
	var shortYears []int
	for _, d := range dates {
		if year, _, _, _ := d.In(order); d.ShortYear {
			shortYears = append(shortYears, year)
		}
	}
	widenYears(shortYears)
	for ; out.stop < len(dates); out.stop++ {
		d := dates[out.stop]
		year, month, day, possible := d.In(order)
		if d.ShortYear {
			year, shortYears = shortYears[0], shortYears[1:]
		}
		date, exists := cell.Civil(year, month, day)
		out.stamps.Shown[out.stop] = date.UnixMicro()
		if !possible || !exists || !setClock(&out.stamps, out.stop, d.Clock) {
			break
		}
	}
	return out
}

// widenYears gives two-digit years the centuries that keep them closest together, ending by 2049.
func widenYears(years []int) {
	distinct := slices.Compact(slices.Sorted(slices.Values(years)))
	if len(distinct) == 0 {
		return
	}
	last := distinct[len(distinct)-1]
	widest := distinct[0] + 100 - distinct[len(distinct)-1]
	for i, year := range distinct[:len(distinct)-1] {
		if gap := distinct[i+1] - year; gap > widest {
			last, widest = year, gap
		}
	}
	end := 1950 + (last+50)%100
	for i, year := range years {
		years[i] = end - (last-year+100)%100
	}
}

// mostRegular keeps the one reading that nearly fills its timeline, if all the others leave theirs mostly empty.
func mostRegular(readings []reading) []reading {
	var full []reading
	for _, candidate := range readings {
		if len(readings) == 1 {
			break
		}
		_, steps := candidate.stamps.Fit()
		slices.Sort(steps)
		steps = slices.Compact(steps)
		if filled := float64(len(steps)) / float64(steps[len(steps)-1]+1); filled >= 0.6 && len(steps) > 2 {
			full = append(full, candidate)
		} else if filled > 0.25 {
			return readings
		}
	}
	if full == nil {
		return readings
	}
	return full
}

func (r *reader) askOrder(row, column int, readings []reading) error {
	var choices []fault.Choice
	var cures []string
	for _, o := range readings {
		label := time.UnixMicro(o.stamps.Shown[row]).UTC().Format("2 January 2006")
		choices = append(choices, fault.Answer(label, "date_order", o.order))
		cures = append(cures, "date_order="+o.order+" for "+label)
	}
	return fault.Ask(choices, "%s: which date is %s? Set %s",
		r.Place(row, column), fault.Quote(r.Cell(row, column)), strings.Join(cures, ", or "))
}
