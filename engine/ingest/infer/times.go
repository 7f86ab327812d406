package infer

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/ingest/cell"
	"github.com/prequel/prequel/engine/ingest/schema"
	"github.com/prequel/prequel/engine/note"
	"github.com/prequel/prequel/engine/table"
)

// settleTime finds the columns that give the time, and how they are written.
func (in *inference) settleTime() (err error) {
	form := &in.Schema.Time
	switch {
	case in.earlier != nil:
	case len(in.options.Time) > 0:
		form.Columns, err = in.chosenTime()
	default:
		if form.Columns = in.findTime(); form.Columns == nil {
			in.suspect(in.doubtNoTime())
		}
	}
	if err != nil || form.Columns == nil {
		return err
	}
	if in.earlier == nil {
		in.describeTime()
		if err := in.settleYear(); err != nil {
			return err
		}
	}
	if err := in.readTimes(); err != nil {
		if err = in.dropLongerPeriods(err); err != nil {
			return err
		}
	}
	hasOffsets := in.Times.Offsets != nil
	if in.earlier == nil {
		form.IsCalendar, form.HasOffsets = in.Times.Calendar, hasOffsets
		return in.settleMidnight()
	}
	if form.HasOffsets != hasOffsets && form.Timezone == "" && !form.Rounding.DropsClock() {
		column := in.Sheet.Column(form.Columns[0].Name)
		return fault.Invalidf("%s: %s is not a time like the dataset's, with a time zone only if they have one",
			in.Sheet.Place(0, column), fault.Quote(in.Sheet.Cell(0, column)))
	}
	return nil
}

// monthsIn is the length of a cell's period if that is a quarter or more, and otherwise 0. A 13th month is a whole
// year.
func monthsIn(text string) int {
	if cell.IsYear(text) || text == "M13" || len(text) == 6 && cell.IsYear(text[:4]) && text[4:] == "13" {
		return 12
	}
	d, _ := cell.ParseDate(text)
	return d.Months
}

// dropLongerPeriods is for times that could not be read. They may be months with the years' or the quarters' figures
// among them. If not, it returns the error.
func (in *inference) dropLongerPeriods(unread error) error {
	s := in.Sheet
	misfit, isMisfit := errors.AsType[*schema.Misfit](unread)
	if !isMisfit || s.RowsOfALine() > 1 || monthsIn(s.Cell(misfit.Row, misfit.Column)) != 12 {
		return unread
	}
	shortest := 12
	for _, text := range s.Code(misfit.Column, s.Rows()).Levels {
		shortest = min(shortest, monthsIn(text))
	}
	if shortest == 12 {
		return unread
	}
	if in.options.ExtraRows != "skip" {
		return fault.Ask([]fault.Choice{fault.Answer("Read only the shortest periods", "extra_rows", "skip")},
			"%s: %s is a whole year, and other rows are shorter periods. Correct it, or set "+
				"extra_rows=skip to read only the shortest",
			s.Place(misfit.Row, misfit.Column), fault.Quote(s.Cell(misfit.Row, misfit.Column)))
	}
	dropped := s.DropRows(func(row int) bool { return monthsIn(s.Cell(row, misfit.Column)) > shortest })
	in.notes.Add("longer_periods", "Skipped %s of longer periods than the rest.", note.Count(dropped, "row"))
	return in.readTimes()
}

// describeTime settles what only a first file can show.
func (in *inference) describeTime() {
	form := &in.Schema.Time
	for i, c := range form.Columns {
		column := in.Sheet.Column(c.Name)
		switch c.Part {
		case schema.PeriodOfDay:
			form.PeriodsInADay = periodsInADay(in.Sheet, column)
			in.notes.Add("periods_of_day", "Took %s as numbering the %d periods of a day, each dated by its start.",
				note.Quote(c.Name), form.PeriodsInADay)
		case schema.HalfDay:
			in.notes.Add("half_days", "Took the hours as those of a clock of twelve, with AM or PM in %s.",
				note.Quote(c.Name))
		case schema.SpannedYear:
			in.notes.Add("spanned_years", "Took %s as a year, dated at the start of its first calendar year.",
				note.Quote(in.Sheet.Cell(0, column)))
		case schema.Year: // Years since some start are a count.
			if len(form.Columns) == 1 && in.Sheet.All(column, within(0, 999)) && !in.Sheet.All(column, within(2, 99)) {
				form.Columns[i].Part = schema.Count
			}
		}
	}
}

// readTimes settles the order of a date's numbers, or where weeks start, by trying each.
func (in *inference) readTimes() error {
	form := &in.Schema.Time
	for _, c := range form.Columns {
		switch {
		case c.Part == schema.Date:
			return in.settleOrder(in.Sheet.Column(c.Name))
		case (c.Part == schema.Week || c.Part == schema.YearAndWeek) && form.Weeks == "":
			return in.settleWeeks()
		}
	}
	return in.ReadTimes()
}

// reading is the rows' times under one value of a part of the schema.
type reading struct {
	value string
	times table.Times
}

// readUnder tries some values. If none fits, it returns the error of the one that got the furthest.
func (in *inference) readUnder(field *string, values ...string) (fitting []reading, err error) {
	furthest := -1
	for _, *field = range values {
		failure := in.ReadTimes()
		misfit, isMisfit := errors.AsType[*schema.Misfit](failure)
		switch {
		case failure == nil:
			fitting = append(fitting, reading{*field, in.Times})
		case !isMisfit:
			return nil, failure
		case misfit.Row > furthest:
			furthest, err = misfit.Row, failure
		}
	}
	if fitting != nil {
		return fitting, nil
	}
	return nil, err
}

// settleWeeks chooses between ISO weeks and those of health statistics, which differ in which years have a week 53.
func (in *inference) settleWeeks() error {
	fitting, err := in.readUnder(&in.Schema.Time.Weeks, schema.FromMonday, schema.FromSunday)
	if err != nil {
		fitting, err = in.readUnder(&in.Schema.Time.Weeks, schema.FromJanuary)
	}
	if err != nil {
		return err
	}
	span := func(r reading) int64 { return slices.Max(r.times.Shown) - slices.Min(r.times.Shown) }
	best := slices.MinFunc(fitting, func(a, b reading) int { return cmp.Compare(span(a), span(b)) })
	in.Schema.Time.Weeks, in.Times = best.value, best.times
	in.notes.Add("week_start", "Took each week to start on %s.", map[string]string{
		schema.FromMonday:  "Monday, as ISO weeks do",
		schema.FromSunday:  "Sunday, which fits where the file has week 53",
		schema.FromJanuary: "a 53rd part of the year, since every year has 53, and so within a week of its true date",
	}[best.value])
	return nil
}

var orderWords = map[string]string{"dmy": "day first", "mdy": "month first", "ymd": "year first"}

// settleOrder decides the order of day, month and year from the whole column.
func (in *inference) settleOrder(column int) error {
	s, order := in.Sheet, &in.Schema.Time.DateOrder
	given := cmp.Or(in.options.DateOrder, *order)
	*order = ""
	err := in.ReadTimes()
	misfit, isMisfit := errors.AsType[*schema.Misfit](err)
	if !isMisfit {
		*order = given
		return err
	}
	example := s.Cell(misfit.Row, column)
	first, _ := cell.ParseAnyDate(example)
	if !first.Open {
		return err
	}
	if err := in.checkUnswapped(column, misfit.Row); err != nil {
		return err
	}
	orders := []string{"dmy", "mdy", "ymd"}
	if given != "" {
		orders = []string{given}
	}
	var fitting []reading
	if given == "" && strings.Count(example, ".") >= 2 &&
		!first.ShortYear { // No country has the month first with dots.
		fitting, _ = in.readUnder(order, "dmy")
	}
	if fitting == nil {
		if fitting, err = in.readUnder(order, orders...); err != nil {
			return err
		}
	}
	fitting = mostRegular(fitting)
	differs := func(o reading) bool { return !slices.Equal(o.times.Shown, fitting[0].times.Shown) }
	if slices.ContainsFunc(fitting, differs) {
		*order = ""
		return in.askOrder(column, fitting)
	}
	*order, in.Times = fitting[0].value, fitting[0].times
	in.notes.Add("date_order", "Read dates such as %s %s.", note.Quote(example), orderWords[*order])
	return nil
}

// checkUnswapped looks for the work of a spreadsheet that expected the other order. It converts the dates that it can,
// wrongly, and leaves the rest as text.
func (in *inference) checkUnswapped(column, open int) error {
	converted, row := -1, -1
	isSwapped := in.Sheet.All(column, func(text string) bool {
		row++
		d, _ := cell.ParseAnyDate(text)
		if !d.Open && converted < 0 {
			converted = row
		}
		return d.Open && max(d.Numbers[0], d.Numbers[1]) > 12 || !d.Open && d.Numbers[2] <= 12
	})
	if !isSwapped || converted < 0 {
		return nil
	}
	return fault.Invalidf("%s: the column mixes dates such as %s with %s, so a spreadsheet has probably swapped day "+
		"and month in some; export them again in one form", in.Sheet.Place(converted, column),
		fault.Quote(in.Sheet.Cell(converted, column)), fault.Quote(in.Sheet.Cell(open, column)))
}

// mostRegular keeps the one reading that nearly fills its timeline, if all the others leave theirs mostly empty.
func mostRegular(readings []reading) []reading {
	var full []reading
	for i := 0; i < len(readings) && len(readings) > 1; i++ {
		dates := table.Times{Calendar: true, Shown: distinct(readings[i].times.Shown)}
		if fill := fillOf(dates); fill >= 0.6 && len(dates.Shown) > 2 {
			full = append(full, readings[i])
		} else if fill > 0.25 {
			return readings
		}
	}
	if full == nil {
		return readings
	}
	return full
}

func (in *inference) askOrder(column int, readings []reading) error {
	row := len(readings[0].times.Shown) - 1
	for row > 0 && readings[0].times.Shown[row] == readings[1].times.Shown[row] {
		row--
	}
	var choices []fault.Choice
	var cures []string
	for _, o := range readings {
		label := time.UnixMicro(o.times.Shown[row]).UTC().Format("2 January 2006")
		choices = append(choices, fault.Answer(label, "date_order", o.value))
		cures = append(cures, "date_order="+o.value+" for "+label)
	}
	return fault.Ask(choices, "%s: which date is %s? Set %s",
		in.Sheet.Place(row, column), fault.Quote(in.Sheet.Cell(row, column)), strings.Join(cures, ", or "))
}

// settleZone finds if a file stamps each period with its end, and so changes its clock one step later.
func (in *inference) settleZone() error {
	err := in.ApplyZone()
	if _, isMisfit := errors.AsType[*schema.Misfit](err); !isMisfit {
		return err
	}
	in.Schema.Time.IsPeriodEnd = !in.Schema.Time.IsPeriodEnd
	if in.ApplyZone() != nil {
		return err
	}
	if in.Schema.Time.IsPeriodEnd {
		in.notes.Add("period_ends", "Took each time to be the end of its period, as the clock changes show.")
	}
	return nil
}
