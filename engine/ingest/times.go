package ingest

import (
	"math"
	"slices"
	"strings"
	"time"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/ingest/cell"
	"github.com/prequel/prequel/engine/table"
)

// readTime gives every row its stamp. With no time column, it leaves the rows to be numbered.
func (r *reader) readTime() (err error) {
	switch {
	case r.form.settled():
	case len(r.options.Time) > 0:
		r.form.time, err = r.chosenTime()
		if err != nil {
			return err
		}
	default:
		r.form.time = r.findTime()
		if r.form.time == nil {
			return r.doubtNoTime()
		}
	}
	if r.form.time == nil {
		return nil
	}
	columns := map[role]int{}
	for _, c := range r.form.time {
		columns[c.role] = r.column(c.name)
	}
	r.stamps, err = r.readDays(columns)
	if err != nil {
		return err
	}
	if err := r.addTimeOfDay(columns); err != nil {
		return err
	}
	if zoned := r.stamps.Offsets != nil; !r.form.settled() {
		r.form.calendar, r.form.zoned = r.stamps.Calendar, zoned
	} else if r.form.zoned != zoned && r.options.Timezone == "" {
		return r.badTime(0, r.column(r.form.time[0].name), "a time like the dataset's, with a time zone only if "+
			"they have one")
	}
	return nil
}

func (r *reader) badTime(row, column int, wanted string) error {
	if r.Cell(row, column) == "" {
		return fault.Invalidf("%s: the row has no time; fill it in, or delete the row", r.Place(row, column))
	}
	return fault.Invalidf("%s: %s is not %s; correct it, or set time to another column or to none",
		r.Place(row, column), fault.Quote(r.Cell(row, column)), wanted)
}

// readDays reads whichever columns give the day, or the step.
func (r *reader) readDays(columns map[role]int) (table.Times, error) {
	for _, c := range r.form.time {
		switch column := columns[c.role]; c.role {
		case dateRole:
			return r.readDates(column)
		case yearWeekRole:
			return r.readYearWeeks(column)
		case countRole:
			s, bad := r.readCounts(column)
			if bad >= 0 {
				return s, r.badTime(bad, column, "a number")
			}
			return s, nil
		case serialRole, epochRole, decimalYearRole:
			return r.readNumericDates(column, c.role)
		}
	}
	return r.readParts(columns)
}

// readCounts returns the first row that is no count, or -1.
func (r *reader) readCounts(column int) (s table.Times, bad int) {
	s.Shown = make([]int64, r.Rows())
	for row := range s.Shown {
		v := plainNumber(r.Cell(row, column))
		if !(math.Abs(v) <= 4e12) {
			return s, row
		}
		s.Shown[row] = int64(math.Round(v * float64(second)))
	}
	return s, -1
}

func (r *reader) readNumericDates(column int, role role) (table.Times, error) {
	s := table.Times{Calendar: true, Shown: make([]int64, r.Rows())}
	if role == epochRole {
		s.Offsets = make([]int64, r.Rows())
	}
	for row := range s.Shown {
		switch v := plainNumber(r.Cell(row, column)); {
		case role == epochRole && math.Abs(v) < 9e18:
			// Seconds, milliseconds and so on differ so much that the size tells them apart.
			unit := math.Pow(1000, max(0, math.Ceil(math.Log(math.Abs(v)/2e10)/math.Log(1000))))
			s.Shown[row] = int64(math.Round(v/unit*1000)) * (second / 1000)
		case role == serialRole && v > 60 && v < 1e6:
			const unixEpoch = 25569
			s.Shown[row] = int64(math.Round((v-unixEpoch)*86400)) * second
		case role == decimalYearRole && v >= 1 && v < 9999:
			start := time.Date(int(v), 1, 1, 0, 0, 0, 0, time.UTC)
			s.Shown[row] = start.AddDate(0, 0,
				int((v-math.Floor(v))*start.AddDate(1, 0, 0).Sub(start).Hours()/24+1e-3)).UnixMicro()
		default:
			return s, r.badTime(row, column, "a time like the others")
		}
	}
	if role == decimalYearRole {
		r.twelfthsAsMonths(column, s.Shown)
	}
	return s, nil
}

// twelfthsAsMonths takes decimal years that all lie at the start or the middle of a twelfth for months.
func (r *reader) twelfthsAsMonths(column int, shown []int64) {
	if !r.all(column, func(text string) bool { return math.Abs(math.Remainder(24*plainNumber(text), 1)) < 0.15 }) {
		return
	}
	for row := range shown {
		shown[row] = time.Date(0, time.Month(1+int(12*plainNumber(r.Cell(row, column))+0.25)), 1, 0, 0, 0, 0,
			time.UTC).UnixMicro()
	}
}

// wholeNumbers reads one part of a date, or gives a default for every row if there is no column for it.
func (r *reader) wholeNumbers(columns map[role]int, role role, absent int) ([]int, error) {
	column, present := columns[role]
	values := slices.Repeat([]int{absent}, r.Rows())
	for row := 0; row < len(values) && present; row++ {
		text, ok := r.Cell(row, column), false
		values[row], ok = cell.Integer(strings.TrimLeft(text, "QWM"))
		if !ok && role == "month" {
			values[row], ok = cell.Month(text)
			// It is written once for all its months.
		} else if text == "" && row > 0 && role == "year" && len(columns) > 1 {
			values[row], ok = values[row-1], true
		}
		for _, part := range parts {
			ok = ok && (part.role != role || values[row] >= part.low && values[row] <= part.high)
		}
		if !ok {
			return nil, r.badTime(row, column, "a valid "+string(role))
		}
	}
	return values, nil
}

// readParts puts a day together from a year and whichever smaller parts there are.
func (r *reader) readParts(columns map[role]int) (table.Times, error) {
	s, values := table.Times{Calendar: true}, map[role][]int{}
	for _, role := range []role{"year", "quarter", "month", "week", "day", "day of year"} {
		var err error
		values[role], err = r.wholeNumbers(columns, role, 1)
		if err != nil {
			return s, err
		}
	}
	years := values["year"]
	if slices.Max(years) < 100 && slices.Min(years) > 1 || slices.Max(years) < 100 && len(columns) > 1 {
		widenYears(years)
	} else if slices.Max(years) < 1000 && len(columns) == 1 { // Years since some start are a count.
		counts, _ := r.readCounts(columns["year"])
		return counts, nil
	}
	if column, weekly := columns["week"]; weekly {
		return r.readWeeks(column, years, values["week"])
	}
	quarters := values["quarter"]
	months := values["month"]
	days := values["day"]
	ordinals := values["day of year"]
	for row, year := range years {
		date, ok := cell.Civil(year, months[row]+3*(quarters[row]-1), days[row])
		if !ok {
			return s, r.badTime(row, r.column(r.form.time[min(2, len(r.form.time)-1)].name),
				"a day of its month and year")
		}
		s.Shown = append(s.Shown, date.AddDate(0, 0, ordinals[row]-1).UnixMicro())
	}
	return s, nil
}

// readWeeks chooses between ISO weeks and those of health statistics, which start on Sunday.
// They differ in which years have a week 53.
func (r *reader) readWeeks(column int, years, weeks []int) (table.Times, error) {
	read := func(first time.Weekday) (s table.Times, bad int) {
		s.Calendar = true
		for row, year := range years {
			start, ok := cell.WeekStart(year, weeks[row], first)
			if !ok {
				return s, row
			}
			s.Shown = append(s.Shown, start.UnixMicro())
		}
		return s, -1
	}
	iso, badISO := read(time.Monday)
	sunday, badSunday := read(time.Sunday)
	if !r.form.settled() {
		span := func(s table.Times) int64 { return slices.Max(s.Shown) - slices.Min(s.Shown) }
		r.form.sundayWeeks = badSunday < 0 && (badISO >= 0 || span(sunday) < span(iso))
		start := "Monday, as ISO weeks do"
		if r.form.sundayWeeks {
			start = "Sunday, which fits where the file has week 53"
		}
		r.Notes.Add("week_start", "Took each week to start on %s.", start)
	}
	s, bad := iso, badISO
	if r.form.sundayWeeks {
		s, bad = sunday, badSunday
	}
	if bad >= 0 {
		return s, r.badTime(bad, column, "a week of its year")
	}
	return s, nil
}

// addTimeOfDay adds a column of clock times, or of hours, minutes and seconds.
func (r *reader) addTimeOfDay(columns map[role]int) error {
	for _, part := range []struct {
		role role
		unit int64
	}{{"hour", 3600 * second}, {"minute", 60 * second}, {"second", second}} {
		values, err := r.wholeNumbers(columns, part.role, 0)
		if err != nil {
			return err
		}
		for row, v := range values {
			r.stamps.Shown[row] += int64(v) * part.unit
		}
	}
	hhmm, err := r.wholeNumbers(columns, hhmmRole, 0)
	if err != nil {
		return err
	}
	for row, v := range hhmm {
		r.stamps.Shown[row] += int64(v/100*60+v%100) * 60 * second
	}
	if column, present := columns[periodRole]; present {
		return r.addPeriods(column)
	}
	column, present := columns[clockRole]
	for row := 0; row < r.Rows() && present; row++ {
		clock, ok := parseClock(r.Cell(row, column))
		if !ok || !setClock(&r.stamps, row, clock) {
			return r.badTime(row, column, "a time of day like the others")
		}
	}
	return nil
}

// setClock adds a time of day to a row's stamp. It fails if some rows have a zone and others do not.
func setClock(s *table.Times, row int, c cell.Clock) bool {
	if row == 0 && c.Zoned {
		s.Offsets = make([]int64, len(s.Shown))
	}
	s.Shown[row] += c.Since.Microseconds()
	if c.Zoned && s.Offsets != nil {
		s.Offsets[row] = c.Offset.Microseconds()
	}
	return c.Zoned == (s.Offsets != nil)
}
