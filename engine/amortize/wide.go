package amortize

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/formula"
	"github.com/prequel/prequel/engine/ingest"
	"github.com/prequel/prequel/engine/note"
	"github.com/prequel/prequel/engine/table"
)

var numeral = regexp.MustCompile(`\d+(\.\d+)?`)

// numbersIn reads names that differ only in one number, such as day1_mm3 and day2_mm3. It also returns the text
// before that number.
func numbersIn(names []string) (numbers []float64, prefix string) {
	for _, span := range numeral.FindAllStringIndex(names[0], -1) {
		numbers, prefix = nil, names[0][:span[0]]
		for _, name := range names {
			middle, before := strings.CutPrefix(name, prefix)
			middle, after := strings.CutSuffix(middle, names[0][span[1]:])
			v, err := strconv.ParseFloat(middle, 64)
			if before && after && err == nil && numeral.FindString(middle) == middle {
				numbers = append(numbers, v)
			}
		}
		if len(numbers) == len(names) {
			return numbers, prefix
		}
	}
	return nil, ""
}

// header puts a wide file's columns in the order of their numbers, and gives those if they are
// times: that is, unless they only count the columns.
func (r *columns) header(names []string) (ordered []string, times []float64, err error) {
	if len(r.model.Observed) > 1 || len(names) < 2 || !slices.Contains(r.model.Inputs, formula.Time) ||
		unnamed(names[len(names)-1]) {
		return names, nil, nil
	}
	numbers, prefix := numbersIn(names)
	if numbers == nil && !slices.ContainsFunc(names, func(name string) bool { return !numeral.MatchString(name) }) {
		return nil, nil, fault.Invalidf("the times in the names %s cannot be read; let the names differ only in one "+
			"number, in the model's unit of time", fault.List(names))
	}
	if numbers == nil {
		return names, nil, nil
	}
	ordered = slices.Clone(names)
	times = slices.Sorted(slices.Values(numbers))
	slices.SortStableFunc(ordered, func(a, b string) int {
		return cmp.Compare(numbers[slices.Index(names, a)], numbers[slices.Index(names, b)])
	})
	counting := len(names) == r.model.Design.Rows && !ingest.IsTimeName(prefix)
	for i, t := range times {
		counting = counting && t == float64(i)+min(times[0], 1)
	}
	if counting {
		return ordered, nil, nil
	}
	r.notes.Add("times_from_names", "Took the times from the names of the columns, %s.", note.List(ordered))
	return ordered, times, nil
}

func (r *columns) readWide(inputs, values []string) (sets []formula.Data, err error) {
	m := r.model
	n := len(inputs)
	t := slices.Index(r.model.Inputs, formula.Time)
	values, times, err := r.header(values)
	if err != nil {
		return nil, err
	}
	if t >= 0 && inputs[t] != "" || len(values) == 0 || times == nil && len(values) != m.Design.Rows*len(m.Observed) {
		return nil, r.wrongShape()
	}
	groups := r.rows(slices.Concat(inputs, values))
	if times != nil {
		inputs = slices.Clone(inputs)
		inputs[t] = "the header"
	}
	first := 1 // the number of the first row
	for series, rows := range groups {
		if rows == nil { // Its one row is blank.
			rows = [][]float64{table.Gaps(n + len(values))}
		}
		for i, row := range rows {
			d := formula.Data{
				ID: cmp.Or(r.data.Series[series].Name(), strconv.Itoa(i+first)), Rows: len(values) / len(m.Observed),
				Values: row[n:],
			}
			d.Inputs = slices.Repeat(row[:n], d.Rows)
			if len(rows) > 1 && r.data.Summary.Series != nil {
				d.ID += fmt.Sprintf(" (%d)", i+1)
			}
			for place, time := range times {
				d.Inputs[place*n+t] = time
			}
			if err := r.supply(&d, inputs); err != nil {
				return nil, err
			}
			if t >= 0 && series+i == 0 && slices.Equal(d.Values, column(slices.Collect(slices.Chunk(d.Inputs, n)), t)) {
				r.notes.Add("times_as_header", "Took the row of times for the header.")
				first = 0
				continue
			}
			sets = append(sets, d)
		}
	}
	return sets, nil
}
