package amortize

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/formula"
	"github.com/prequel/prequel/engine/note"
)

// mostSets bounds the data sets of one job.
const mostSets = 100_000

// readSets turns the table into data sets of the model. Its layout is long, with a model's row in
// each row, or wide, with a data set in each. What could be read in two ways is refused.
func (r *columns) readSets() (sets []formula.Data, err error) {
	m := r.model
	found, err := r.findAll(slices.Concat(m.Inputs, m.Observed))
	if err != nil {
		return nil, err
	}
	inputs, observed := found[:len(m.Inputs):len(m.Inputs)], found[len(m.Inputs):]
	rest := r.without(append(inputs, r.timeColumn()))
	if !r.trusted {
		rest = slices.DeleteFunc(rest, r.isIndex)
	}
	switch {
	case !slices.Contains(observed, ""):
		sets, err = r.readLong(inputs, observed)
	case m.IsIndexed():
		err = fault.Invalidf("the data has no column %s to observe; its columns are %s",
			fault.Quote(m.Observed[slices.Index(observed, "")]), fault.List(r.unused(nil)))
	case slices.Max(observed) != "":
		err = r.wrongShape()
	case len(rest) == len(m.Observed):
		r.notes.Add("columns_by_position", "Took the columns %s for %s.", note.List(rest), note.List(m.Observed))
		sets, err = r.readLong(inputs, rest)
	default:
		sets, err = r.readWide(inputs, rest)
	}
	if err == nil && slices.Max(observed) == "" {
		err = r.checkPositions(rest)
	}
	if err == nil {
		r.nameRows(sets)
	}
	if err == nil && len(sets) > mostSets {
		err = fault.New(fault.TooLarge, "the file has %d data sets, and the limit is %d", len(sets), mostSets)
	}
	for i := 0; i < len(sets) && err == nil; i++ {
		err = r.complete(sets[i])
	}
	if unused := r.unused(r.read); unused != nil {
		r.notes.Add("columns_unused", "The model has no use for %s.", note.List(unused))
	}
	if by := r.data.Summary.Series; by != nil && by.Columns[0] != "dataset" {
		r.notes.Add("sets_found", "Took %s from %s.", note.Count(len(sets), "data set"), note.List(by.Columns))
	}
	return sets, err
}

func (r *columns) wrongShape() error {
	m, wide := r.model, ""
	if m.Design.Rows > 1 {
		wide = fmt.Sprintf("a data set in each row, as %d numbers; or ", m.Design.Rows*len(m.Observed))
	}
	needed := fault.List(slices.Concat(m.Indices, m.Inputs, m.Observed))
	if m.Simulate == nil {
		return fault.Invalidf("the data and the simulations differ: the data's numeric columns are %s, and the "+
			"simulations "+
			"have %s besides their parameters. Remove from the simulations what was not observed, or give the data "+
			"%sthe same columns", fault.List(r.names), needed, wide)
	}
	var cure string
	if label, found := r.doubtful(r.without(slices.Concat(m.Inputs, m.Observed))); found {
		cure = fmt.Sprintf("; if %s names the data sets, set series=%[1]s", fault.Quote(label))
	}
	return fault.Invalidf("the data has the wrong shape: its %d numeric columns are %s. "+
		"The model needs %sthe columns %s, "+
		"with a column `dataset` where a data set has several rows%s", len(r.names), fault.List(r.names),
		wide, needed, cure)
}

// eventFlags are the columns that mark a row as having no observation, in NONMEM's layout.
func (r *columns) eventFlags() (names []string) {
	for _, name := range r.names {
		if (strings.EqualFold(name, "MDV") || strings.EqualFold(name, "EVID")) && !r.inModel(name) {
			names = append(names, name)
			r.notes.Add("event_flags", "Took the rows where %s is not 0 as having no observation.", name)
		}
	}
	return names
}

func (r *columns) readLong(inputs, observed []string) (sets []formula.Data, err error) {
	m := r.model
	n := len(inputs)
	t := slices.Index(r.model.Inputs, formula.Time)
	indices, err := r.findIndices()
	if err != nil {
		return nil, err
	}
	flags, clock := r.eventFlags(), r.clockColumn()
	used := slices.Concat(inputs, observed, flags, indices, clock)
	groups := r.rows(used)
	if err := r.numberOutcomes(groups, n, observed); err != nil {
		return nil, err
	}
	by := r.data.Summary.Series
	unused := r.unused(used)
	if i, spare := slices.Index(inputs, ""), slices.DeleteFunc(r.without(used), unnamed); i >= 0 && len(spare) > 0 {
		var cure string
		if m.Design.Rows > 0 {
			cure = ", or remove them to take the formula's values"
		}
		return nil, fault.Invalidf("the data has no column %s, and has no use for %s; rename the one that it is%s",
			fault.Quote(m.Inputs[i]), fault.List(spare), cure)
	}
	if by == nil && m.Design.Rows == 1 && !m.IsOrdered() && !r.isPooled {
		groups = slices.Collect(slices.Chunk(groups[0], 1))
		r.notes.Add("rows_are_sets", "Took each row for a data set. To join rows into one, give them a "+
			"column `dataset`, or set pool_rows.")
	} else if err := r.checkIndex(); err != nil {
		return nil, err
	}
	for i, rows := range groups {
		d := formula.Data{ID: strconv.Itoa(i + 1), Rows: len(rows)}
		if by != nil {
			d.ID = r.data.Series[i].Name()
		}
		if when := r.timeColumn(); len(rows) > 1 && when != "" && !m.IsOrdered() && !r.isPooled {
			return nil, fault.Invalidf("the rows have times, in %s, and the model would pool them as exchangeable; "+
				"declare `input t` and use it, or remove that column", fault.Quote(when))
		}
		if unused != nil && (by == nil || len(by.Columns) == 1 && !strings.EqualFold(by.Columns[0], "dataset")) &&
			!r.isPooled && !m.TakesSteps() && r.seemsSeveral(rows, t) {
			return nil, fault.Invalidf("the %d rows of data set %s may be several data sets, told apart by %s; name "+
				"each row's in a column `dataset`, set series to all the columns that do, or set pool_rows if they "+
				"are one",
				len(rows), fault.Quote(d.ID), fault.List(unused))
		}
		if t >= 0 {
			d.FileRows = sortByTime(rows, t)
		}
		if clock != nil {
			d.FileRows = nil
			rows, err = r.asSteps(d.ID, rows, n)
			d.Rows = len(rows)
		}
		if err == nil {
			d.Labels, err = r.labelsOf(d.ID, rows, n+len(observed)+len(flags), indices)
		}
		if err != nil {
			return nil, err
		}
		for _, row := range rows {
			values := row[n:][:len(observed)]
			if slices.ContainsFunc(row[n+len(observed):][:len(flags)], func(flag float64) bool { return flag > 0 }) {
				values = slices.Repeat([]float64{math.NaN()}, len(observed))
			}
			d.Inputs = append(d.Inputs, row[:n]...)
			d.Values = append(d.Values, values...)
		}
		if err := r.supply(&d, inputs); err != nil {
			return nil, err
		}
		sets = append(sets, d)
	}
	return sets, nil
}

// sortByTime returns the place that each row had before.
func sortByTime(rows [][]float64, t int) (places []int) {
	unsorted := slices.Clone(rows)
	for place := range rows {
		places = append(places, place)
	}
	slices.SortStableFunc(places, func(a, b int) int { return cmp.Compare(unsorted[a][t], unsorted[b][t]) })
	for row, place := range places {
		rows[row] = unsorted[place]
	}
	return places
}

// seemsSeveral is true of rows whose times start again or mostly repeat or, without times, of more unnamed rows
// than the design has.
func (r *columns) seemsSeveral(rows [][]float64, t int) bool {
	if t < 0 {
		return r.data.Summary.Series == nil && len(rows) > max(r.model.Design.Rows, 1)
	}
	times := column(rows, t)
	if len(times) > 0 && times[0] > times[len(times)-1] {
		slices.Reverse(times)
	}
	return !slices.IsSorted(times) || len(times) > 3 && 2*len(slices.Compact(times)) <= len(rows)
}

// supply gives a data set the design's values of the inputs that have no column.
func (r *columns) supply(d *formula.Data, inputs []string) error {
	m, n := r.model, len(inputs)
	for i, column := range inputs {
		if column == "" && d.ID == cmp.Or(r.data.Series[0].Name(), "1") {
			r.notes.Add("design_inputs", "The data gives no %s, so the formula's values are taken.",
				note.Quote(m.Inputs[i]))
		}
		for row := 0; column == "" && row < d.Rows; row++ {
			switch {
			case !math.IsNaN(m.Defaults[i]):
				d.Inputs[row*n+i] = m.Defaults[i]
			case d.Rows == m.Design.Rows || m.TakesSteps() && d.Rows < m.Design.Rows:
				d.Inputs[row*n+i] = m.Design.Inputs[row*n+i]
			default:
				return fault.Invalidf("the data needs a column %s of numbers, which data set %s has %d rows of; "+
					"the numeric columns are %s",
					fault.Quote(m.Inputs[i]), fault.Quote(d.ID), d.Rows, fault.List(r.names))
			}
		}
	}
	return nil
}

// complete refuses a data set that lacks what the model cannot do without.
func (r *columns) complete(d formula.Data) error {
	n := len(r.model.Inputs)
	present := func(v float64) bool { return !math.IsNaN(v) }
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
