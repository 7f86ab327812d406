package ingest

import (
	"math"
	"slices"

	"github.com/prequel/prequel/engine/ingest/schema"
	"github.com/prequel/prequel/engine/table"
)

// A ledger is a dataset whose rows have only what was added on their dates of issue.

// accumulate makes each report stand for itself and the earlier ones of its step, as some rule combines them.
func accumulate(reports []table.Report, rule string) {
	var earlier int
	for i := 1; i < len(reports); i++ {
		earlier++
		if r := &reports[i]; r.Step == reports[i-1].Step {
			r.Value = schema.Fold(rule, reports[i-1].Value, earlier, r.Value)
		} else {
			earlier = 0
		}
	}
}

// bookings are the times, in steps and in order, at which a ledger's rows were issued.
func (a *assembly) bookings() (times []float64) {
	var instants []int64
	for _, part := range a.parts {
		for _, of := range part.Issues {
			if of.IsForecast {
				instants = append(instants, of.Time)
			}
		}
	}
	slices.Sort(instants)
	for _, instant := range slices.Compact(instants) {
		times = append(times, a.inSteps(instant))
	}
	return times
}

// bookedUntil carries an end on over the steps in which rows were still being booked. One mistyped date does not.
func (a *assembly) bookedUntil(end int) int {
	const longestPause = 4 // steps
	for _, time := range a.bookings() {
		if step := int(time); step >= end && step < end+longestPause {
			end = step + 1
		}
	}
	return end
}

// bookingArrivals has, for each step, the first time from its start at which any row was booked, or +Inf.
func (a *assembly) bookingArrivals() (arrivals []float64) {
	times := append(a.bookings(), math.Inf(1))
	for step := range a.Steps {
		place, _ := slices.BinarySearch(times, float64(step))
		arrivals = append(arrivals, times[place])
	}
	return arrivals
}

// lowersAddition is true of a further part that has less for some time and date of issue than a ledger has. It may
// well hold only the rest of that date's rows.
func (d *Dataset) lowersAddition(p *Part) bool {
	stepAt := d.stepsByTime()
	for _, c := range p.Numbers {
		for row := 0; row < len(p.Issues) && d.Schema().Column(c.Name).AcrossIssues == "sum"; row++ {
			step, isKnown := stepAt[clockTimeAt(p.Times, int(p.timeOf[row]))]
			if isKnown && c.Values[row] < d.issued[c.Name].at(int(p.Series[row]), p.Issues[row], step) {
				return true
			}
		}
	}
	return false
}

// lostEntry tells of an addition that a further part lacks, though it repeats most of the others of its series, times
// and dates of issue. That one has been moved or deleted, and would stay. It is empty if there is none.
func (d *Dataset) lostEntry(p *Part) string {
	if !d.Schema().IsLedger() {
		return ""
	}
	type entry struct {
		issueKey
		step int
	}
	stepAt, given, hasSeries := d.stepsByTime(), map[entry]bool{}, map[int]bool{}
	from, to, firstStep := int64(math.MaxInt64), int64(math.MinInt64), math.MaxInt
	for row, of := range p.Issues {
		if step, isKnown := stepAt[clockTimeAt(p.Times, int(p.timeOf[row]))]; isKnown && of.IsForecast {
			given[entry{issueKey{int(p.Series[row]), of.Time}, step}] = true
			hasSeries[int(p.Series[row])] = true
			from = min(from, of.Time)
			to = max(to, of.Time)
			firstStep = min(firstStep, step)
		}
	}
	var repeated int
	var lost []int // steps
	for i, earlier := range d.parts {
		for row, of := range earlier.Issues {
			e := entry{issueKey{int(earlier.Series[row]), of.Time}, int(d.steps[i][earlier.timeOf[row]])}
			switch {
			case !of.IsForecast || !hasSeries[e.series] || of.Time < from || of.Time > to || e.step < firstStep:
			case given[e]:
				repeated++
			default:
				lost = append(lost, e.step)
			}
		}
	}
	if lost == nil || repeated <= len(lost) {
		return ""
	}
	return "the file repeats the ledger, but lacks an entry for " + table.ShortLabel(d.Timeline.Label(lost[0])) +
		". That would still count; to take it back or move it, keep its row and book its negative"
}
