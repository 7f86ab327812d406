package ingest

import (
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/ingest/cell"
)

// role is what a column says of the time.
type role string

// The roles of a column that gives a whole date or step.
const (
	dateRole        role = "date"
	serialRole      role = "serial"            // a spreadsheet's count of days
	epochRole       role = "epoch"             // seconds or a fraction of them since 1970
	decimalYearRole role = "decimal year"      // 2024.5
	yearWeekRole    role = "year and week"     // 202405
	periodRole      role = "period of the day" // from 1
	countRole       role = "count"
	hhmmRole        role = "time of day" // 0130
	clockRole       role = "clock"
)

// parts are the roles of a column that gives one number of a date, with the names and the range that it has.
var parts = []struct {
	role      role
	names     string
	low, high int
}{
	{"year", "year yr yyyy yy jahr année annee año ano anno jaar 年", 0, 2300},
	{"quarter", "quarter qtr q quartal trimestre", 1, 4},
	{"month", "month mon mo mm mnth monat mois mes mese maand 月", 1, 12},
	{"week", "week wk epiweek kw woche semaine semana", 1, 53},
	{"day", "day dd dy da tag jour día dia giorno dag 日", 1, 31},
	{"day of year", "doy dayofyear yday julianday", 1, 366},
	{"hour", "hour hh hr he hourending stunde heure hora uur", 0, 24},
	{"minute", "minute min mn mi mm minuut", 0, 59},
	{"second", "second sec ss sekunde", 0, 60},
}

type timeColumn struct {
	name string
	role role
}

var (
	timeWord = regexp.MustCompile(
		`(?i)dat[eu]|time|zeit|epoch|unix|fecha|period|month|year|yyyy|^(t|ts|ds|dt|day)$|_at$`)
	dateWord    = regexp.MustCompile(`(?i)dat[eu]|fecha`)
	counterName = regexp.MustCompile(
		`(?i)^(t|ds|time|time ?step|time_?(step|idx|index|stamp)|step|index|day|week|month|period|hour|minute|` +
			`second)s?( ?[(\[].*)?$`)
	cyclicName    = regexp.MustCompile(`(?i)^(day|week|month|hour|minute|second)`)
	numberedMonth = regexp.MustCompile(`^M[01]\d$`)
	nonLetters    = regexp.MustCompile(`[(\[].*|[^\pL]`)
)

// mostly reports whether over half of some cells meet a test.
func mostly(cells []string, meets func(string) bool) bool {
	return 2*len(slices.DeleteFunc(slices.Clone(cells), meets)) < len(cells)
}

func every(cells []string, meets func(string) bool) bool {
	return len(cells) > 0 && !slices.ContainsFunc(cells, func(text string) bool { return !meets(text) })
}

func within(low, high float64) func(string) bool {
	return func(text string) bool { v := plainNumber(text); return v >= low && v <= high }
}

func wholeWithin(low, high int) func(string) bool {
	return func(text string) bool { n, ok := cell.Integer(text); return ok && n >= low && n <= high }
}

// plainNumber reads a number in a time column, which has no separators of thousands.
func plainNumber(text string) float64 {
	point, comma := cell.Number(text)
	if strings.Contains(text, ",") &&
		(math.IsNaN(point) || comma < 1 || !strings.Contains(text, ".") && len(text)-strings.Index(text, ",") != 4) {
		return comma
	}
	return point
}

func isDate(text string) bool    { _, ok := cell.ParseDate(text); return ok }
func isCompact(text string) bool { _, ok := cell.ParseCompact(text); return ok }
func isClock(text string) bool   { _, ok := cell.ParseClock(text); return ok }
func isMonth(text string) bool   { _, ok := cell.Month(text); return ok }

// roleOf judges a column by its name and a sample of its cells. A role that is taken is passed over.
// With chosen set, the user has said that the column is time.
func (r *reader) roleOf(column int, taken map[role]int, chosen bool) role {
	name, cells := r.Names[column], r.Sample(column)
	named := chosen || timeWord.MatchString(name)
	switch {
	case holdsYearWeeks(name, cells, named):
		return yearWeekRole
	case mostly(cells, isDate) || every(cells, isSpannedYear) || r.holdsCompactDates(column, cells, named):
		return dateRole
	case mostly(cells, isClock):
		return clockRole
	}
	word := strings.ToLower(nonLetters.ReplaceAllString(name, ""))
	for _, part := range parts {
		fits := mostly(cells, wholeWithin(part.low, part.high)) && every(cells, func(text string) bool {
			return !cell.IsNumber(text) || wholeWithin(part.low, part.high)(text)
		})
		fits = fits || part.role == "month" && mostly(cells, isMonth) ||
			part.role == "quarter" && every(cells, func(text string) bool { return len(text) == 2 && text[0] == 'Q' })
		if _, used := taken[part.role]; !used && fits && slices.Contains(strings.Fields(part.names), word) {
			return part.role
		}
	}
	switch {
	case every(cells, numberedMonth.MatchString):
		return "month"
	case slices.Contains([]string{"hour", "time", "hhmm", "hrmn"}, word) &&
		every(cells, func(text string) bool { return wholeWithin(0, 2400)(text) && int(plainNumber(text))%100 < 60 }) &&
		slices.ContainsFunc(cells, wholeWithin(100, 2400)):
		return hhmmRole
	case every(cells, within(1e8, 5e18)) &&
		(named && !strings.Contains(word, "year") || column == 0 && r.risesEvenly(column, 60)):
		return epochRole
	case every(cells, within(10000, 80000)) &&
		(dateWord.MatchString(name) || named && len(name) > 1 && !every(cells, wholeWithin(0, 80000))):
		return serialRole
	case every(cells, within(1600, 2300)) && named && !every(cells, wholeWithin(0, 2300)) &&
		!strings.EqualFold(name, "t"):
		return decimalYearRole
	case every(cells, wholeWithin(1600, 2300)) && dateWord.MatchString(name):
		return "year"
	}
	return ""
}

// holdsCompactDates asks more of a column of digits the less its name says, since a count or an
// epoch time can look like 202401 or 2024013112 for a stretch.
func (r *reader) holdsCompactDates(column int, cells []string, named bool) bool {
	if named && mostly(cells, isCompact) && len(strings.TrimSuffix(cells[0], ".0")) == 8 {
		return true // A mistyped date among them will be reported.
	}
	varies := slices.ContainsFunc(cells, func(text string) bool { return text != cells[0] })
	return every(cells, isCompact) && (named || varies && len(cells) > 5 && (column == 0 || len(cells[0]) >= 8)) &&
		r.all(column, isCompact)
}

// risesEvenly reports whether a column goes up by equal steps, which are a multiple of a unit.
func (r *reader) risesEvenly(column int, unit float64) bool {
	if r.Rows() < 3 {
		return false
	}
	first := plainNumber(r.Cell(0, column))
	step := plainNumber(r.Cell(1, column)) - first
	for row := range r.Rows() {
		if !(math.Abs(plainNumber(r.Cell(row, column))-first-float64(row)*step) < step/1000) {
			return false
		}
	}
	return math.Mod(step, unit) == 0
}

// chosenTime gives a role to each column that the time option names.
func (r *reader) chosenTime() (time []timeColumn, err error) {
	columns, err := namedColumns(r.Sheet, "time", r.options.Time)
	taken := map[role]int{}
	inOrder := []role{"year", "month", "day", "hour", "minute", "second"}
	for i, column := range columns {
		role := r.roleOf(column, taken, true)
		switch {
		case len(columns) == 1 && role != "year" && !wholeDate(role) && mostly(r.Sample(column), cell.IsNumber):
			role = countRole
		case len(columns) == 1 && role != "year" && !wholeDate(role):
			role = dateRole // Reading it will say what is wrong.
		case role == "" && i == 1 && wholeDate(time[0].role) && r.holdsPeriods(column):
			role = periodRole
		case role == "" && i == 1 && wholeDate(time[0].role) && r.holdsDottedClocks(column):
			role = clockRole
		case role == "" && i > 0 && wholeDate(time[0].role) && i < 4:
			role = inOrder[2+i]
		case role == "" && i < len(inOrder):
			role = inOrder[i]
		}
		taken[role] = column
		time = append(time, timeColumn{r.Names[column], role})
	}
	_, hasYear := taken["year"]
	if len(time) > 1 && !hasYear && !slices.ContainsFunc(time, func(c timeColumn) bool { return wholeDate(c.role) }) {
		return nil, fault.Invalidf("time: the columns %s give neither a date nor a year", fault.List(r.options.Time))
	}
	return time, err
}

func wholeDate(r role) bool {
	return r == dateRole || r == serialRole || r == epochRole || r == decimalYearRole || r == yearWeekRole
}

// findTime prefers a date, then the parts of one, then a count of steps.
func (r *reader) findTime() []timeColumn {
	found, distinct := map[role]int{}, map[role]int{}
	for column := range r.Names {
		// Of several dates, the one that tells most rows apart is the time; the end of a period comes after its start.
		role := r.roleOf(column, found, false)
		n := len(slices.Compact(slices.Sorted(slices.Values(r.Sample(column)))))
		if _, seen := found[role]; !seen || wholeDate(role) && 10*n > 11*distinct[role] {
			found[role], distinct[role] = column, n
		}
	}
	r.findUnnamedParts(found)
	var time []timeColumn
	take := func(roles ...role) bool {
		for _, role := range roles {
			if column, ok := found[role]; ok {
				time = append(time, timeColumn{r.Names[column], role})
				return true
			}
		}
		return false
	}
	takeClock := func(date int) {
		if clock, ok := found[clockRole]; ok && (clock == date+1 || timeWord.MatchString(r.Names[clock])) {
			take(clockRole)
		} else if !take(hhmmRole) && take("hour") && take("minute") {
			take("second")
		}
		if len(time) == 1 {
			take(periodRole)
		}
	}
	_, hasMonth := found["month"]
	switch {
	case take(dateRole, serialRole, epochRole):
		date := found[time[0].role]
		r.reviewPartsOfTheDay(found, date)
		if time[0].role != epochRole && !slices.ContainsFunc(r.Sample(date), hasTimeOfDay) {
			takeClock(date)
		}
	case take(yearWeekRole):
	case !hasMonth && take(decimalYearRole):
	case take("year"):
		if take("month") && take("day") || !hasMonth && take("day of year", "day") {
			takeClock(r.column(time[len(time)-1].name))
		} else if !hasMonth {
			take("week", "quarter")
		}
	case take(decimalYearRole):
	default:
		return r.findCounter()
	}
	return time
}

func hasTimeOfDay(text string) bool {
	d, ok := cell.ParseDate(text)
	if !ok {
		d, _ = cell.ParseCompact(text)
	}
	return d.Since != 0
}

// findUnnamedParts knows a year and the parts after it by their values, where the file has no header.
func (r *reader) findUnnamedParts(found map[role]int) {
	if r.Names[0] != "column 1" || len(r.Names) < 2 || !r.all(0, wholeWithin(1600, 2300)) {
		return
	}
	found["year"] = 0
	for i, role := range []role{"month", "day", "hour", "minute"} {
		// A further part is there only while the rows are not yet told apart.
		seen, column := map[string]bool{}, i+1
		for row := range r.Rows() {
			var key string
			for c := range column {
				key += r.Cell(row, c) + " "
			}
			seen[key] = true
		}
		limit := []int{12, 31, 24, 59}[i]
		if len(seen) == r.Rows() || column >= len(r.Names)-1 ||
			!r.all(column, func(text string) bool { return wholeWithin(0, limit)(text) || i == 0 && isMonth(text) }) {
			return
		}
		found[role] = column
	}
}

// findCounter takes a column that is named like time and has few gaps, or else a first column that numbers the rows.
func (r *reader) findCounter() []timeColumn {
	for column, name := range r.Names {
		if !counterName.MatchString(name) {
			continue
		}
		if s, bad := r.readCounts(column); bad < 0 {
			_, steps := s.Fit()
			// A day of the week or the like goes round, and is not the time.
			distinct := len(slices.Compact(slices.Sorted(slices.Values(steps))))
			goesRound := cyclicName.MatchString(name) && distinct <= 60 && distinct < len(steps)
			withYear := cyclicName.MatchString(name) && s.Shown[0] > 1e5*second // such as week 202336
			if slices.Max(steps) < 2*int64(len(steps)) && !goesRound && !withYear {
				return []timeColumn{{name, countRole}}
			}
		}
	}
	if len(r.Names) > 1 && r.risesEvenly(0, 1) && plainNumber(r.Cell(1, 0))-plainNumber(r.Cell(0, 0)) == 1 {
		return []timeColumn{{r.Names[0], countRole}}
	}
	return nil
}

// doubtNoTime asks before rows are taken in order, if a column looks like time that cannot be read.
// The file might run backwards, or have gaps.
func (r *reader) doubtNoTime() error {
	for column, name := range r.Names {
		cells := r.Sample(column)
		yearless := mostly(cells, func(text string) bool { return !cell.IsNumber(text) && isDate(text+" 2000") })
		unread := timeWord.MatchString(name) && mostly(cells, func(text string) bool {
			return cell.HasDigit(text) && !cell.IsNumber(text) && !isClock(text)
		})
		if yearless || unread || cyclicName.MatchString(name) && every(cells, wholeWithin(160000, 230000)) {
			return fault.Ask([]fault.Choice{fault.Answer("Take the rows in order, oldest first", "time", "none")},
				"column %s looks like the time, but %s is not a date that can be read for sure; write the dates in "+
					"full, such as 2024-01-31, or set time=none if the rows run from oldest to newest without gaps",
				fault.Quote(name), fault.Quote(cells[0]))
		}
	}
	r.Notes.Add("no_time", "Found no time column, so the rows are taken in order.")
	return nil
}
