package amortize

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/prequel/prequel/engine/dataset"
	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/formula"
)

// mostSets bounds the data sets of one job.
const mostSets = 100_000

// setReader turns a table into data sets of a model. Its layout is wide, with a data set in each
// row, or long, with a model's row in each.
type setReader struct {
	model *formula.Model
	table *dataset.Table
	names []string // of the columns that are left to match
	notes []string
}

func newSetReader(m *formula.Model, table *dataset.Table) *setReader {
	r := &setReader{model: m, table: table}
	for _, c := range table.Summary.Columns {
		if c.Type == "number" || c.Type == "empty" && !strings.HasPrefix(c.Name, "column ") || c.Type != "text" && slices.Contains(slices.Concat(m.Parameters, m.Inputs, m.Observed), c.Name) {
			r.names = append(r.names, c.Name)
		}
	}
	return r
}

func (r *setReader) notef(format string, args ...any) {
	r.notes = append(r.notes, fmt.Sprintf(format, args...))
}

// find returns the column of a name, in any case, or "".
func (r *setReader) find(name string) string {
	for _, matches := range []func(string) bool{
		func(column string) bool { return column == name },
		func(column string) bool { return strings.EqualFold(column, name) },
		func(column string) bool { return name == formula.Time && dataset.TimeName.MatchString(column) },
	} {
		if i := slices.IndexFunc(r.names, matches); i >= 0 {
			return r.names[i]
		}
	}
	return ""
}

func (r *setReader) findAll(names []string) (columns []string, found int) {
	for _, name := range names {
		if columns = append(columns, r.find(name)); r.find(name) != "" {
			found++
		}
	}
	return columns, found
}

// without returns the columns that are left when some are taken.
func (r *setReader) without(taken []string) []string {
	return slices.DeleteFunc(slices.Clone(r.names), func(name string) bool { return slices.Contains(taken, name) })
}

// rows returns the values of some columns, by series and row. It leaves out rows that have none.
func (r *setReader) rows(names []string) [][][]float64 {
	columns := make([]dataset.Column, len(names))
	for i, name := range names {
		columns[i], _ = r.table.Column(name) // One that is absent or empty has no values.
	}
	all := make([][][]float64, len(r.table.Series))
	for series := range all {
		for step := range r.table.Steps {
			row, filled := slices.Repeat([]float64{math.NaN()}, len(names)), false
			for i, c := range columns {
				if c.Values != nil && !math.IsNaN(c.Values[series][step]) {
					row[i], filled = c.Values[series][step], true
				}
			}
			if filled || r.table.Summary.Series == nil {
				all[series] = append(all[series], row)
			}
		}
	}
	return all
}

// timeColumn is one that says when rows were measured, and that the model has no use for.
func (r *setReader) timeColumn() string {
	for _, c := range r.table.Summary.Columns {
		if dataset.TimeName.MatchString(c.Name) && !slices.Contains(slices.Concat(r.model.Parameters, r.model.Inputs, r.model.Observed), c.Name) {
			return c.Name
		}
	}
	return ""
}

func (r *setReader) read() (sets []formula.Data, err error) {
	m := r.model
	inputs, foundInputs := r.findAll(m.Inputs)
	observed, foundObserved := r.findAll(m.Observed)
	rest := r.without(append(slices.Clone(inputs), r.timeColumn()))
	switch width := m.Design.Rows * len(m.Observed); {
	case foundObserved == len(m.Observed):
		sets, err = r.readLong(inputs, observed)
	case foundObserved > 0:
		err = r.wrongShape()
	case len(rest) == len(m.Observed):
		r.notef("Took the columns %s for %s.", fault.List(rest), fault.List(m.Observed))
		sets, err = r.readLong(inputs, rest)
	case len(rest) == width, foundInputs < len(m.Inputs) && r.headerTimes(rest) != nil:
		sets, err = r.readWide(inputs, rest)
	default:
		err = r.wrongShape()
	}
	if err == nil && len(sets) > mostSets {
		err = fault.New(fault.TooLarge, "the file has %d data sets, and the limit is %d", len(sets), mostSets)
	}
	for i := 0; i < len(sets) && err == nil; i++ {
		err = r.complete(sets[i])
	}
	return sets, err
}

func (r *setReader) wrongShape() error {
	m, wide := r.model, ""
	if m.Design.Rows > 1 {
		wide = fmt.Sprintf("a data set in each row, as %d numbers; or ", m.Design.Rows*len(m.Observed))
	}
	return fault.Invalidf("the data has the wrong shape: its %d numeric columns are %s. The model needs %sthe columns %s, with a column `dataset` where a data set has several rows",
		len(r.names), fault.List(r.names), wide, fault.List(slices.Concat(m.Inputs, m.Observed)))
}

func (r *setReader) readLong(inputs, observed []string) (sets []formula.Data, err error) {
	m, n := r.model, len(inputs)
	groups, ids := r.rows(slices.Concat(inputs, observed)), r.table.Series
	if ungrouped := r.table.Summary.Series == nil; ungrouped && m.Design.Rows == 1 && !slices.Contains(m.Inputs, formula.Time) {
		groups, ids = slices.Collect(slices.Chunk(groups[0], 1)), nil
		r.notef("Took each row for a data set. To join rows into one, give them a column `dataset`.")
	} else if ungrouped {
		ids = nil
	}
	for i, rows := range groups {
		if when := r.timeColumn(); len(rows) > 1 && when != "" && !slices.Contains(m.Inputs, formula.Time) {
			return nil, fault.Invalidf("the rows have times, in %s, and the model would pool them as exchangeable; declare `input t` and use it, or remove that column", fault.Quote(when))
		}
		if t := slices.Index(m.Inputs, formula.Time); t >= 0 {
			slices.SortStableFunc(rows, func(a, b []float64) int { return cmp.Compare(a[t], b[t]) })
		}
		d := formula.Data{ID: strconv.Itoa(i + 1), Rows: len(rows)}
		if ids != nil {
			d.ID = ids[i]
		}
		for _, row := range rows {
			d.Inputs, d.Values = append(d.Inputs, row[:n]...), append(d.Values, row[n:]...)
		}
		if err := r.supply(&d, inputs); err != nil {
			return nil, err
		}
		sets = append(sets, d)
	}
	return sets, nil
}

// supply gives a data set the design's values of the inputs that have no column.
func (r *setReader) supply(d *formula.Data, inputs []string) error {
	m, n := r.model, len(inputs)
	for i, column := range inputs {
		for row := 0; column == "" && row < d.Rows; row++ {
			switch {
			case !math.IsNaN(m.Defaults[i]):
				d.Inputs[row*n+i] = m.Defaults[i]
			case d.Rows == m.Design.Rows:
				d.Inputs[row*n+i] = m.Design.Inputs[row*n+i]
			default:
				return fault.Invalidf("the data needs a column %s of numbers, which data set %s has %d rows of; the numeric columns are %s",
					fault.Quote(m.Inputs[i]), fault.Quote(d.ID), d.Rows, fault.List(r.names))
			}
		}
	}
	return nil
}

var lastNumber = regexp.MustCompile(`(\d+(?:\.\d+)?)\D*$`)

// headerTimes reads times from names such as m30 and m60. Names that only count the columns give none.
func (r *setReader) headerTimes(names []string) (times []float64) {
	if len(r.model.Observed) > 1 || len(names) < 2 || !slices.Contains(r.model.Inputs, formula.Time) {
		return nil
	}
	for _, name := range names {
		parts := lastNumber.FindStringSubmatch(name)
		if parts == nil {
			return nil
		}
		t, _ := strconv.ParseFloat(parts[1], 64)
		times = append(times, t)
	}
	if slices.Min(times) <= 1 && slices.Max(times)-slices.Min(times) == float64(len(times)-1) {
		return nil
	}
	return times
}

func (r *setReader) readWide(inputs, values []string) (sets []formula.Data, err error) {
	m, n, t, times := r.model, len(inputs), slices.Index(r.model.Inputs, formula.Time), r.headerTimes(values)
	inputs = slices.Clone(inputs)
	order := make([]int, len(values))
	for i := range order {
		order[i] = i
	}
	if t >= 0 {
		inputs[t] = "" // One row's date is not the time of its values.
	}
	groups := r.rows(slices.Concat(inputs, values))
	if times != nil {
		slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(times[a], times[b]) })
		inputs[t] = "the header"
		r.notef("Took the times from the names of the columns, %s.", fault.List(values))
	}
	first := 1 // the number of the first row
	for series, rows := range groups {
		for i, row := range rows {
			d := formula.Data{ID: cmp.Or(r.table.Series[series], strconv.Itoa(i+first)), Rows: len(values) / len(m.Observed)}
			if d.Inputs = slices.Repeat(row[:n], d.Rows); len(rows) > 1 && r.table.Summary.Series != nil {
				d.ID += fmt.Sprintf(" (%d)", i+1)
			}
			for place, k := range order {
				if d.Values = append(d.Values, row[n+k]); times != nil {
					d.Inputs[place*n+t] = times[k]
				}
			}
			if err := r.supply(&d, inputs); err != nil {
				return nil, err
			} else if t >= 0 && series+i == 0 && slices.Equal(d.Values, column(slices.Collect(slices.Chunk(d.Inputs, n)), t)) {
				r.notef("Took the row of times for the header.")
				first = 0
				continue
			}
			sets = append(sets, d)
		}
	}
	return sets, nil
}

// complete refuses a data set that lacks what the model cannot do without.
func (r *setReader) complete(d formula.Data) error {
	n, present := len(r.model.Inputs), func(v float64) bool { return !math.IsNaN(v) }
	for i, name := range r.model.Inputs {
		var given []float64
		for row := range d.Rows {
			if v := d.Inputs[row*n+i]; present(v) {
				given = append(given, v)
			}
		}
		if why := r.model.Lacks(i, given, d.Rows); why != "" {
			return fault.Invalidf("data set %s: %s %s", fault.Quote(d.ID), fault.Quote(name), why)
		}
	}
	return nil
}
