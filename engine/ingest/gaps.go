package ingest

import (
	"slices"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/ingest/infer"
	"github.com/prequel/prequel/engine/note"
	"github.com/prequel/prequel/engine/table"
)

// checkSpacing refuses a timeline that is too large to hold. Unless the gaps option says that gaps
// are meant, it also doubts one that is nearly all gaps, or whose first or last time stands far apart.
func checkSpacing(t *table.Table, stepOf []int64, lengths []int, gaps string) error {
	columns := len(t.Columns)
	meant := []fault.Choice{
		fault.Answer("The steps between are missing", "gaps", "missing"),
		fault.Answer("The steps between are zero", "gaps", "zero"),
	}
	steps := slices.Clone(stepOf)
	slices.Sort(steps)
	steps = slices.Compact(steps)
	if n := len(steps); n > 2 && gaps == "" {
		for _, end := range [][2]int64{{steps[n-1], steps[n-2]}, {steps[0], steps[1]}} {
			if gap := max(end[0]-end[1], end[1]-end[0]); gap > 300 && 3*gap > steps[n-1] {
				return fault.Ask(meant, "the time %s is %d steps from the nearest other, %s; "+
					"correct it if it is mistyped, or else set gaps=missing",
					t.Timeline.Label(int(end[0])), gap, t.Timeline.Label(int(end[1])))
			}
		}
	}
	const sparsest = 10 // steps for each time that has a row
	var spanned int     // by the series, which may lie years apart
	for _, length := range lengths {
		spanned += length
	}
	if min(t.Steps, spanned) > max(sparsest*len(steps), 400) && gaps == "" {
		return fault.Ask(append(meant, fault.Answer("Ignore the times and take the rows in order", "time", "none")),
			"the times are not evenly spaced: %d of them would need %d steps of %s between %s and %s; "+
				"correct any mistyped time, set step to round them, "+
				"set gaps=missing or gaps=zero if the steps between are meant, or set time=none to take the "+
				"rows in order",
			len(steps), t.Steps, t.Timeline.Step(), t.Timeline.Label(0), t.Timeline.Label(t.Steps-1))
	}
	if t.Steps > table.MaxSteps || float64(t.Steps)*float64(len(t.Series))*float64(max(columns, 1)) > table.MaxValues {
		return fault.New(fault.TooLarge, "%d time steps of %s, for %d series and %s, are beyond the limit of %d "+
			"steps or %d values; set a longer step, or keep fewer rows, series or columns",
			t.Steps, t.Timeline.Step(), len(t.Series), fault.Count(columns, "column"), table.MaxSteps, table.MaxValues)
	}
	return nil
}

// noteMissing tells of the steps with no row that are not read as zero.
func (a *assembly) noteMissing(z zeros) {
	var missing, longest, longestStart int
	for series, s := range a.Series {
		var run int
		for place, hasRow := range a.occupied[series] {
			if _, isZero := slices.BinarySearch(z.steps[series], s.Start+place); hasRow || isZero {
				run = 0
				continue
			}
			missing++
			if run++; run > longest {
				longest, longestStart = run, s.Start+place+1-run
			}
		}
	}
	if missing > 0 {
		a.notes.Add("gaps_missing",
			"Treated %s with no row as missing; the longest run is %d, from %s. If they mean zero, set gaps=zero.",
			note.Count(missing, "time step"), longest, a.Timeline.Label(longestStart))
	}
}

// doubtGaps asks if the steps with no row look like zeros that were not written: a counted column is never zero, and
// has scattered gaps among values that come close to it.
func (a *assembly) doubtGaps(counted []int) error {
	form := a.parts[0].schema
	for _, column := range counted {
		name := a.Columns[column]
		isZero := func(values []float64) bool { return slices.Contains(values, 0) }
		if a.Grid != nil || !form.Column(name).IsCounted || slices.ContainsFunc(a.Numbers(column), isZero) {
			continue
		}
		for series, s := range a.Series {
			if !slices.Contains(a.occupied[series], false) {
				continue
			}
			if infer.LookLikeZeros(a.countScatteredGaps(series), s.Numbers[column], form.Duplicates == "sum") {
				return fault.Ask([]fault.Choice{
					fault.Answer("There was none: they are zero", "gaps", "zero_to_now"),
					fault.Answer("They were not recorded: they are missing", "gaps", "missing"),
				}, "%s is never zero, and %s%s have no row. Was there none on those, or was it not recorded? Set "+
					"gaps=zero_to_now if they are zero, or gaps=missing", fault.Quote(name),
					fault.Count(len(a.occupied[series])-countTrue(a.occupied[series]), "time step"), ofSeries(&s))
			}
		}
	}
	return nil
}

// countScatteredGaps counts a series' runs of steps with no row, so that an outage is one. It passes over the times of
// the week at which the series never has a row.
func (a *assembly) countScatteredGaps(series int) (gaps int) {
	slotOf := func(place int) int64 {
		if stride := a.Timeline.Stride(); !a.Timeline.IsCalendar() || stride == 0 || stride > day {
			return 0
		}
		return a.Timeline.Clock(a.Series[series].Start+place).UnixMicro() % (7 * day)
	}
	isOpen := map[int64]bool{}
	for place, hasRow := range a.occupied[series] {
		if hasRow {
			isOpen[slotOf(place)] = true
		}
	}
	var isInGap bool
	for place, hasRow := range a.occupied[series] {
		if !hasRow && !isInGap && isOpen[slotOf(place)] {
			gaps++
			isInGap = true
		}
		isInGap = isInGap && !hasRow
	}
	return gaps
}
