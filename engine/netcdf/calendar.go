package netcdf

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/prequel/prequel/engine/fault"
)

// Moment is a time on some calendar.
type Moment struct {
	Year, Month, Day int
	Clock            time.Duration
	// Days counts from a day that is fixed for the calendar.
	Days float64
}

// Time is the same date on the Gregorian calendar, if that has it.
func (m Moment) Time() (t time.Time, exists bool) {
	t = time.Date(m.Year, time.Month(m.Month), m.Day, 0, 0, 0, 0, time.UTC)
	return t.Add(m.Clock), t.Day() == m.Day
}

// calendar numbers days.
type calendar struct {
	number func(year, month, day int) int
	date   func(number int) (year, month, day int)
}

var gregorian = calendar{
	func(year, month, day int) int {
		return int(time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC).Unix() / 86400)
	},
	func(number int) (year, month, day int) {
		t := time.Unix(int64(number)*86400, 0).UTC()
		return t.Year(), int(t.Month()), t.Day()
	},
}

// cyclic is a calendar whose months repeat, from the year 0, whose first day has the number start.
func cyclic(start int, months ...int) calendar {
	firsts := []int{0}
	for i, length := range months {
		firsts = append(firsts, firsts[i]+length)
	}
	length := firsts[len(months)]
	return calendar{
		func(year, month, day int) int {
			month += 12*year - 1
			return start + month/len(months)*length + firsts[month%len(months)] + day - 1
		},
		func(number int) (year, month, day int) {
			number = max(number-start, 0)
			for firsts[month+1] <= number%length {
				month++
			}
			return (number/length*len(months) + month) / 12, month%12 + 1, number%length - firsts[month] + 1
		},
	}
}

func yearsOf(februaries ...int) (months []int) {
	for _, february := range februaries {
		months = append(months, 31, february, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31)
	}
	return months
}

// julian numbers each day as gregorian does.
var julian = cyclic(gregorian.number(0, 1, 1)-2, yearsOf(29, 28, 28, 28)...)

// standard is Julian up to October 1582.
var standard = calendar{
	func(year, month, day int) int {
		if n := gregorian.number(year, month, day); n >= gregorian.number(1582, 10, 15) {
			return n
		}
		return julian.number(year, month, day)
	},
	gregorian.date,
}

var calendars = map[string]calendar{
	"": standard, "standard": standard, "gregorian": standard, "proleptic_gregorian": gregorian, "julian": julian,
	"noleap": cyclic(0, yearsOf(28)...), "365_day": cyclic(0, yearsOf(28)...), "all_leap": cyclic(0, yearsOf(29)...),
	"366_day": cyclic(0, yearsOf(29)...),
	"360_day": cyclic(0, 30, 30, 30, 30, 30, 30, 30, 30, 30, 30, 30, 30),
}

var (
	timeUnits = regexp.MustCompile(
		`^\s*([a-z]+?)s?\s+since\s+(\d{1,4})-(\d\d?)-(\d\d?)(?:[ t]+(\d\d?)(?::(\d\d?)(?::(\d\d?` +
			`(?:\.\d*)?))?)?)?\s*(?:z|utc|gmt|([-+]?)(\d\d?)(?::?(\d\d))?)?\s*$`)
	unitSeconds = map[string]float64{
		"day": 86400, "d": 86400, "hour": 3600, "hr": 3600, "h": 3600, "minute": 60, "min": 60, "second": 1, "sec": 1,
		"s": 1, "millisecond": 1e-3, "microsecond": 1e-6, "nanosecond": 1e-9,
	}
)

// IsTime reports whether a variable's units count from a date.
func (v *Variable) IsTime() bool {
	return strings.Contains(strings.ToLower(v.Texts["units"]), " since ")
}

// Moments decodes a time coordinate by the CF conventions, to the nearest second in UTC.
func (v *Variable) Moments() ([]Moment, error) {
	parts := timeUnits.FindStringSubmatch(strings.ToLower(v.Texts["units"]))
	field := func(i int) float64 {
		value, _ := strconv.ParseFloat(parts[i], 64) // One that is left out is 0.
		return value
	}
	c, known := calendars[strings.ToLower(v.Texts["calendar"])]
	if !known {
		return nil, fault.Invalidf("the calendar %s is not one of CF's", fault.Quote(v.Texts["calendar"]))
	}
	if parts == nil || unitSeconds[parts[1]] == 0 && parts[1] != "month" || field(3) < 1 || field(3) > 12 {
		return nil, fault.Invalidf("the time's units are %s, and must be like \"hours since 1900-01-01 00:00\"",
			fault.Quote(v.Texts["units"]))
	}
	zone := 3600*field(9) + 60*field(10)
	if parts[8] == "-" {
		zone = -zone
	}
	var moments []Moment
	for _, value := range v.Values() {
		month := field(3)
		seconds := 3600*field(5) + 60*field(6) + field(7) - zone + value*unitSeconds[parts[1]]
		if parts[1] == "month" {
			month += math.Floor(value)
		}
		month += 12 * field(2)
		if !(math.Abs(seconds) < 3e11 && month >= 1 && month < 120_000) {
			return nil, fault.Invalidf("a time is missing, or lies beyond the years 1 to 9999: %g %s",
				value, fault.Quote(v.Texts["units"]))
		}
		seconds = math.Round(seconds)
		days := math.Floor(seconds / 86400)
		day := c.number(int(month-1)/12, int(month-1)%12+1, int(field(4))) + int(days)
		m := Moment{Clock: time.Duration(seconds-86400*days) * time.Second, Days: float64(day) + seconds/86400 - days}
		m.Year, m.Month, m.Day = c.date(day)
		moments = append(moments, m)
	}
	return moments, nil
}
