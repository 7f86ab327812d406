package amortize

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/formula"
	"github.com/prequel/prequel/engine/ingest"
	"github.com/prequel/prequel/engine/note"
	"github.com/prequel/prequel/engine/table"
)

// A label is a column of numbers that say which thing a row is of, and measure nothing.

// labelName matches what labs and simulators call their labels, beyond what reading takes for an id.
var labelName = regexp.MustCompile(`(?i)^(plate|batch|group|block|lot|cage|tank|plot|sample|specimen|trial|rep|` +
	`mouse|rat|site|station|school|clinic|` +
	`cohort|lab|draw|iter(ation)?|chain|job|task|worker|(random|rng)?[ _.]?seed|random_state)([ _.]?(id|no|number))?$`)

// isIndex is true of the first column of a data frame that was saved with its index.
func (r *columns) isIndex(name string) bool {
	all := r.data.Summary.Columns
	if name != all[0].Name || !unnamed(name) || r.inModel(name) {
		return false
	}
	hasHeader := slices.ContainsFunc(all[1:], func(c table.ColumnSummary) bool { return !unnamed(c.Name) })
	return hasHeader || all[0].Type == "id"
}

// valuesOf returns the values that a column has, series after series.
func (r *columns) valuesOf(name string) []float64 {
	column, err := r.data.Column(name)
	if err != nil { // It is absent or empty.
		return nil
	}
	return slices.DeleteFunc(slices.Concat(r.data.Numbers(column)...), math.IsNaN)
}

func allWhole(values []float64) bool {
	return len(values) > 0 && !slices.ContainsFunc(values, func(v float64) bool { return v != math.Floor(v) })
}

// countsUp is true of values such as 1, 2, 3, 4 and 1, 1, 2, 2.
func countsUp(values []float64) bool {
	for i := 1; i < len(values); i++ {
		if rise := values[i] - values[i-1]; rise != 0 && rise != 1 {
			return false
		}
	}
	return len(values) >= 4 && allWhole(values) && values[0] < values[len(values)-1]
}

// seemsLabel reports whether a column's own name and values suggest a label.
func (r *columns) seemsLabel(name string) bool {
	return labelName.MatchString(name) || ingest.IsSetName(name) || r.isIndex(name) || countsUp(r.valuesOf(name))
}

// stem is what names such as y1, y2 and y10, or a, b and c, have in common.
func stem(name string) string {
	if len(name) == 1 {
		return "#"
	}
	return numeral.ReplaceAllString(name, "#")
}

// doubtful finds, among columns that would be taken by their position, one that may be no observation.
func (r *columns) doubtful(names []string) (name string, found bool) {
	families := map[string]int{}
	var largest int
	for _, name := range names {
		families[stem(name)]++
		largest = max(largest, families[stem(name)])
	}
	fractional := func(name string) bool { return !allWhole(r.valuesOf(name)) }
	for i, name := range names {
		if families[stem(name)] > 1 && !r.isIndex(name) {
			continue
		}
		restAreFamily := largest > 1 && largest == len(names)-1
		amongFractions := !fractional(name) && slices.ContainsFunc(names, fractional)
		isCount := r.model.IsCount(i % len(r.model.Observed))
		if r.seemsLabel(name) || restAreFamily || amongFractions && !isCount {
			return name, true
		}
	}
	return "", false
}

// checkPositions refuses to take a label for an observation, just because the number of columns then fits.
func (r *columns) checkPositions(names []string) error {
	name, found := r.doubtful(names)
	if !found || r.trusted {
		return nil
	}
	return fault.Invalidf("the columns %s would be taken for %s by their position, but %s looks like a label and not "+
		"like an observation. If it names the data sets, set series=%[3]s; if it is an observation, set "+
		"trust_columns=true",
		fault.List(names), fault.List(r.model.Observed), fault.Quote(name))
}

// checkIndex refuses to pool rows whose index repeats as the ids of several data sets do.
func (r *columns) checkIndex() error {
	name := r.data.Summary.Columns[0].Name
	if r.trusted || r.data.Summary.Series != nil || !r.isIndex(name) {
		return nil
	}
	values := r.valuesOf(name)
	if runs := len(slices.Compact(slices.Clone(values))); runs < 2 || 2*runs > len(values) {
		return nil
	}
	return fault.Invalidf("the first column has no name, and its values repeat as if they named data sets. "+
		"If they do, call it dataset or set series=%s; if all rows are one data set, set "+
		"trust_columns=true", fault.Quote(name))
}

// idColumn finds a label that has no value twice, or returns "". One with a name says more than an index.
func (r *columns) idColumn() (found string) {
	for _, c := range r.data.Summary.Columns {
		isLabel := c.Type == "id" || r.isIndex(c.Name) || labelName.MatchString(c.Name)
		if !isLabel || slices.Contains(r.read, c.Name) {
			continue
		}
		values := r.valuesOf(c.Name)
		distinct := slices.Compact(slices.Sorted(slices.Values(values)))
		if len(values) > 0 && len(distinct) == len(values) && (found == "" || r.isIndex(found)) {
			found = c.Name
		}
	}
	return found
}

// nameRows gives its own ids to the data sets of a file that has one in each row, if it has any.
func (r *columns) nameRows(sets []formula.Data) {
	name := r.idColumn()
	if name == "" || r.data.Summary.Series != nil || len(sets) != r.data.Steps {
		return
	}
	column, _ := r.data.Column(name) // It has values.
	for row, id := range r.data.Series[0].Numbers[column] {
		sets[row].ID = strconv.FormatFloat(id, 'f', -1, 64)
		if math.IsNaN(id) {
			sets[row].ID = fmt.Sprint("row ", row+1)
		}
	}
	r.read = append(r.read, name)
	r.notes.Add("sets_named", "Named the data sets by %s.", note.Quote(name))
}

// labels lists the columns left to match that seem to be labels, such as a simulation's seed.
func (r *columns) labels() (labels []string) {
	for _, name := range r.names {
		if !r.trusted && r.seemsLabel(name) && name != r.timeColumn() {
			labels = append(labels, name)
		}
	}
	return labels
}
