package ingest

import (
	"regexp"
	"slices"

	"github.com/prequel/prequel/engine/ingest/schema"
	"github.com/prequel/prequel/engine/ingest/sheet"
	"github.com/prequel/prequel/engine/table"
)

// storedForm is what format 2 kept in place of a schema.
type storedForm struct {
	Names, SeriesColumns, Categories []string
	Columns                          map[string]storedColumnForm

	TimeNames, TimeRoles                       []string
	Calendar, Zoned, SpannedYears, SundayWeeks bool
	Across, Stacked                            bool
	PeriodsInADay                              int
	DateOrder                                  string
	Rounding                                   schema.Rounding

	Grid             *table.Grid
	Level            string
	NetCDF, LongGrid bool
}

type storedColumnForm struct {
	Type, Unit, Decimal string
	Ticked, YesNo       bool
	Words               []string
	Low, High           float64
}

// uncountedInFormat2 matches the names of the columns that gaps=zero left alone.
var uncountedInFormat2 = regexp.MustCompile(`(?i)price|preis|prix|precio|temp(eratur|$|[^\pL])|stock|inventory|` +
	`balance|(^|[^\pL])rate($|[^\pL])`)

func (f *storedForm) schema() *schema.Schema {
	s := &schema.Schema{
		Time: schema.TimeForm{
			IsCalendar: f.Calendar, HasOffsets: f.Zoned, DateOrder: f.DateOrder, PeriodsInADay: f.PeriodsInADay,
			Rounding: f.Rounding,
		},
		Series: schema.SeriesForm{Keys: f.SeriesColumns, AreColumns: f.Stacked, AreCells: f.LongGrid},
		Grid:   f.Grid, Level: f.Level, IsNetCDF: f.NetCDF,
	}
	if f.Across {
		s.Table.Layout = sheet.Across
	}
	for i, name := range f.TimeNames {
		part := schema.TimePart(f.TimeRoles[i])
		switch {
		case part == schema.Date && f.SpannedYears:
			part = schema.SpannedYear
		case part == schema.Year && !f.Calendar:
			part = schema.Count
		case (part == schema.Week || part == schema.YearAndWeek) && f.SundayWeeks:
			s.Time.Weeks = schema.FromSunday
		case part == schema.Week || part == schema.YearAndWeek:
			s.Time.Weeks = schema.FromMonday
		}
		s.Time.Columns = append(s.Time.Columns, schema.TimeColumn{Name: name, Part: part})
	}
	for _, name := range f.Names {
		form := schema.ColumnForm{Name: name, Type: schema.Prose}
		if c, isNumeric := f.Columns[name]; isNumeric {
			form = c.form(name)
		} else if slices.Contains(s.Index(), name) {
			form.Type = schema.Index
		} else if slices.Contains(f.Categories, name) {
			form.Type = table.Text
		}
		s.Columns = append(s.Columns, form)
	}
	return s
}

func (c storedColumnForm) form(name string) schema.ColumnForm {
	form := schema.ColumnForm{
		Name: name, Type: c.Type, Unit: c.Unit, Decimal: c.Decimal, Missing: c.Words,
		IsCounted: c.Type == table.Number && !uncountedInFormat2.MatchString(name),
	}
	if c.Ticked {
		form.YesNo = schema.Ticks
	} else if c.YesNo {
		form.YesNo = schema.YesNo
	}
	if c.Low <= c.High {
		form.Range = []float64{c.Low, c.High}
	}
	return form
}
