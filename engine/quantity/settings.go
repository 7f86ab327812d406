package quantity

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/settings"
)

// Settings overrule what would be found. See package settings for the tags.
type Settings struct {
	Quantity map[string]Kind       `json:"quantity,omitempty" enum:"signed,amount,count,share,running_total,day_to_date,week_to_date,month_to_date,quarter_to_date,year_to_date,sum_of_days,sum_of_workdays" auto:"found from the values, the name and the unit" doc:"What each target measures, as in {\"sales\": \"count\"}. One kind alone is for all targets."`
	Bounds   map[string][]*float64 `json:"bounds,omitempty" auto:"those of the quantity" doc:"Each target's least and greatest value, as in {\"load\": [0, 500]}; null is no bound. One pair alone is for all targets."`
}

// Check refuses a name that is no target's.
func (s Settings) Check(targets []string) error {
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(s.Quantity)), slices.Sorted(maps.Keys(s.Bounds))) {
		if name != settings.All && !slices.Contains(targets, name) {
			return fault.Invalidf("quantity and bounds name targets, and %s is none; they are %s",
				fault.Quote(name), fault.List(targets))
		}
	}
	return nil
}

// QuantityOf returns what is declared of a column, or else found. Unless it is declared otherwise, one that may be
// negative is Signed.
func (s Settings) QuantityOf(c Column, mayBeNegative bool) (Quantity, error) {
	kind := cmp.Or(s.Quantity[c.Name], s.Quantity[settings.All])
	low, high, isBounded, err := s.boundsOf(c.Name)
	if err != nil {
		return Quantity{}, err
	}
	seen := surveyOf(&c)
	q := Quantity{Kind: kind, IsDeclared: kind != "" || isBounded, isWhole: seen.isWhole || kind == Count}
	switch {
	case kind != "":
	case !math.IsInf(low, 0) && !math.IsInf(high, 0):
		q.Kind = Share
	case mayBeNegative || low < 0 && !math.IsInf(low, -1):
		q.Kind = Signed
	default:
		q.Kind = seen.kind()
	}
	q.Low, q.High = seen.boundsOf(q.Kind)
	if isBounded {
		q.High = high
		if !math.IsInf(low, -1) {
			q.Low = low
		}
	}
	q.isOftenNegative = q.Kind == Signed && (kind != "" || !math.IsInf(q.Low, -1) || seen.isNamed(temperatures))
	return q, seen.complete(&q)
}

func (s Settings) boundsOf(name string) (low, high float64, isGiven bool, err error) {
	low, high = math.Inf(-1), math.Inf(1)
	pair, isGiven := s.Bounds[name]
	if !isGiven {
		pair, isGiven = s.Bounds[settings.All]
	}
	if len(pair) == 2 {
		low = *cmp.Or(pair[0], &low)
		high = *cmp.Or(pair[1], &high)
	}
	if isGiven && (len(pair) != 2 || low >= high) {
		err = fault.Invalidf("bounds: %s needs its least value and then a greater one, as in [0, 100] or [5, null]",
			fault.Quote(name))
	}
	return low, high, isGiven, err
}

// complete adds what a kind needs to know of the column, and refuses one that the values belie.
func (s *survey) complete(q *Quantity) error {
	switch q.Kind {
	case Share:
		q.margin = s.marginWithin(q.Low, q.High)
	case DayToDate, WeekToDate, MonthToDate, QuarterToDate, YearToDate:
		if !s.Timeline.IsCalendar() {
			return fault.Invalidf("quantity: %s needs rows with dates", q.Kind)
		}
		q.calendar = s.likeliestCalendar(q.Kind)
		q.restarts = q.calendar.restarts(s.times())
	case SumOfDays, SumOfWorkdays:
		q.lengths = lengthsOf(q.Kind, s.Timeline, s.Steps)
		if q.lengths == nil {
			return fault.Invalidf("quantity: %s is for monthly or quarterly rows", q.Kind)
		}
	}
	if q.Low == 0 && q.Kind != Share {
		q.Corrections = s.negatives
	}
	switch {
	case !q.IsDeclared:
	case 2*s.countOutside(q.Low, q.High) > s.count:
		return fault.Invalidf("%s is declared to be %s, but most of its values are not; they run from %g to %g",
			fault.Quote(s.Name), q, s.lowest, s.highest)
	case q.Kind == RunningTotal && s.falls > s.rises/2+1:
		return fault.Invalidf("%s is declared to be a running total, but it falls %d times and rises %d times",
			fault.Quote(s.Name), s.falls, s.rises)
	}
	return nil
}
