package forecast

import (
	"slices"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/holiday"
	"github.com/prequel/prequel/engine/table"
)

func (t *Task) readStatic(data *table.Table) error {
	for _, name := range t.Static {
		values, err := data.Static(name)
		if err != nil {
			return fault.Invalidf("static: %v", err)
		}
		for i, value := range values {
			t.Series[i].Static = append(t.Series[i].Static, value)
		}
	}
	return nil
}

// readCensored takes a column that is still empty as saying that nothing is.
func (t *Task) readCensored(data *table.Table) error {
	if t.Censored == "" || data.Summary.Column(t.Censored).Type == table.Empty {
		return nil
	}
	column, err := data.Column(t.Censored)
	if err != nil {
		return fault.Invalidf("censored: %v. It takes yes and no, true and false, or 1 and 0", err)
	}
	for i := range t.Series {
		t.Series[i].Censored = data.Series[i].Values(column)
	}
	return nil
}

// IsCensored reports whether a series' values at a step are only lower bounds.
func (s *Series) IsCensored(step int) bool { return s.Censored.At(step) > 0 }

// HolidayColumn is the column that Holidays names, or "" if it names no column of a table.
func (r Roles) HolidayColumn(data *table.Table) string {
	if slices.Contains(data.Keys, r.Holidays) || data.Summary.Column(r.Holidays).Name != "" {
		return r.Holidays
	}
	return ""
}

func (t *Task) readHolidays(data *table.Table) (err error) {
	if t.Holidays == "" {
		return nil
	}
	if err := holiday.Suits(t.Timeline); err != nil {
		return fault.Invalidf("holidays: %v", err)
	}
	codes := slices.Repeat([]string{t.Holidays}, len(t.Series))
	if t.HolidayColumn(data) != "" {
		codes, err = data.Static(t.Holidays)
	}
	for i := 0; i < len(codes) && err == nil; i++ {
		if codes[i] != "" {
			t.Series[i].Holidays, err = holiday.Find(codes[i])
		}
	}
	if err != nil {
		return fault.Invalidf("holidays: %v", err)
	}
	return nil
}
