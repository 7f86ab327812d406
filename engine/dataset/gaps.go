package dataset

import (
	"fmt"
	"slices"

	"github.com/prequel/prequel/engine/fault"
)

// checkSpacing refuses a timeline that is too large to hold. Unless the gaps option says that gaps
// are meant, it also doubts one that is nearly all gaps, or whose first or last time stands far apart.
func checkSpacing(t *Table, stepOf []int64, columns int, gaps string) error {
	meant := []fault.Choice{fault.Answer("The steps between are missing", "gaps", "missing"), fault.Answer("The steps between are zero", "gaps", "zero")}
	steps := slices.Compact(slices.Sorted(slices.Values(stepOf)))
	if n := len(steps); n > 2 && gaps == "" {
		for _, end := range [][2]int64{{steps[n-1], steps[n-2]}, {steps[0], steps[1]}} {
			if gap := max(end[0]-end[1], end[1]-end[0]); gap > 300 && 3*gap > steps[n-1] {
				return fault.Ask(meant, "the time %s is %d steps from the nearest other, %s; correct it if it is mistyped, or else set gaps=missing",
					t.Timeline.Label(int(end[0])), gap, t.Timeline.Label(int(end[1])))
			}
		}
	}
	const sparsest = 10 // steps for each time that has a row
	if t.Steps > max(sparsest*len(steps), 400) && gaps == "" {
		return fault.Ask(append(meant, fault.Answer("Ignore the times and take the rows in order", "time", "none")),
			"the times are not evenly spaced: %d of them would need %d steps of %s between %s and %s; correct any mistyped time, set step to round them, "+
				"set gaps=missing or gaps=zero if the steps between are meant, or set time=none to take the rows in order",
			len(steps), t.Steps, t.Timeline.Step(), t.Timeline.Label(0), t.Timeline.Label(t.Steps-1))
	}
	if t.Steps > MaxRows || float64(t.Steps)*float64(len(t.Series))*float64(max(columns, 1)) > MaxCells {
		return fault.New(fault.TooLarge, "%d time steps of %s, for %d series and %s, are beyond the limit of %d steps or %d values; set a longer step, or keep fewer rows, series or columns",
			t.Steps, t.Timeline.Step(), len(t.Series), fault.Count(columns, "column"), MaxRows, MaxCells)
	}
	return nil
}

// fillGaps notes the steps within a series that have no row. Under "zero" it gives them zeros, and
// so too the steps after a series' last row, up to the newest that any series has filled in whole.
func (t *Table) fillGaps(occupied []bool, gaps string) {
	present := 0
	for series := range t.Series {
		present = max(present, t.present(series, nil))
	}
	count, longest, longestEnd := 0, 0, 0
	for series := range t.Series {
		has := occupied[series*t.Steps:][:t.Steps]
		end := t.Steps
		for !has[end-1] && (gaps != "zero" || end > present) {
			end--
		}
		run := 0
		for step := slices.Index(has, true); step < end; step++ {
			if has[step] {
				run = 0
				continue
			}
			if count, run = count+1, run+1; run > longest {
				longest, longestEnd = run, step
			}
			for i := 0; i < len(t.Columns) && gaps == "zero"; i++ {
				t.Columns[i].Values[series][step] = 0
			}
		}
	}
	if count > 0 && gaps == "zero" {
		t.Summary.Notes = append(t.Summary.Notes, fmt.Sprintf("Took %s with no row as zero, in every column.", fault.Count(count, "time step")))
	} else if count > 0 {
		t.Summary.Notes = append(t.Summary.Notes, fmt.Sprintf("Treated %s with no row as missing; the longest run is %d, from %s. If they mean zero, set gaps=zero.",
			fault.Count(count, "time step"), longest, t.Timeline.Label(longestEnd+1-longest)))
	}
}
