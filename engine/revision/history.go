// Package revision learns how a column's values change after they are first reported, and tells what the newest will
// become. That is a nowcast. All times are in steps.
package revision

import (
	"math"
	"slices"

	"github.com/prequel/prequel/engine/table"
)

// Series is one series of a column.
type Series struct {
	// Newest has the newest values. One that has no report has always been as it is.
	Newest table.Values
	// Reports are in the order of step and time.
	Reports []table.Report
}

// History is all that has been reported of a column. It is safe for concurrent use.
type History struct {
	series []indexed
	// week is the number of steps after which the habits of reporting repeat, or 1.
	week int
	// issues are the times of the reports, in order.
	issues []float64
	clock  clock
	rounds []round
	// revising are the places of the rounds in which some value changed, in order.
	revising []int
}

// indexed finds a step's reports.
type indexed struct {
	Series
	// starts has the place of each step's first report, from the start of the series, and then their number.
	starts []int32
	// firstFraction is the time at which it first had a value that is not whole, and firstNegative one below 0.
	firstFraction, firstNegative float64
	clock                        clock
}

// NewHistory takes the number of steps in a week, where the day may matter, and otherwise 1.
func NewHistory(series []Series, week int) *History {
	h := &History{week: week}
	isIssue := map[float64]bool{}
	var newest []table.Report
	for i, s := range series {
		h.series = append(h.series, index(s))
		newest = append(newest, h.series[i].clock...)
		for _, r := range s.Reports {
			if !isIssue[r.Time] && !isFinal(r) {
				isIssue[r.Time] = true
				h.issues = append(h.issues, r.Time)
			}
		}
	}
	slices.Sort(h.issues)
	h.clock = clockOf(newest)
	h.rounds = roundsOf(h.clock)
	h.measureRounds()
	return h
}

func isFinal(r table.Report) bool { return math.IsInf(r.Time, 1) }

func index(s Series) indexed {
	in := indexed{s, make([]int32, len(s.Newest.Data)+1), math.Inf(1), math.Inf(1), clockOf(slices.Clone(s.Reports))}
	for _, r := range s.Reports {
		in.starts[r.Step-s.Newest.Start+1]++
		if r.Value != math.Floor(r.Value) && table.Observed(r.Value) {
			in.firstFraction = min(in.firstFraction, r.Time)
		}
		if r.Value < 0 {
			in.firstNegative = min(in.firstNegative, r.Time)
		}
	}
	for i := range s.Newest.Data {
		in.starts[i+1] += in.starts[i]
	}
	return in
}

func (s *indexed) reportsOf(step int) []table.Report {
	i := step - s.Newest.Start
	if i < 0 || i >= len(s.Newest.Data) {
		return nil
	}
	return s.Reports[s.starts[i]:s.starts[i+1]]
}

// latest is a step's last report up to a time.
func (s *indexed) latest(step int, time float64) (r table.Report, exists bool) {
	for _, r := range slices.Backward(s.reportsOf(step)) {
		if r.Time <= time {
			return r, true
		}
	}
	return table.Report{Step: step, Value: math.NaN()}, false
}

// valueAt is a step's value as it stood at a time, or NaN.
func (s *indexed) valueAt(step int, time float64) float64 {
	if len(s.reportsOf(step)) == 0 {
		return s.Newest.At(step)
	}
	r, _ := s.latest(step, time)
	return r.Value
}

// FirstReported is the time at which any series first had a report of a step, or +Inf.
func (h *History) FirstReported(step int) float64 {
	first := math.Inf(1)
	for i := range h.series {
		if reports := h.series[i].reportsOf(step); len(reports) > 0 {
			first = min(first, reports[0].Time)
		}
	}
	return first
}

// IssueBefore is the time of the last report before some time, or -Inf.
func (h *History) IssueBefore(time float64) float64 {
	if place, _ := slices.BinarySearch(h.issues, time); place > 0 {
		return h.issues[place-1]
	}
	return math.Inf(-1)
}

// Values returns a series' values in the steps [from, to), as they stood at a time. Those before the first that had
// been reported by then are as they are now.
func (h *History) Values(series, from, to int, time float64) []float64 {
	s := &h.series[series]
	values := slices.Clone(s.Newest.Between(from, to))
	first := slices.IndexFunc(s.Reports, func(r table.Report) bool { return r.Time <= time })
	if first < 0 {
		return values
	}
	for step := max(from, s.Reports[first].Step); step < to; step++ {
		values[step-from] = s.valueAt(step, time)
	}
	return values
}
