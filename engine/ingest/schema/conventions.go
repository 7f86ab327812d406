package schema

import "github.com/prequel/prequel/engine/table"

// FinancialYear is a year that does not start in January, such as a water year or a season of influenza.
type FinancialYear struct {
	Start int    `json:"start" doc:"Its first month, or its first week."`
	Named string `json:"named" enum:"start,end" doc:"Whether it has the number of the calendar year in which it starts or ends."`
}

// The ways to name a FinancialYear.
const (
	ByStart = "start"
	ByEnd   = "end"
)

// PeriodOfYear is the part in which a FinancialYear's start is counted.
func (r *Reader) PeriodOfYear() TimePart {
	if r.ColumnOf(Week) >= 0 {
		return Week
	}
	return Month
}

// toCalendarYears takes the rows' years as they are written.
func (r *Reader) toCalendarYears(years []int) error {
	financial := r.Schema.Time.Year
	if financial.Start <= 1 {
		return nil
	}
	return r.eachNumber(r.PeriodOfYear(), func(row, n int) bool {
		if n < financial.Start {
			years[row]++
		}
		if financial.Named == ByEnd {
			years[row]--
		}
		return true
	})
}

// addHalfDays reads the rows' hours as those of a clock of twelve, if a column says am or pm.
func (r *Reader) addHalfDays() error {
	const half = table.Day / 2
	return r.eachNumber(HalfDay, func(row, n int) bool {
		since := sinceMidnight(r.Times.Shown[row])
		midnight := r.Times.Shown[row] - since
		r.Times.Shown[row] = midnight + int64(n)*half + since%half
		return true
	})
}

func sinceMidnight(t int64) int64 { return (t%table.Day + table.Day) % table.Day }

// endDaysAtMidnight takes 00:00 for 24:00.
func (r *Reader) endDaysAtMidnight() {
	for row, t := range r.Times.Shown {
		if sinceMidnight(t) == 0 {
			r.Times.Shown[row] += table.Day
		}
	}
}
