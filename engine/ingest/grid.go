package ingest

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/ingest/schema"
	"github.com/prequel/prequel/engine/note"
	"github.com/prequel/prequel/engine/table"
)

// MaxGridCells bounds one field.
const MaxGridCells = 65_536

// gridReader gives a reading a column for each cell of a grid.
type gridReader struct {
	reading
	options Options
}

// field is a gridded variable as a file has it.
type field struct {
	table.Grid
	times int
	// layers are the variable and then each of its covariates. One that an appended file lacks is nil.
	layers []layer
}

type layer func(time, row, column int) float64

// mostCovariates bounds the covariates of a grid.
const mostCovariates = 16

const sameDegrees = 1e-4

// eastOf is how far one longitude lies to the east of another, from 0 up to 360.
func eastOf(longitude, west float64) float64 {
	return math.Mod(math.Mod(longitude-west+sameDegrees, 360)+360, 360) - sameDegrees
}

// cutOut lists the rows and columns within the options' box. Columns that wrap round are put west to east.
func (f field) cutOut(o Options) (rows, columns []int, err error) {
	if !slices.Contains([]int{0, 2}, len(o.Latitudes)) || !slices.Contains([]int{0, 2}, len(o.Longitudes)) {
		return nil, nil, fault.Invalidf("latitudes and longitudes each take two numbers, such as [30, 70] " +
			"and [-20, 40]")
	}
	for row, v := range f.Latitudes {
		if len(o.Latitudes) == 0 ||
			v >= slices.Min(o.Latitudes)-sameDegrees && v <= slices.Max(o.Latitudes)+sameDegrees {
			rows = append(rows, row)
		}
	}
	for column := range f.Longitudes {
		columns = append(columns, column)
	}
	if len(o.Longitudes) == 2 {
		east := func(column int) float64 { return eastOf(f.Longitudes[column], o.Longitudes[0]) }
		width := max(eastOf(o.Longitudes[1], o.Longitudes[0]), o.Longitudes[1]-o.Longitudes[0])
		columns = slices.DeleteFunc(columns, func(column int) bool { return east(column) > width+sameDegrees })
		if len(columns) > 0 && columns[len(columns)-1]-columns[0] >= len(columns) || width >= 360 {
			slices.SortStableFunc(columns, func(a, b int) int { return cmp.Compare(east(a), east(b)) })
			columns = slices.CompactFunc(columns, func(a, b int) bool {
				return math.Abs(east(a)-east(b)) < sameDegrees
			})
			for i := 1; i < len(columns) && len(f.Longitudes) > 1; i++ {
				if east(columns[i])-
					east(columns[i-1]) > 1.5*math.Abs(math.Remainder(f.Longitudes[1]-f.Longitudes[0], 360)) {
					return nil, nil, fault.Invalidf("longitudes run eastwards from the first to the second, and "+
						"that way the file has a gap after %g; are they swapped?", f.Longitudes[columns[i-1]])
				}
			}
		}
	}
	if len(rows) == 0 || len(columns) == 0 {
		return nil, nil, fault.Invalidf("the box holds no cell: the file has latitudes %g to %g and "+
			"longitudes %g to %g",
			slices.Min(f.Latitudes), slices.Max(f.Latitudes), slices.Min(f.Longitudes), slices.Max(f.Longitudes))
	}
	return rows, columns, nil
}

// gridOf describes some rows and columns.
func (f field) gridOf(rows, columns []int) *table.Grid {
	g := &table.Grid{Variable: f.Variable, Units: f.Units, Calendar: f.Calendar, Covariates: f.Covariates}
	for _, row := range rows {
		g.Latitudes = append(g.Latitudes, f.Latitudes[row])
	}
	turned := 0.0
	for i, column := range columns {
		if i > 0 && f.Longitudes[column]+turned < g.Longitudes[i-1]-180 {
			turned = 360
		}
		g.Longitudes = append(g.Longitudes, f.Longitudes[column]+turned)
	}
	for i := 0; i < len(columns) && turned > 0 && g.Longitudes[len(columns)-1] >= 360; i++ {
		g.Longitudes[i] -= 360
	}
	return g
}

// find locates an earlier upload's grid, in whatever order this one has it.
func (f field) find(g *table.Grid) (rows, columns []int, err error) {
	locate := func(wanted, among []float64) (places []int) {
		for _, v := range wanted {
			places = append(places,
				slices.IndexFunc(among, func(other float64) bool { return eastOf(other, v) < sameDegrees }))
		}
		return places
	}
	rows, columns = locate(g.Latitudes, f.Latitudes), locate(g.Longitudes, f.Longitudes)
	if slices.Contains(rows, -1) || slices.Contains(columns, -1) {
		return nil, nil, fault.Invalidf("the file lacks some of the dataset's latitudes or longitudes; " +
			"appended fields must cover the same grid")
	}
	plain := strings.NewReplacer("*", "", "^", "", " ", "")
	if plain.Replace(f.Units) != plain.Replace(g.Units) {
		return nil, nil, fault.Invalidf("the file's units are %s, and the dataset's are %s; convert them",
			fault.Quote(f.Units), fault.Quote(g.Units))
	}
	return rows, columns, nil
}

// takeField makes a column of each cell.
func (r *gridReader) takeField(f field) (err error) {
	var rows, columns []int
	if r.Schema.Grid != nil {
		rows, columns, err = f.find(r.Schema.Grid)
	} else {
		rows, columns, err = f.cutOut(r.options)
	}
	if err != nil {
		return err
	}
	if r.Schema.Grid == nil {
		r.Schema.Grid = f.gridOf(rows, columns)
	}
	if cells := len(rows) * len(columns); cells > MaxGridCells || cells*f.times*len(f.layers) > table.MaxValues {
		return fault.New(fault.TooLarge, "%d times of %d by %d cells are beyond the limit of %d cells or %d values; "+
			"cut out a box with latitudes and longitudes",
			f.times, len(rows), len(columns), MaxGridCells, table.MaxValues)
	}
	r.Numbers = make([]schema.Numbers, r.Schema.Grid.Columns())
	r.Keys, r.Series = nil, make([]int32, f.times)
	for i := range r.Numbers {
		r.Numbers[i] = schema.Numbers{Name: r.Schema.Grid.CellName(i), Values: table.Gaps(f.times)}
		at, cell := f.layers[i/r.Schema.Grid.Cells()], i%r.Schema.Grid.Cells()
		for time := 0; time < f.times && at != nil; time++ {
			r.Numbers[i].Values[time] = at(time, rows[cell/len(columns)], columns[cell%len(columns)])
		}
	}
	return nil
}

// choose picks what an option names, or the only choice, and otherwise asks.
func choose(option, of, given string, choices []string, same func(choice string) bool) (int, error) {
	if i := slices.IndexFunc(choices, same); i >= 0 {
		return i, nil
	}
	if given != "" {
		return 0, fault.Invalidf("%s: the file has no %s%s, only %s",
			option, fault.Quote(given), of, fault.List(choices))
	}
	if len(choices) == 1 {
		return 0, nil
	}
	var answers []fault.Choice
	for _, choice := range choices[:min(len(choices), 40)] {
		answers = append(answers, fault.Answer(choice, option, choice))
	}
	return 0, fault.Ask(answers, "which %s%s is to be read? Set %[1]s to one of %[3]s", option, of, fault.List(choices))
}

// covariates are those that the first upload asked for.
func (r *gridReader) covariates() []string {
	if r.Schema.Grid != nil {
		return r.Schema.Grid.Covariates
	}
	return r.options.Covariates
}

// addCovariates gives a field a layer for each, from among some variables that the file has.
func (r *gridReader) addCovariates(f *field, names []string, layerOf func(place int) (layer, error)) error {
	if len(r.covariates()) > mostCovariates {
		return fault.Invalidf("covariates: a grid can have up to %d", mostCovariates)
	}
	for _, name := range r.covariates() {
		var at layer
		var err error
		switch place := slices.Index(names, name); {
		case name == f.Variable || slices.Contains(f.Covariates, name):
			err = fault.Invalidf("covariates: %s is named twice, there or as the variable", fault.Quote(name))
		case place >= 0:
			at, err = layerOf(place)
		case r.Schema.Grid == nil:
			err = fault.Invalidf("covariates: the file has no %s on this grid, only %s", fault.Quote(name),
				fault.List(names))
		default:
			r.Notes.Add("covariate_absent", "An appended file has no %s, so its last values stand.", note.Quote(name))
		}
		if err != nil {
			return err
		}
		f.Covariates = append(f.Covariates, name)
		f.layers = append(f.layers, at)
	}
	return nil
}

// chooseVariable passes over the covariates, unless one is named as the variable.
func (r *gridReader) chooseVariable(names []string) (int, error) {
	given := r.options.Variable
	if r.Schema.Grid != nil {
		given = cmp.Or(given, r.Schema.Grid.Variable)
	}
	others := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		return slices.Contains(r.covariates(), name)
	})
	if given == "" && len(others) == 1 {
		given = others[0]
	}
	return choose("variable", "", given, names, func(name string) bool { return name == given })
}

// chooseLevel keeps an appended file to the dataset's level. The name is as a message gives it.
func (r *gridReader) chooseLevel(name string, levels []float64) (int, error) {
	var choices []string
	for _, level := range levels {
		choices = append(choices, strconv.FormatFloat(level, 'f', -1, 32))
	}
	given := cmp.Or(r.Schema.Level, r.options.Level)
	wanted, err := strconv.ParseFloat(given, 32)
	i, err := choose("level", " along "+name, given, choices, func(choice string) bool {
		return err == nil && choice == strconv.FormatFloat(wanted, 'f', -1, 32)
	})
	if err == nil {
		r.Schema.Level = choices[i]
		r.Notes.Add("level_chosen", "Took %s along %s.", choices[i], name)
	}
	return i, err
}
