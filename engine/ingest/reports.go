package ingest

import (
	"maps"
	"math"
	"slices"
	"sort"

	"github.com/prequel/prequel/engine/ingest/schema"
	"github.com/prequel/prequel/engine/table"
)

// placeReports keeps each value that a column has had, if its rows say when they were reported, or if the uploads have
// made a habit of revising it.
func (a *assembly) placeReports() {
	lateness := latenessIn(a.parts)
	for column := 0; column < len(a.Columns) && a.Grid == nil; column++ {
		var bySeries [][]table.Report
		switch name := a.Columns[column]; {
		case a.issued[name] != nil && lateness[name] >= 0:
			bySeries = a.datedReports(name)
		case a.isOftenRevised(name):
			bySeries = a.uploadedReports(name)
		}
		for i, reports := range bySeries {
			s := &a.Series[i]
			if s.Reports == nil {
				s.Reports = map[string][]table.Report{}
			}
			s.Reports[a.Columns[column]] = changesIn(reports)
		}
	}
}

// latenessIn sums that of each column over some parts.
func latenessIn(parts []*Part) map[string]int {
	lateness := map[string]int{}
	for _, p := range parts {
		instantOf := func(row int) int64 { return p.Times.Instant(int(p.timeOf[row])) }
		for i := 0; i < len(p.Numbers) && p.Issues != nil; i++ {
			lateness[p.Numbers[i].Name] += p.Lateness(p.Numbers[i].Values, instantOf)
		}
	}
	return lateness
}

// valuesOf is nil for a column that the part lacks.
func (p *Part) valuesOf(column string) []float64 {
	if i := slices.IndexFunc(p.Numbers, func(c schema.Numbers) bool { return c.Name == column }); i >= 0 {
		return p.Numbers[i].Values
	}
	return nil
}

// eachValue visits the values that a part gives to a column, or withdraws.
func (a *assembly) eachValue(p int, column string, visit func(row, series, step int, value float64)) {
	part := a.parts[p]
	for row, v := range part.valuesOf(column) {
		if table.Observed(v) || part.erases && !schema.IssueAt(part.Issues, row).IsForecast {
			visit(row, int(part.Series[row]), int(a.steps[p][part.timeOf[row]]), v)
		}
	}
}

// datedReports takes a row with no date of issue as final.
func (a *assembly) datedReports(column string) [][]table.Report {
	bySeries := make([][]table.Report, len(a.Series))
	times := map[int64]float64{}
	// lags have, for each step, by how many steps the finals lagged in the upload that first had one of it.
	lags := map[int]int{}
	var newest int
	for p, part := range a.parts {
		var finals []int
		a.eachValue(p, column, func(row, series, step int, v float64) {
			time := math.Inf(1)
			if of := schema.IssueAt(part.Issues, row); of.IsForecast {
				if _, isKnown := times[of.Time]; !isKnown {
					times[of.Time] = a.inSteps(of.Time)
				}
				time = times[of.Time]
				newest = max(newest, step)
			} else {
				finals = append(finals, step)
			}
			report := table.Report{Step: step, Time: max(time, float64(step)), Value: v}
			bySeries[series] = append(bySeries[series], report)
		})
		slices.Sort(finals)
		for _, step := range finals {
			if _, exists := lags[step]; !exists {
				lags[step] = max(newest-finals[len(finals)-1], 0)
			}
		}
	}
	arrivals := arrivalsOf(bySeries, a.Steps)
	for i := range bySeries {
		bySeries[i] = lastOfEachTime(bySeries[i])
		dateFinals(bySeries[i], arrivals, lags)
		if rule := a.Schema().Column(column).AcrossIssues; rule != "" {
			accumulate(bySeries[i], rule)
		}
	}
	return bySeries
}

// arrivalsOf has, for each step, the time at which any series first reported it or a later one. One more entry is +Inf.
func arrivalsOf(bySeries [][]table.Report, steps int) []float64 {
	arrivals := slices.Repeat([]float64{math.Inf(1)}, steps+1)
	for _, reports := range bySeries {
		for _, r := range reports {
			arrivals[r.Step] = min(arrivals[r.Step], r.Time)
		}
	}
	for step := steps - 1; step >= 0; step-- {
		arrivals[step] = min(arrivals[step], arrivals[step+1])
	}
	return arrivals
}

// dateFinals lets a backtest, and the nowcast, learn from the final values that follow dated ones. Each is taken to
// have lagged as far as the newest of its upload did, and to have come after the last dated one.
func dateFinals(reports []table.Report, arrivals []float64, lags map[int]int) {
	for i := 1; i < len(reports); i++ {
		if r, before := &reports[i], reports[i-1]; r.Step == before.Step && math.IsInf(r.Time, 1) {
			next := sort.Search(len(arrivals), func(step int) bool { return arrivals[step] > before.Time })
			r.Time = arrivals[min(max(r.Step+lags[r.Step], next), len(arrivals)-1)]
		}
	}
}

// reportZeros is for a column in which a step with no row means zero. Each of its steps then stood at zero from its
// arrival until its first row came.
func (a *assembly) reportZeros(column int) {
	name := a.Columns[column]
	if !slices.ContainsFunc(a.Series, func(s table.Series) bool { return s.Reports[name] != nil }) {
		return
	}
	bySeries := make([][]table.Report, len(a.Series))
	for i, s := range a.Series {
		bySeries[i] = s.Reports[name]
	}
	arrivals := arrivalsOf(bySeries, a.Steps)
	if a.Schema().Column(name).AcrossIssues == "sum" && a.zerosReachThePresent() {
		arrivals = a.bookingArrivals()
	}
	for i, reports := range bySeries {
		s, recorded := &a.Series[i], a.recorded.Series[i].Values(column)
		var all []table.Report
		for step := s.Start; step < s.End() && !math.IsInf(arrivals[step], 1); step++ {
			first, hasReport := slices.BinarySearchFunc(reports, step, func(r table.Report, step int) int {
				return r.Step - step
			})
			isFilled := s.Values(column).At(step) == 0 && !table.Observed(recorded.At(step))
			if hasReport && reports[first].Time > arrivals[step] || !hasReport && isFilled {
				all = append(all, table.Report{Step: step, Time: arrivals[step]})
			}
		}
		if all != nil {
			s.Reports = maps.Clone(s.Reports)
			s.Reports[name] = changesIn(lastOfEachTime(append(all, reports...)))
		}
	}
}

// inSteps places an instant on the timeline.
func (a *assembly) inSteps(instant int64) float64 {
	const farthest = 100_000
	step := sort.Search(a.Steps+farthest, func(step int) bool { return a.Timeline.Instant(step+1) > instant })
	from, to := a.Timeline.Instant(step), a.Timeline.Instant(step+1)
	return float64(step) + float64(instant-from)/float64(to-from)
}

// isOftenRevised is true once three of any eight uploads in a row have changed values. Fewer are corrections of slips.
func (a *assembly) isOftenRevised(column string) bool {
	const fewest, within = 3, 8
	if len(a.parts) <= fewest {
		return false
	}
	values := make([][]float64, len(a.Series))
	for i, steps := range a.occupied {
		values[i] = table.Gaps(len(steps))
	}
	var revising []int
	for p := range a.parts {
		var revises bool
		a.eachValue(p, column, func(row, series, step int, v float64) {
			if was := &values[series][step-a.Series[series].Start]; !schema.IssueAt(a.parts[p].Issues, row).IsForecast {
				revises = revises || table.Observed(*was) && table.Observed(v) && *was != v
				*was = v
			}
		})
		if revises {
			revising = append(revising, p)
		}
		if len(revising) >= fewest && p-revising[len(revising)-fewest] < within {
			return true
		}
	}
	return false
}

// uploadedReports dates an upload by the newest step so far. Those that bring no newer one follow it within that step.
func (a *assembly) uploadedReports(column string) [][]table.Report {
	bySeries := make([][]table.Report, len(a.Series))
	var newest, repeats int
	for p, part := range a.parts {
		before := newest
		a.eachValue(p, column, func(_, _, step int, v float64) {
			if table.Observed(v) {
				newest = max(newest, step)
			}
		})
		repeats++
		if newest > before || p == 0 {
			repeats = 0
		}
		time := float64(newest) + float64(repeats)/float64(repeats+10)
		a.eachValue(p, column, func(row, series, step int, v float64) {
			if step <= newest && !schema.IssueAt(part.Issues, row).IsForecast {
				bySeries[series] = append(bySeries[series], table.Report{Step: step, Time: time, Value: v})
			}
		})
	}
	for i := range bySeries {
		bySeries[i] = lastOfEachTime(bySeries[i])
	}
	return bySeries
}

// lastOfEachTime puts reports in order, and keeps the last of those that share a step and a time.
func lastOfEachTime(reports []table.Report) []table.Report {
	slices.Reverse(reports)
	slices.SortStableFunc(reports, table.CompareReports)
	return slices.CompactFunc(reports, func(a, b table.Report) bool { return table.CompareReports(a, b) == 0 })
}

// changesIn takes reports in order. It keeps those that say something new.
func changesIn(reports []table.Report) (changes []table.Report) {
	for _, r := range reports {
		isFinal := math.IsInf(r.Time, 1)
		isNews := !isFinal && table.Observed(r.Value) // A value that was final at once needs no report.
		if last := len(changes) - 1; last >= 0 && changes[last].Step == r.Step {
			isNews = isFinal || r.Value != changes[last].Value
		}
		if isNews {
			changes = append(changes, r)
		}
	}
	return changes
}
