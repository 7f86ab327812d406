package infer

import (
	"regexp"
	"slices"
	"strings"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/hint"
	"github.com/prequel/prequel/engine/ingest/cell"
	"github.com/prequel/prequel/engine/ingest/schema"
	"github.com/prequel/prequel/engine/table"
)

// chosenTime gives a part to each column that the time option names.
func (in *inference) chosenTime() (time []schema.TimeColumn, err error) {
	s := in.Sheet
	columns, err := namedColumns(s, "time", in.options.Time)
	taken := map[schema.TimePart]int{}
	inOrder := []schema.TimePart{schema.Year, schema.Month, schema.Day, schema.Hour, schema.Minute, schema.Second}
	var hasDay bool
	for i, column := range columns {
		part := partOf(s, column, taken, true)
		isLoneAndOdd := len(columns) == 1 && part != schema.Year && !part.IsWholeDate()
		followsDate := i > 0 && time[0].Part.IsWholeDate()
		switch {
		case isLoneAndOdd && mostly(s.Sample(column), cell.IsNumber):
			part = schema.Count
		case isLoneAndOdd:
			part = schema.Date // Reading it will say what is wrong.
		case part == schema.SpannedYear && len(columns) > 1:
			part = schema.Year
		case part != "":
		case followsDate && i == 1 && periodsInADay(s, column) > 0:
			part = schema.PeriodOfDay
		case followsDate && i == 1 && holdsDottedClocks(s, column):
			part = schema.Clock
		case followsDate && i < 4:
			part = inOrder[2+i]
		case i < len(inOrder):
			part = inOrder[i]
		}
		taken[part] = column
		hasDay = hasDay || part == schema.Year || part.IsWholeDate()
		time = append(time, schema.TimeColumn{Name: s.Names[column], Part: part})
	}
	if len(time) > 1 && !hasDay {
		return nil, fault.Invalidf("time: the columns %s give neither a date nor a year", fault.List(in.options.Time))
	}
	return time, err
}

// findTime prefers a date, then the parts of one, then a count of steps.
func (in *inference) findTime() (time []schema.TimeColumn) {
	s := in.Sheet
	found := map[schema.TimePart]int{}
	var dates []schema.TimeColumn
	for _, column := range in.freeColumns() {
		part := partOf(s, column, found, false)
		if _, isSeen := found[part]; !isSeen {
			found[part] = column
		}
		if part.IsWholeDate() && part != schema.DecimalYear && part != schema.YearAndWeek {
			dates = append(dates, schema.TimeColumn{Name: s.Names[column], Part: part})
		}
	}
	findUnnamedParts(s, found)
	has := func(part schema.TimePart) bool {
		_, isFound := found[part]
		return isFound
	}
	if len(dates) == 1 && has(schema.SpannedYear) && !has(schema.Year) &&
		(has(schema.Month) || has(schema.Week) || has(schema.Quarter)) &&
		s.Code(found[schema.SpannedYear], s.Rows()/2) != nil { // The years repeat.
		found[schema.Year], dates = found[schema.SpannedYear], nil
	}
	take := func(parts ...schema.TimePart) bool {
		for _, part := range parts {
			if column, ok := found[part]; ok {
				time = append(time, schema.TimeColumn{Name: s.Names[column], Part: part})
				return true
			}
		}
		return false
	}
	takeClock := func() {
		date := s.Column(time[len(time)-1].Name)
		if clock, ok := found[schema.Clock]; ok && (clock == date+1 || hint.Has(s.Names[clock], hint.Time|hint.Clock)) {
			take(schema.Clock)
		} else if !take(schema.HHMM) && take(schema.Hour) && take(schema.Minute) {
			take(schema.Second)
		}
		if len(time) == 1 {
			take(schema.PeriodOfDay)
		}
		if half := findHalfDay(s, time); half >= 0 {
			time = append(time, schema.TimeColumn{Name: s.Names[half], Part: schema.HalfDay})
		}
	}
	hasMonth := has(schema.Month)
	switch {
	case dates != nil:
		time = append(time, in.bestDate(dates))
		date := s.Column(time[0].Name)
		if time[0].Part != schema.Epoch && !slices.ContainsFunc(s.Sample(date), hasTimeOfDay) {
			in.reviewPartsOfTheDay(found, date)
			takeClock()
		}
	case take(schema.YearAndWeek):
	case !hasMonth && take(schema.DecimalYear):
	case take(schema.Year):
		if take(schema.Month) && take(schema.Day) || !hasMonth && take(schema.DayOfYear, schema.Day) {
			takeClock()
		} else if !hasMonth {
			take(schema.Week, schema.Quarter)
		}
	case take(schema.DecimalYear):
	default:
		return in.findCounter()
	}
	return time
}

func hasTimeOfDay(text string) bool {
	d, _ := cell.ParseAnyDate(text)
	return d.Since != 0
}

// dating is a column of dates, tried as the time.
type dating struct {
	schema.TimeColumn
	// times are nil if some row has none.
	times, sorted []int64
	// filled counts the sampled rows that have one.
	filled    int
	isRegular bool
}

// try reads the rows' times from one column alone. It returns none if that fails.
func (in *inference) try(c schema.TimeColumn) table.Times {
	trial := newInference(in.Sheet, in.given)
	trial.Schema.Time.Columns = []schema.TimeColumn{c}
	if trial.readTimes() != nil {
		return table.Times{}
	}
	return trial.Times
}

// bestDate chooses among several columns of dates: one that every row has, then one that is not named as the time of
// an update, then one that is regular, then the one that
// tells the most rows apart. Of equals it takes the first, since the end of a period comes after its start.
func (in *inference) bestDate(dates []schema.TimeColumn) schema.TimeColumn {
	const mostTried = 6
	if len(dates) == 1 {
		return dates[0]
	}
	var all []dating
	for _, c := range dates[:min(len(dates), mostTried)] {
		times := in.try(c)
		d := dating{TimeColumn: c, times: times.Shown, sorted: distinct(times.Shown)}
		d.filled = len(in.Sheet.Sample(in.Sheet.Column(c.Name)))
		d.isRegular = len(d.sorted) > 2 && fillOf(times) >= 0.8
		if d.times == nil { // It may still be the time, with a slip or a question to report.
			d.sorted = make([]int64, len(distinct(in.Sheet.Sample(in.Sheet.Column(c.Name)))))
		}
		all = append(all, d)
	}
	best := all[0]
	for _, d := range all[1:] {
		if d.beats(best) {
			best = d
		}
	}
	for _, d := range all {
		if in.options.Duplicates != "" && d.rivals(best) {
			in.suspect(fault.Ask(
				[]fault.Choice{fault.Answer("By "+best.Name, "time", []string{best.Name}),
					fault.Answer("By "+d.Name, "time", []string{d.Name})},
				"which date does a row count for? Set time to %s or to %s", fault.Quote(best.Name),
				fault.Quote(d.Name)))
		}
		if d.Name == all[0].Name+" (2)" && d.times != nil && !slices.Equal(d.times, all[0].times) {
			in.suspect(fault.Ask([]fault.Choice{fault.Answer("Read all by "+best.Name, "time", []string{best.Name})},
				"two columns are named %s and have different dates, as if two tables stood side by side; give each a "+
					"file of its own, or set time to the one that dates all the values", fault.Quote(all[0].Name)))
		}
	}
	return best.TimeColumn
}

func (d dating) beats(other dating) bool {
	switch {
	case max(d.filled-other.filled, other.filled-d.filled) > 1:
		return d.filled > other.filled
	case hint.Has(d.Name, hint.Revision) != hint.Has(other.Name, hint.Revision):
		return hint.Has(other.Name, hint.Revision)
	case d.times == nil || other.times == nil:
		return min(len(d.sorted), d.filled)*10 > min(len(other.sorted), d.filled)*11
	case d.isRegular != other.isRegular && !d.refines(other) && !other.refines(d):
		return d.isRegular
	}
	return 10*len(d.sorted) > 11*len(other.sorted)
}

// refines is true if each row's time lies within the other's period, as a time of day lies within its date.
func (d dating) refines(other dating) bool {
	for row, t := range d.times {
		if next, _ := slices.BinarySearch(other.sorted, t+1); next == 0 || other.sorted[next-1] != other.times[row] {
			return false
		}
	}
	return true
}

// rivals is true of a date that is about as good as the best, and lies a varying number of days from it in many rows,
// as the day of delivery does from that of the order.
func (d dating) rivals(best dating) bool {
	if d.times == nil || best.times == nil || 4*len(d.sorted) < 3*len(best.sorted) || hint.Has(d.Name, hint.Revision) {
		return false
	}
	var lags []int64
	for row, t := range d.times {
		if lag := (t - best.times[row]) / table.Day; lag != 0 {
			lags = append(lags, lag)
		}
	}
	return 4*len(lags) > len(d.times) && len(distinct(lags)) > 2
}

// fillOf is the share of the steps of their timeline that some times take.
func fillOf(times table.Times) float64 {
	_, steps := times.Fit()
	steps = distinct(steps)
	return float64(len(steps)) / float64(steps[len(steps)-1]+1)
}

// reviewPartsOfTheDay looks further for the time of day where dates repeat. Where they do not, it does without one that
// cannot be read or is not named as the time, such as a sunrise. Repeats that the options combine need none, unless the
// step is shorter than a day.
func (in *inference) reviewPartsOfTheDay(found map[schema.TimePart]int, date int) {
	s := in.Sheet
	clock, hasClock := found[schema.Clock]
	if hasClock && (!hint.Has(s.Names[clock], hint.Time|hint.Clock) || !s.All(clock, cell.IsClock)) &&
		len(s.Code(date, s.Rows()).Levels) == s.Rows() {
		delete(found, schema.Clock)
	}
	if hasClock || in.options.Duplicates != "" && !strings.HasPrefix(in.options.Step, "PT") {
		return
	}
	for column, name := range s.Names {
		var part schema.TimePart
		if hint.Has(name, hint.PeriodOfDay) && periodsInADay(s, column) > 0 {
			part = schema.PeriodOfDay
		} else if hint.Has(name, hint.Clock) && holdsDottedClocks(s, column) {
			part = schema.Clock
		}
		if part != "" && s.Code(date, s.Rows()/2) != nil {
			found[part] = column
		}
	}
}

// findCounter takes a column that is named like time and has few gaps, or else a first column that numbers the rows.
func (in *inference) findCounter() []schema.TimeColumn {
	s := in.Sheet
	for _, column := range in.freeColumns() {
		c := schema.TimeColumn{Name: s.Names[column], Part: schema.Count}
		if !hint.Has(c.Name, hint.Counter|hint.Cycle) || len(c.Name) == 1 && !strings.EqualFold(c.Name, "t") {
			continue
		}
		times := in.try(c)
		if times.Shown == nil {
			continue
		}
		// A day of the week goes round, and a week such as 202336 is no count.
		_, steps := times.Fit()
		count := len(distinct(steps))
		isNoCount := hint.Has(c.Name, hint.Cycle) &&
			(count <= 60 && count < len(steps) || times.Shown[0] > 1e5*table.Second)
		if slices.Max(steps) < 2*int64(len(steps)) && !isNoCount {
			return []schema.TimeColumn{c}
		}
	}
	if len(s.Names) > 1 && risesEvenly(s, 0, 1) && cell.Plain(s.Cell(1, 0))-cell.Plain(s.Cell(0, 0)) == 1 {
		return []schema.TimeColumn{{Name: s.Names[0], Part: schema.Count}}
	}
	return nil
}

// yearInText matches a short label that has a year beside a word or another number, as in "grudzień 2023".
var yearInText = regexp.MustCompile(`^(.{0,14}[\pL /_-](19|20)\d\d|(19|20)\d\d[\pL /_-].{0,14})$`)

var twoNumbers = regexp.MustCompile(`\d\D+\d`)

// doubtNoTime asks before rows are taken in order, if a column looks like time that cannot be read.
// The file might run backwards, or have gaps.
func (in *inference) doubtNoTime() error {
	for column, name := range in.Sheet.Names {
		cells := in.Sheet.Sample(column)
		lacksYear := mostly(cells, func(text string) bool { return !cell.IsNumber(text) && cell.IsDate(text+" 2000") })
		isUnread := hint.Has(name, hint.Time) && mostly(cells, func(text string) bool {
			return cell.HasDigit(text) && !cell.IsNumber(text) && !cell.IsClock(text)
		})
		isDigits := hint.Has(name, hint.Cycle) && every(cells, within(160000, 230000)) ||
			hint.Has(name, hint.Date) && every(cells, isWhole) && mostly(cells, within(10000, 1e8))
		isPeriod := hint.Has(name, hint.Quarter|hint.Weeks) && mostly(cells, twoNumbers.MatchString) &&
			!mostly(cells, cell.IsNumber)
		hasYears := mostly(cells, yearInText.MatchString) && 2*len(distinct(cells)) > min(len(cells), 10)
		if lacksYear || isUnread || isDigits || isPeriod || hasYears {
			return fault.Ask([]fault.Choice{fault.Answer("Take the rows in order, oldest first", "time", "none")},
				"column %s looks like the time, but %s is not a date that can be read for sure; write the dates in "+
					"full, such as 2024-01-31, or set time=none if the rows run from oldest to newest without gaps",
				fault.Quote(name), fault.Quote(cells[0]))
		}
	}
	in.notes.Add("no_time", "Found no time column, so the rows are taken in order.")
	return nil
}
