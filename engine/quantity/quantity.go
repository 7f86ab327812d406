// Package quantity finds what kind of thing a column measures. It turns the values into some that are easy to
// forecast, and turns forecasts of those back, so that none is impossible.
package quantity

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/prequel/prequel/engine/table"
)

// Kind is a kind of quantity, by its name in the settings.
type Kind string

// The kinds.
const (
	Signed        Kind = "signed"
	Amount        Kind = "amount"
	Count         Kind = "count"
	Share         Kind = "share"
	RunningTotal  Kind = "running_total"
	DayToDate     Kind = "day_to_date"
	WeekToDate    Kind = "week_to_date"
	MonthToDate   Kind = "month_to_date"
	QuarterToDate Kind = "quarter_to_date"
	YearToDate    Kind = "year_to_date"
	SumOfDays     Kind = "sum_of_days"
	SumOfWorkdays Kind = "sum_of_workdays"
)

var kinds = []Kind{
	Signed, Amount, Count, Share, RunningTotal, DayToDate, WeekToDate, MonthToDate, QuarterToDate, YearToDate,
	SumOfDays, SumOfWorkdays,
}

// Column is one target of every series.
type Column struct {
	// Unit is what its file wrote after each number, such as % or mm.
	Name, Unit string
	Series     []table.Values
	Timeline   table.Timeline
	// Steps is how many may be asked about, the forecasts' included.
	Steps int
}

// Quantity is what a column measures.
type Quantity struct {
	Kind Kind
	// Low and High bound it, and may be infinite.
	Low, High  float64
	IsDeclared bool
	// Corrections counts the negative values of an amount, which are passed over.
	Corrections int

	isWhole bool
	// isOftenNegative says that negative values are to be expected before any is seen.
	isOftenNegative bool
	// margin is 0 unless a share is forecast by its log odds. It keeps those finite at the bounds.
	margin float64
	// calendar says when a total starts again, and restarts marks those steps.
	calendar calendar
	restarts []bool
	// lengths are a sum's days at each step, over their usual number.
	lengths []float64
}

// IsTotal is true of the kinds whose changes are forecast.
func (q *Quantity) IsTotal() bool { return q.Kind == RunningTotal || q.restarts != nil }

// IsPlain is true if the values are forecast as they are.
func (q *Quantity) IsPlain() bool {
	return !q.IsTotal() && q.lengths == nil && !q.IsByLogOdds() && q.Corrections == 0
}

// IsByLogOdds is true of a share that has been in the upper half of its range. Any other behaves as an amount.
func (q *Quantity) IsByLogOdds() bool { return q.margin > 0 }

// EasyIsSigned says that the Easy values may be negative before any has been.
func (q *Quantity) EasyIsSigned() bool { return q.isOftenNegative || q.IsByLogOdds() }

// EasyIsAmount says that they are never negative.
func (q *Quantity) EasyIsAmount() bool { return q.IsTotal() || q.Low >= 0 && !q.IsByLogOdds() }

// Summed returns the quantity of a sum of several series, which has none of their bounds but 0.
func (q Quantity) Summed() Quantity {
	q.High = math.Inf(1)
	q.Low = min(q.Low, 0)
	if q.Low < 0 {
		q.Low = math.Inf(-1)
	}
	return q.Addable()
}

// Addable returns the quantity with Easy values that add up over series as the values do.
func (q Quantity) Addable() Quantity {
	q.margin = 0
	return q
}

// Constants differ between any two quantities that give other forecasts of the same values.
func (q *Quantity) Constants() []float64 {
	flags := 0.0
	for _, isSet := range []bool{q.Corrections > 0, q.isWhole, q.isOftenNegative} {
		flags *= 2
		if isSet {
			flags++
		}
	}
	return []float64{float64(slices.Index(kinds, q.Kind)), q.Low, q.High, q.margin, float64(q.calendar.first), flags}
}

// String completes the sentence "It is".
func (q *Quantity) String() string {
	switch q.Kind {
	case Signed:
		return "a number that can be negative" + q.boundsInWords(math.Inf(-1))
	case Amount:
		return "an amount, which is never negative" + q.boundsInWords(0)
	case Count:
		return "a count" + q.boundsInWords(0)
	case Share:
		return fmt.Sprintf("a share, from %g to %g", q.Low, q.High)
	case RunningTotal:
		return "a running total, which never falls"
	case SumOfDays:
		return "a sum that goes with its number of days"
	case SumOfWorkdays:
		return "a sum that goes with its number of days from Monday to Friday"
	case DayToDate:
		return fmt.Sprintf("a total that starts again each day at %02d:00", q.calendar.first)
	case MonthToDate:
		return fmt.Sprintf("a total that starts again on day %d of each month", q.calendar.first+1)
	case WeekToDate:
		return "a total that starts again each " + time.Weekday(q.calendar.first).String()
	case YearToDate:
		return "a total that starts again each " + time.Month(q.calendar.first+1).String()
	}
	return "a total that starts again each quarter"
}

func (q *Quantity) boundsInWords(usualLow float64) (words string) {
	if q.Low != usualLow {
		words = fmt.Sprintf(", at least %g", q.Low)
	}
	if !math.IsInf(q.High, 1) {
		words += fmt.Sprintf(", at most %g", q.High)
	}
	return words
}
