package amortize

import (
	"regexp"
	"slices"
	"strings"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/formula"
	"github.com/prequel/prequel/engine/ingest"
	"github.com/prequel/prequel/engine/note"
	"github.com/prequel/prequel/engine/table"
)

// columns matches the columns of a table with a model's names.
type columns struct {
	model *formula.Model
	data  *table.Table
	names []string // of the numeric ones that are left to match
	read  []string // the columns whose values have been taken
	notes note.Notes
	// trusted takes columns by their position, however much like labels they look.
	trusted bool
	// isPooled says that rows belong together, whatever ids or times they have.
	isPooled bool
}

func newColumns(m *formula.Model, data *table.Table, trusted bool) *columns {
	r := &columns{model: m, data: data, trusted: trusted, isPooled: m.IsIndexed()}
	for _, c := range data.Summary.Columns {
		if c.Type == "number" || c.Type == "empty" && !unnamed(c.Name) || c.Type != "text" && r.inModel(c.Name) {
			r.names = append(r.names, c.Name)
		}
	}
	return r
}

// unnamed matches the names that reading makes up, and the names that a data frame gives its index.
var unnamed = regexp.MustCompile(`^(column \d+|Unnamed: 0|index)$`).MatchString

func (r *columns) inModel(name string) bool {
	return slices.Contains(slices.Concat(r.model.Parameters, r.model.Inputs, r.model.Observed, r.model.Indices), name)
}

// find returns the column of a name, or "". Failing that name, it takes the one column that has it
// in another case or with a unit in brackets, or for t, that is named like a time.
func (r *columns) find(name string) (string, error) {
	var like []string
	for _, c := range r.data.Summary.Columns {
		bare, _, _ := strings.Cut(strings.ReplaceAll(c.Name, "[", "("), "(")
		if c.Name == name {
			like = []string{name}
			break
		}
		if !r.inModel(c.Name) && (strings.EqualFold(strings.TrimSpace(bare), name) ||
			name == formula.Time && ingest.IsTimeName(c.Name) && !r.isWideName(c.Name)) {
			like = append(like, c.Name)
		}
	}
	switch {
	case len(like) == 0:
		return "", nil
	case len(like) > 1:
		return "", fault.Invalidf("any of the columns %s could be %s; call the right one that",
			fault.List(like), fault.Quote(name))
	case r.data.IsText(like[0]) && slices.Contains(ReadConfigFor(r.model).Texts, name):
	case !slices.Contains(r.names, like[0]) && slices.Contains(r.model.Indices, name):
		return "", r.model.IndexErrorf(name, "%s holds names, so it can be an index but no input; remove the line "+
			"`input %s`", fault.Quote(like[0]), name)
	case !slices.Contains(r.names, like[0]):
		return "", fault.Invalidf("the column %s must hold plain numbers, since it is the model's %s",
			fault.Quote(like[0]), fault.Quote(name))
	case like[0] != name:
		r.notes.Add("column_matched", "Took the column %s for %s.", note.Quote(like[0]), note.Quote(name))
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

// unused lists the columns of any type that are not among the used ones, but for an index.
func (r *columns) unused(used []string) (names []string) {
	for _, c := range r.data.Summary.Columns {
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

// rows returns the values of some columns, by series and row. A text is given as its place among the column's levels.
// It leaves out rows that have none, unless they are steps.
func (r *columns) rows(names []string) [][][]float64 {
	r.read = append(r.read, names...)
	columns, codes := make([]int, len(names)), make([][]table.Codes, len(names))
	for i, name := range names {
		columns[i], _ = r.data.Column(name) // One that is absent, empty or of text is at -1.
		if r.data.IsText(name) {
			_, codes[i] = r.data.Coded(name)
		}
	}
	all := make([][][]float64, len(r.data.Series))
	for series, s := range r.data.Series {
		for place := range s.End() - s.Start {
			row := table.Gaps(len(names))
			for i, column := range columns {
				if column >= 0 {
					row[i] = s.Numbers[column][place]
				} else if codes[i] != nil && codes[i][series].At(s.Start+place) != table.NoLevel {
					row[i] = float64(codes[i][series].At(s.Start + place))
				}
			}
			if slices.ContainsFunc(row, table.Observed) || r.data.Keys == nil || r.model.TakesSteps() {
				all[series] = append(all[series], row)
			}
		}
	}
	return all
}

// timeColumn returns a column that says when rows were measured, and that the model has no use for.
func (r *columns) timeColumn() string {
	for _, c := range r.data.Summary.Columns {
		if ingest.IsTimeName(c.Name) && !r.inModel(c.Name) && !r.isWideName(c.Name) {
			return c.Name
		}
	}
	return ""
}
