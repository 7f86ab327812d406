package amortize

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/prequel/prequel/engine/dataset"
	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/formula"
)

// columns matches those of a table with a model's names.
type columns struct {
	model *formula.Model
	table *dataset.Table
	names []string // of the numeric ones that are left to match
	read  []string // of those whose values have been taken
	notes []string
	// trusted takes columns by their position, however much like labels they look.
	trusted bool
}

func newColumns(m *formula.Model, table *dataset.Table, trusted bool) *columns {
	r := &columns{model: m, table: table, trusted: trusted}
	for _, c := range table.Summary.Columns {
		if c.Type == "number" || c.Type == "empty" && !unnamed(c.Name) || c.Type != "text" && r.inModel(c.Name) {
			r.names = append(r.names, c.Name)
		}
	}
	return r
}

// unnamed is true of the names that reading makes up, and of those that a data frame gives its index.
var unnamed = regexp.MustCompile(`^(column \d+|Unnamed: 0|index)$`).MatchString

func (r *columns) inModel(name string) bool {
	return slices.Contains(slices.Concat(r.model.Parameters, r.model.Inputs, r.model.Observed), name)
}

func (r *columns) notef(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(r.notes, note) {
		r.notes = append(r.notes, note)
	}
}

// find returns the column of a name, or "". Failing that name, it takes the one column that has it
// in another case or with a unit in brackets, or for t, that is named like a time.
func (r *columns) find(name string) (string, error) {
	var like []string
	for _, c := range r.table.Summary.Columns {
		bare, _, _ := strings.Cut(strings.ReplaceAll(c.Name, "[", "("), "(")
		if c.Name == name {
			like = []string{name}
			break
		} else if !r.inModel(c.Name) && (strings.EqualFold(strings.TrimSpace(bare), name) || name == formula.Time && dataset.TimeName.MatchString(c.Name) && !r.isWideName(c.Name)) {
			like = append(like, c.Name)
		}
	}
	switch {
	case len(like) == 0:
		return "", nil
	case len(like) > 1:
		return "", fault.Invalidf("any of the columns %s could be %s; call the right one that", fault.List(like), fault.Quote(name))
	case !slices.Contains(r.names, like[0]):
		return "", fault.Invalidf("the column %s must hold plain numbers, since it is the model's %s", fault.Quote(like[0]), fault.Quote(name))
	case like[0] != name:
		r.notef("Took the column %s for %s.", fault.Quote(like[0]), fault.Quote(name))
	}
	return like[0], nil
}

// isWideName is true of day_1 among day_2 and others.
func (r *columns) isWideName(name string) bool {
	return strings.ContainsAny(name, "0123456789") && len(r.names) > 1
}

func (r *columns) findAll(names []string) (found []string, err error) {
	found = make([]string, len(names))
	for i := 0; i < len(names) && err == nil; i++ {
		found[i], err = r.find(names[i])
	}
	return found, err
}

// unused lists the columns of any type that are not among some, but for an index.
func (r *columns) unused(used []string) (names []string) {
	for _, c := range r.table.Summary.Columns {
		if !slices.Contains(used, c.Name) && !unnamed(c.Name) && c.Type != "empty" {
			names = append(names, c.Name)
		}
	}
	return names
}

// without returns the columns that are left when some are taken.
func (r *columns) without(taken []string) []string {
	return slices.DeleteFunc(slices.Clone(r.names), func(name string) bool { return slices.Contains(taken, name) })
}

// rows returns the values of some columns, by series and row. It leaves out rows that have none.
func (r *columns) rows(names []string) [][][]float64 {
	r.read = append(r.read, names...)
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
func (r *columns) timeColumn() string {
	for _, c := range r.table.Summary.Columns {
		if dataset.TimeName.MatchString(c.Name) && !r.inModel(c.Name) && !r.isWideName(c.Name) {
			return c.Name
		}
	}
	return ""
}
