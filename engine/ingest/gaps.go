package ingest

import (
	"slices"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/note"
	"github.com/prequel/prequel/engine/table"
)

// checkSpacing refuses a timeline that is too large to hold. Unless the gaps option says that gaps
// are meant, it also doubts one that is nearly all gaps, or whose first or last time stands far apart.
func checkSpacing(t *table.Table, stepOf []int64, gaps string) error {
	columns := len(t.Columns)
	meant := []fault.Choice{
		fault.Answer("The steps between are missing", "gaps", "missing"),
		fault.Answer("The steps between are zero", "gaps", "zero"),
	}
	steps := slices.Compact(slices.Sorted(slices.Values(stepOf)))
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
	if t.Steps > max(sparsest*len(steps), 400) && gaps == "" {
		return fault.Ask(append(meant, fault.Answer("Ignore the times and take the rows in order", "time", "none")),
			"the times are not evenly spaced: %d of them would need %d steps of %s between %s and %s; "+
				"correct any mistyped time, set step to round them, "+
				"set gaps=missing or gaps=zero if the steps between are meant, or set time=none to take the "+
				"rows in order",
			len(steps), t.Steps, t.Timeline.Step(), t.Timeline.Label(0), t.Timeline.Label(t.Steps-1))
	}
	if t.Steps > MaxRows || float64(t.Steps)*float64(len(t.Series))*float64(max(columns, 1)) > table.MaxValues {
		return fault.New(fault.TooLarge, "%d time steps of %s, for %d series and %s, are beyond the limit of %d "+
			"steps or %d values; set a longer step, or keep fewer rows, series or columns",
			t.Steps, t.Timeline.Step(), len(t.Series), fault.Count(columns, "column"), MaxRows, table.MaxValues)
	}
	return nil
}

// fillGaps notes the steps within a series that have no row. Under "zero" it gives them zeros, and
// so too the steps after a series' last row, up to the newest that any series has filled in whole.
func (a *assembly) fillGaps(gaps string) {
	if gaps == "zero" {
		a.lengthenToPresent()
	}
	var count, longest, longestStart int
	for i, s := range a.Series {
		var run int
		for place, hasRow := range a.occupied[i] {
			if hasRow {
				run = 0
				continue
			}
			count++
			run++
			if run > longest {
				longest = run
				longestStart = s.Start + place + 1 - run
			}
			for column := 0; column < len(s.Numbers) && gaps == "zero"; column++ {
				s.Numbers[column][place] = 0
			}
		}
	}
	steps := note.Count(count, "time step")
	if count > 0 && gaps == "zero" {
		a.notes.Add("gaps_zero", "Took %s with no row as zero, in every column.", steps)
	} else if count > 0 {
		a.notes.Add("gaps_missing",
			"Treated %s with no row as missing; the longest run is %d, from %s. If they mean zero, set gaps=zero.",
			steps, longest, a.Timeline.Label(longestStart))
	}
}

func (a *assembly) lengthenToPresent() {
	var present int
	for series := range a.Series {
		present = max(present, a.Present(series, nil))
	}
	for i, s := range a.Series {
		more := max(present-s.Start-len(a.occupied[i]), 0)
		a.occupied[i] = append(a.occupied[i], make([]bool, more)...)
		for column, values := range s.Numbers {
			s.Numbers[column] = append(values, table.Gaps(more)...)
		}
	}
}
