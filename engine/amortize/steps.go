package amortize

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/formula"
	"github.com/prequel/prequel/engine/note"
	"github.com/prequel/prequel/engine/table"
)

// clockColumn returns the one column that times the rows of a model that takes steps, or nil.
func (r *columns) clockColumn() []string {
	name := r.timeColumn()
	if name == "" || !r.model.TakesSteps() {
		return nil
	}
	r.notes.Add("steps_timed", "Put the rows in the order of %s, with a gap for any step that has none.",
		note.Quote(name))
	return []string{name}
}

// dateLayouts are the layouts that say without doubt which date comes first.
var dateLayouts = []string{time.DateOnly, time.DateTime, time.RFC3339, "2006-01-02T15:04:05", "2006-01-02 15:04",
	"2006-01"}

// readDates turns the last value of each row, which stands for a text, into seconds.
func (r *columns) readDates(rows [][]float64, name string) error {
	texts := r.data.Levels(name)
	for _, row := range rows {
		value := &row[len(row)-1]
		text := texts[int(*value)]
		*value = math.NaN()
		for _, layout := range dateLayouts {
			if date, err := time.Parse(layout, text); err == nil {
				*value = float64(date.Unix())
			}
		}
		if math.IsNaN(*value) {
			return fault.Invalidf("the times in %s must be numbers, or dates such as 2024-05-31, and one is %s; or "+
				"remove that column, to take the rows as they come", fault.Quote(name), fault.Quote(text))
		}
	}
	return nil
}

// asSteps sorts rows by their last value, which is a time, and adds a blank one for each step that is skipped. Such a
// row has the inputs, which are its first values, of the row before. A step is the shortest time between two rows.
func (r *columns) asSteps(id string, rows [][]float64, inputs int) (steps [][]float64, err error) {
	name, last := r.timeColumn(), len(rows[0])-1
	rows = slices.DeleteFunc(rows, func(row []float64) bool { return !slices.ContainsFunc(row, table.Observed) })
	if slices.ContainsFunc(column(rows, last), math.IsNaN) {
		return nil, fault.Invalidf("data set %s: %s is blank in some rows", fault.Quote(id), fault.Quote(name))
	}
	if r.data.IsText(name) {
		if err := r.readDates(rows, name); err != nil {
			return nil, err
		}
	}
	slices.SortStableFunc(rows, func(a, b []float64) int { return cmp.Compare(a[last], b[last]) })
	step := math.Inf(1)
	for i := 1; i < len(rows); i++ {
		step = min(step, rows[i][last]-rows[i-1][last])
	}
	for i, row := range rows {
		apart := 1.0
		if i > 0 {
			apart = (row[last] - rows[i-1][last]) / step
		}
		isWhole := math.Abs(apart-math.Round(apart)) <= 0.12*apart // Months differ by that much.
		if !isWhole || float64(len(steps))+apart > 10*formula.MostRows {
			return nil, fault.Invalidf("data set %s: the model takes a step for each row, so the times in %s must be "+
				"whole steps apart, and none the same", fault.Quote(id), fault.Quote(name))
		}
		for range int(math.Round(apart)) - 1 {
			steps = append(steps, append(slices.Clone(rows[i-1][:inputs]), table.Gaps(len(row)-inputs)...))
		}
		steps = append(steps, row)
	}
	return steps, nil
}
