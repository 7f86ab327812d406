package schema

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/ingest/cell"
	"github.com/prequel/prequel/engine/table"
)

// TimePart is what a column says of the time.
type TimePart string

// The parts that give a whole date or step.
const (
	Date        TimePart = "date"
	Serial      TimePart = "serial"        // a spreadsheet's count of days
	Epoch       TimePart = "epoch"         // seconds or a fraction of them since 1970
	DecimalYear TimePart = "decimal year"  // 2024.5
	SpannedYear TimePart = "spanned year"  // 2023/24
	YearAndWeek TimePart = "year and week" // 202405
	Count       TimePart = "count"
)

// The parts that give some of one.
const (
	Year        TimePart = "year"
	Quarter     TimePart = "quarter"
	Month       TimePart = "month"
	Week        TimePart = "week"
	Day         TimePart = "day"
	DayOfYear   TimePart = "day of year"
	Hour        TimePart = "hour"
	Minute      TimePart = "minute"
	Second      TimePart = "second"
	Clock       TimePart = "clock"
	HHMM        TimePart = "time of day"       // 0130
	PeriodOfDay TimePart = "period of the day" // from 1
	HalfDay     TimePart = "half of the day"   // am or pm
)

// IsWholeDate is true of a part that needs no other to give the day.
func (p TimePart) IsWholeDate() bool {
	return slices.Contains([]TimePart{Date, Serial, Epoch, DecimalYear, SpannedYear, YearAndWeek}, p)
}

// IsOfTheDay is true of a part that gives the time of day, or some of it.
func (p TimePart) IsOfTheDay() bool {
	return slices.Contains([]TimePart{Hour, Minute, Second, Clock, HHMM, PeriodOfDay, HalfDay}, p)
}

var ranges = map[TimePart][2]int{
	Year: {0, 2300}, Quarter: {1, 4}, Month: {1, 12}, Week: {1, 53}, Day: {1, 31}, DayOfYear: {1, 366}, Hour: {0, 24},
	Minute: {0, 59}, Second: {0, 60}, HHMM: {0, 2400}, YearAndWeek: {160001, 230053}, PeriodOfDay: {1, 300},
	HalfDay: {0, 1},
}

// Read gives the number in a cell of a part that is a whole number.
func (p TimePart) Read(text string) (n int, ok bool) {
	n, ok = cell.Integer(strings.TrimLeft(text, "QWM"))
	switch {
	case p == HalfDay:
		n = slices.Index([]string{"am", "pm"}, strings.ToLower(strings.ReplaceAll(text, ".", "")))
		ok = true
	case ok:
	case p == Month:
		n, ok = cell.Month(text)
	case p == Year:
		n, ok = cell.SpannedYear(text)
	case p == YearAndWeek && len(text) == len("2024-05"):
		n, ok = cell.Integer(strings.Replace(text, "-", "", 1))
	}
	return n, ok && n >= ranges[p][0] && n <= ranges[p][1]
}

// ReadTimes gives the rows their times, unless they are taken in order.
func (r *Reader) ReadTimes() (err error) {
	form := r.Schema.Time
	if form.Columns == nil {
		return nil
	}
	r.Times = table.Times{Calendar: true, Shown: make([]int64, r.Sheet.Rows())}
	whole := slices.IndexFunc(form.Columns, func(c TimeColumn) bool { return c.Part.IsWholeDate() || c.Part == Count })
	if whole < 0 {
		err = r.readParts()
	} else {
		err = r.readWhole(form.Columns[whole].Part)
	}
	if err != nil {
		return err
	}
	if err := r.addTimeOfDay(); err != nil {
		return err
	}
	err = r.addHalfDays()
	if form.MidnightEndsDay {
		r.endDaysAtMidnight()
	}
	return err
}

// ColumnOf returns the sheet's column that has a part, or -1.
func (r *Reader) ColumnOf(part TimePart) int {
	for _, c := range r.Schema.Time.Columns {
		if c.Part == part {
			return r.Sheet.Column(c.Name)
		}
	}
	return -1
}

func (r *Reader) badTime(row, column int, wanted string) error {
	if r.Sheet.Cell(row, column) == "" {
		return r.misfit(row, column, "the row has no time; fill it in, or delete the row")
	}
	return r.misfit(row, column, "%s is not %s; correct it, or set time to another column or to none",
		fault.Quote(r.Sheet.Cell(row, column)), wanted)
}

func (r *Reader) readWhole(part TimePart) error {
	column := r.ColumnOf(part)
	switch part {
	case Date:
		return r.readDates(column)
	case YearAndWeek:
		return r.readWeeks(part, nil)
	case Count:
		r.Times.Calendar = false
	case Epoch:
		r.Times.Offsets = make([]int64, r.Sheet.Rows())
	}
	// Decimal years that all lie at the start or the middle of a twelfth are months.
	areMonths := part == DecimalYear && r.Sheet.All(column, func(text string) bool {
		return math.Abs(math.Remainder(24*cell.Plain(text), 1)) < 0.15
	})
	for row := range r.Times.Shown {
		t, ok := numberAsTime(r.Sheet.Cell(row, column), part, areMonths)
		if !ok {
			return r.badTime(row, column, "a time like the others")
		}
		r.Times.Shown[row] = t
	}
	return nil
}

func numberAsTime(text string, part TimePart, areMonths bool) (t int64, ok bool) {
	const serialOfEpoch = 25569
	v := cell.Plain(text)
	switch part {
	case Epoch: // Seconds, milliseconds and so on differ so much that the size tells them apart.
		unit := math.Pow(1000, max(0, math.Ceil(math.Log(math.Abs(v)/2e10)/math.Log(1000))))
		return int64(math.Round(v/unit*1000)) * (table.Second / 1000), math.Abs(v) < 9e18
	case Serial:
		return int64(math.Round((v-serialOfEpoch)*86400)) * table.Second, v > 60 && v < 1e6
	case SpannedYear:
		year, ok := cell.SpannedYear(text)
		return newYear(year).UnixMicro(), ok
	case DecimalYear:
		start := newYear(int(v))
		date := start.AddDate(0, 0, int((v-math.Floor(v))*start.AddDate(1, 0, 0).Sub(start).Hours()/24+1e-3))
		if areMonths {
			date = newYear(0).AddDate(0, int(12*v+0.25), 0)
		}
		return date.UnixMicro(), v >= 1 && v < 9999
	}
	return int64(math.Round(v * float64(table.Second))), math.Abs(v) <= 4e12
}

func newYear(year int) time.Time { return time.Date(year, 1, 1, 0, 0, 0, 0, time.UTC) }

// eachNumber visits the rows of a part that is a whole number, if there is a column for it.
func (r *Reader) eachNumber(part TimePart, visit func(row, n int) bool) error {
	column := r.ColumnOf(part)
	var n int
	for row := 0; row < len(r.Times.Shown) && column >= 0; row++ {
		text, ok := r.Sheet.Cell(row, column), true
		// A year may be written once for all its months.
		if text != "" || row == 0 || part != Year || len(r.Schema.Time.Columns) == 1 {
			n, ok = part.Read(text)
		}
		if !ok || !visit(row, n) {
			return r.badTime(row, column, "a valid "+string(part))
		}
	}
	return nil
}

// readParts puts a day together from a year and whichever smaller parts there are.
func (r *Reader) readParts() error {
	years := make([]int, r.Sheet.Rows())
	if err := r.eachNumber(Year, func(row, n int) bool { years[row] = n; return true }); err != nil {
		return err
	}
	if slices.Max(years) < 100 {
		widen := centuries(years)
		for row, year := range years {
			years[row] = widen(year)
		}
	}
	if err := r.toCalendarYears(years); err != nil {
		return err
	}
	if r.ColumnOf(Week) >= 0 {
		return r.readWeeks(Week, years)
	}
	for row, year := range years {
		r.Times.Shown[row] = newYear(year).UnixMicro()
	}
	for _, part := range []TimePart{Quarter, Month, Day, DayOfYear} {
		months, days := map[TimePart]int{Quarter: 3, Month: 1}[part], map[TimePart]int{Day: 1, DayOfYear: 1}[part]
		if err := r.eachNumber(part, func(row, n int) bool {
			date := time.UnixMicro(r.Times.Shown[row]).UTC().AddDate(0, months*(n-1), days*(n-1))
			r.Times.Shown[row] = date.UnixMicro()
			return part != Day || date.Day() == n
		}); err != nil {
			return err
		}
	}
	return nil
}

// The ways to number weeks. Those from January are 53 in every year, which no weeks of seven days can be, so each
// is taken as a 53rd of the year.
const (
	FromMonday  = "monday"
	FromSunday  = "sunday"
	FromJanuary = "january"
)

// readWeeks takes the years from the weeks' own column, if it is given none.
func (r *Reader) readWeeks(part TimePart, years []int) error {
	const fiftyThird = 9924 * time.Minute
	return r.eachNumber(part, func(row, n int) bool {
		year, week := n/100, n%100
		if years != nil {
			year = years[row]
		}
		start, exists := cell.WeekStart(year, week, time.Monday)
		switch r.Schema.Time.Weeks {
		case FromSunday:
			start, exists = cell.WeekStart(year, week, time.Sunday)
		case FromJanuary:
			since := int64(53*(year-2020)+week-1) * fiftyThird.Microseconds()
			start, exists = time.UnixMicro(newYear(2020).UnixMicro()+since), week >= 1 && week <= 53
		}
		r.Times.Shown[row] = start.UnixMicro()
		return exists
	})
}

// addTimeOfDay adds a column of clock times or of periods, or those of hours, minutes and seconds.
func (r *Reader) addTimeOfDay() error {
	for _, part := range []TimePart{Hour, Minute, Second, HHMM} {
		seconds := map[TimePart]int64{Hour: 3600, Minute: 60, Second: 1, HHMM: 60}[part]
		if err := r.eachNumber(part, func(row, n int) bool {
			if part == HHMM {
				n = n/100*60 + n%100
			}
			r.Times.Shown[row] += int64(n) * seconds * table.Second
			return true
		}); err != nil {
			return err
		}
	}
	if r.ColumnOf(PeriodOfDay) >= 0 {
		return r.addPeriods()
	}
	column := r.ColumnOf(Clock)
	for row := 0; row < r.Sheet.Rows() && column >= 0; row++ {
		clock, ok := cell.ParseAnyClock(r.Sheet.Cell(row, column))
		if !ok || !r.addClock(row, clock) {
			return r.badTime(row, column, "a time of day like the others")
		}
	}
	return nil
}

// addClock fails if some rows have a zone and others do not.
func (r *Reader) addClock(row int, c cell.Clock) bool {
	if row == 0 && c.Zoned {
		r.Times.Offsets = make([]int64, len(r.Times.Shown))
	}
	r.Times.Shown[row] += c.Since.Microseconds()
	if c.Zoned && r.Times.Offsets != nil {
		r.Times.Offsets[row] = c.Offset.Microseconds()
	}
	return c.Zoned == (r.Times.Offsets != nil)
}

// addPeriods dates each by its start. They count the time that has passed since midnight, whatever the clock does.
func (r *Reader) addPeriods() error {
	count := r.Schema.Time.PeriodsInADay
	zone, err := r.zone()
	if err != nil {
		return err
	}
	if zone != nil {
		r.Times.Offsets = make([]int64, r.Sheet.Rows())
	}
	var question error
	err = r.eachNumber(PeriodOfDay, func(row, n int) bool {
		if midnight := r.Times.Shown[row]; zone != nil {
			r.Times.Offsets[row] = zone.Offset(midnight - zone.Offset(midnight))
		} else if n > count && question == nil {
			question = &fault.Question{Code: "clock_change", Choices: []fault.Choice{},
				Text: r.Sheet.Place(row, r.ColumnOf(PeriodOfDay)) + ": only a day on which the clock is put back has " +
					"so many periods; set timezone to the file's zone, such as Europe/London"}
		}
		r.Times.Shown[row] += int64(n-1) * table.Day / int64(count)
		return n <= count+count/24
	})
	return cmp.Or(err, question)
}

func (r *Reader) readDates(column int) error {
	order := r.Schema.Time.DateOrder
	var widen func(int) int
	var d cell.Date
	var before string
	for row := range r.Times.Shown {
		if text := r.Sheet.Cell(row, column); text != before || row == 0 { // A long file repeats each date.
			var isDate bool
			if d, isDate = cell.ParseAnyDate(text); !isDate {
				return r.badTime(row, column, "a date")
			}
			before = text
		}
		year, month, day, isPossible := d.In(order)
		if d.ShortYear && widen == nil {
			widen = centuries(r.shortYears(column))
		}
		if d.ShortYear {
			year = widen(year)
		}
		date, exists := cell.Civil(year, month, day)
		r.Times.Shown[row] = date.UnixMicro()
		if !isPossible || !exists || d.Open && order == "" || !r.addClock(row, d.Clock) {
			return r.badTime(row, column, "a date like the others")
		}
	}
	return nil
}

func (r *Reader) shortYears(column int) (years []int) {
	for _, text := range r.Sheet.Code(column, r.Sheet.Rows()).Levels {
		if d, _ := cell.ParseAnyDate(text); d.ShortYear {
			year, _, _, _ := d.In(r.Schema.Time.DateOrder)
			years = append(years, year)
		}
	}
	return years
}

// centuries returns the function that gives some two-digit years the centuries which keep them closest together,
// ending by 2049.
func centuries(years []int) func(int) int {
	distinct := slices.Compact(slices.Sorted(slices.Values(years)))
	last := distinct[len(distinct)-1]
	widest := distinct[0] + 100 - last
	for i, year := range distinct[:len(distinct)-1] {
		if gap := distinct[i+1] - year; gap > widest {
			last, widest = year, gap
		}
	}
	return func(year int) int { return 1950 + (last+50)%100 - (last-year+100)%100 }
}
