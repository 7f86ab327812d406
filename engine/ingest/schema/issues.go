package schema

import (
	"cmp"
	"math"
	"strings"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/ingest/cell"
	"github.com/prequel/prequel/engine/ingest/sheet"
	"github.com/prequel/prequel/engine/table"
)

// Issue says which forecast or report a row belongs to. The zero value is for a row of readings.
type Issue struct {
	IsForecast bool
	// Time is on the clock of the rows' Instant.
	Time   int64
	Member string

	// isLocal and isUndated say that the Time has yet to be put on that clock.
	isLocal, isUndated bool
}

// IssueAt is for a list that is nil where no row is a forecast.
func IssueAt(issues []Issue, row int) Issue {
	if issues == nil {
		return Issue{}
	}
	return issues[row]
}

// ReadIssues tells the rows of forecasts from those of readings, and from each other.
func (r *Reader) ReadIssues() error {
	issued, member := r.Sheet.Column(r.Schema.Issued), r.Sheet.Column(r.Schema.Member)
	if issued < 0 && member < 0 {
		return nil
	}
	if s := r.Schema; s.Time.Columns == nil || s.Series.AreColumns || s.Series.AreCells ||
		s.Table.Layout == sheet.Across {
		return fault.Invalidf("issued and member need a time column, and a column for each variable")
	}
	textAt := func(row, column int) string {
		if column < 0 || cell.MeansMissing(r.Sheet.Cell(row, column)) {
			return ""
		}
		return r.Sheet.Cell(row, column)
	}
	r.Issues = make([]Issue, r.Sheet.Rows())
	for row := range r.Issues {
		issue := Issue{Member: strings.Clone(textAt(row, member))}
		text := textAt(row, issued)
		issue.IsForecast = text != "" || issue.Member != ""
		issue.isUndated = issue.IsForecast && text == ""
		if text != "" && !r.readIssueTime(text, &issue) {
			return r.misfit(row, issued, "%s is not a time like the rows' own; correct it, or leave it empty in a "+
				"row of readings", fault.Quote(text))
		}
		r.Issues[row] = issue
	}
	return nil
}

// readIssueTime takes a time with no zone to be on the clock of its row.
func (r *Reader) readIssueTime(text string, issue *Issue) (ok bool) {
	if !r.Times.Calendar {
		issue.Time, ok = numberAsTime(text, Count, false)
		return ok
	}
	d, isDate := cell.ParseAnyDate(text)
	year, month, day, isPossible := d.In(r.Schema.Time.DateOrder)
	if d.ShortYear {
		year = centuries([]int{year})(year)
	}
	date, exists := cell.Civil(year, month, day)
	issue.Time = date.Add(d.Since).UnixMicro()
	issue.isLocal = !d.Zoned || r.Times.Offsets == nil && r.Schema.Time.Timezone == ""
	if !issue.isLocal {
		issue.Time -= d.Offset.Microseconds()
	}
	return isDate && isPossible && exists && (!d.Open || r.Schema.Time.DateOrder != "")
}

// dateIssues takes an ensemble with no time of issue as issued just before the first time that it covers.
func (r *Rows) dateIssues() {
	first := int64(math.MaxInt64)
	for row, issue := range r.Issues {
		if issue.isUndated {
			first = min(first, r.Times.Instant(row))
		}
	}
	for row, issue := range r.Issues {
		if issue.isUndated {
			issue.Time = first - 1
		} else if issue.isLocal {
			issue.Time -= r.Times.Shown[row] - r.Times.Instant(row)
		}
		r.Issues[row] = Issue{IsForecast: issue.IsForecast, Time: issue.Time, Member: issue.Member}
	}
}

// Moments are the rows' instants or, where some rows are forecasts, numbers that also tell those apart.
func (r *Rows) Moments() []int64 {
	type moment struct {
		instant int64
		issue   Issue
	}
	all, numbers := r.Times.Instants(), map[moment]int64{}
	for row, issue := range r.Issues {
		m := moment{all[row], issue}
		if _, isSeen := numbers[m]; !isSeen {
			numbers[m] = int64(len(numbers)) * table.Second
		}
		all[row] = numbers[m]
	}
	return all
}

// Lateness is how many more of a column's values were issued after their own times than before. Above 0 they are
// reports, and otherwise forecasts.
func (r *Rows) Lateness(values []float64, instantOf func(row int) int64) (lateness int) {
	for row := 0; row < len(values) && r.Issues != nil; row++ {
		if issue := r.Issues[row]; issue.IsForecast && table.Observed(values[row]) {
			lateness += cmp.Compare(issue.Time, instantOf(row))
		}
	}
	return lateness
}

// HasReports is true of a column whose values are mostly issued after their own times, in this file and those before.
func (r *Reader) HasReports(c Numbers) bool {
	return r.Known.Lateness[c.Name]+r.Lateness(c.Values, r.startOf) > 0
}

// startOf is the instant at which a row's step starts. A date of issue with no clock time is thus not before its day.
func (r *Reader) startOf(row int) int64 {
	shown := r.Times.Shown[row]
	return r.Times.Instant(row) - max(shown-r.Schema.Time.Rounding.Of(shown), 0)
}

func (r *Reader) checkReports() error {
	for _, c := range r.Numbers {
		if !r.HasReports(c) && r.Schema.Column(c.Name).AcrossIssues == "" {
			continue
		}
		if err := cmp.Or(r.checkDates(c), r.checkRounding(c)); err != nil {
			return err
		}
	}
	return nil
}

// checkDates refuses a report that is dated before its own time, and an addition that has no date.
func (r *Reader) checkDates(c Numbers) error {
	issued, isAdded := r.Sheet.Column(r.Schema.Issued), r.Schema.Column(c.Name).AcrossIssues == "sum"
	for row, v := range c.Values {
		switch issue := IssueAt(r.Issues, row); {
		case !table.Observed(v):
		case issue.IsForecast && issue.Time < r.startOf(row):
			return r.misfit(row, issued, "this report of %s is dated before the time that it is for; correct one of "+
				"the two", fault.Quote(c.Name))
		case !issue.IsForecast && isAdded:
			return r.misfit(row, max(issued, 0), "this addition to %s has no date in %s; give it one, or leave the "+
				"row out until it has", fault.Quote(c.Name), fault.Quote(r.Schema.Issued))
		}
	}
	return nil
}

// checkRounding refuses to combine the totals of several times. An issue may leave out those that have not changed, and
// an earlier file's are no longer known apart.
func (r *Reader) checkRounding(c Numbers) error {
	if r.Schema.Time.Rounding == (Rounding{}) || r.Schema.IsLedger() {
		return nil
	}
	timeIn := map[[2]int64]int64{} // by series and step
	for row, issue := range r.Issues {
		if !issue.IsForecast || !table.Observed(c.Values[row]) {
			continue
		}
		shown := r.Times.Shown[row]
		step := [2]int64{int64(r.Series[row]), r.Schema.Time.Rounding.Of(shown)}
		if other, exists := timeIn[step]; exists && other != shown {
			return fault.Invalidf("step: the late reports of %s cannot be combined into longer steps, since an issue "+
				"may leave out the times that it does not revise. Leave out step, and ask the job for totals by week "+
				"or month; or set reports=additions if each row has only what was added", fault.Quote(c.Name))
		}
		timeIn[step] = shown
	}
	return nil
}
