package dataset

import (
	"math"
	"slices"

	"github.com/prequel/prequel/engine/fault"
)

// place puts a file's rows in time order on a regular timeline, with NaN in the gaps.
func place(r *rows) (*Table, error) {
	timeline, stepOf := fitTimeline(r.stamps)
	steps := slices.Max(stepOf) + 1
	if err := checkSpacing(r, timeline, stepOf, steps); err != nil {
		return nil, err
	}
	lineAt := make([]int, steps)
	for row, step := range stepOf {
		if lineAt[step] != 0 {
			return nil, fault.Invalidf("lines %d and %d have the same time, %s; keep one row for each time, or set time=none to take the rows in order",
				lineAt[step], r.lines[row], timeline.Label(int(step)))
		}
		lineAt[step] = r.lines[row]
	}

	table := &Table{Timeline: timeline, Steps: int(steps), Series: []string{""}}
	for _, c := range r.columns {
		values := slices.Repeat([]float64{math.NaN()}, table.Steps)
		for row, step := range stepOf {
			values[step] = c.values[row]
		}
		table.Columns = append(table.Columns, Column{c.name, [][]float64{values}})
	}
	if !slices.IsSorted(stepOf) {
		r.notes.add("Sorted the rows by time.")
	}
	if timeline.unit == weekdays {
		r.notes.add("The rows are weekdays only, so weekends are not counted as gaps.")
	}
	if gaps := table.Steps - len(stepOf); gaps > 0 {
		r.notes.add("Treated %s with no row as missing.", count(gaps, "time step"))
	}
	table.Summary = Summary{Rows: len(stepOf), Steps: table.Steps, Columns: r.summaries, Notes: append([]string{}, r.notes...)}
	if r.timeColumns != nil {
		table.Summary.Time = &TimeSummary{r.timeColumns, timeline.Label(0), timeline.Label(table.Steps - 1), timeline.Step()}
	}
	return table, nil
}

// checkSpacing refuses a timeline that would be nearly all gaps, or too large to hold.
func checkSpacing(r *rows, timeline Timeline, stepOf []int64, steps int64) error {
	const sparsest = 10 // steps for each row
	if steps > sparsest*int64(len(stepOf)) {
		return fault.Invalidf("the times are not evenly spaced: %s would need %d steps of %s between %s and %s; "+
			"correct any mistyped time, round the times to a regular step, or set time=none to take the rows in order",
			count(len(stepOf), "row"), steps, timeline.Step(), timeline.Label(0), timeline.Label(int(steps-1)))
	}
	if steps*int64(len(r.columns)) > MaxCells {
		return fault.New(fault.TooLarge, "%d time steps of %s are more than the limit of %d values; keep fewer rows or columns",
			steps, count(len(r.columns), "column"), MaxCells)
	}
	return nil
}
