package dataset

import (
	"maps"
	"slices"

	"github.com/prequel/prequel/engine/fault"
)

// rows is a file's table as times and numbers, in the file's order.
type rows struct {
	lines   []int
	stamps  stamps
	series  []int     // each row's place in form.series
	columns []numbers // those that are not text
	notes   notes
	form    form
}

type numbers struct {
	name   string
	values []float64
}

// form is what a dataset's uploads so far have settled, so that a few appended rows, which could
// not settle it by themselves, are read the same way. The zero value comes before the first upload.
type form struct {
	names        []string
	time         []string // nil where rows are taken in order
	calendar     bool
	zoned        bool
	dateOrder    string
	decimal      string
	seriesColumn string
	series       []string
	counts       []int             // of each series' rows, which numbers them where there is no time
	ranges       map[string]extent // of each column that is not text
}

type extent struct{ low, high float64 }

func (f form) settled() bool { return f.names != nil }

func typeRows(g *grid, options Options, earlier form) (*rows, error) {
	r := &rows{lines: g.lines, form: earlier}
	r.form.series, r.form.counts, r.form.ranges = slices.Clone(earlier.series), slices.Clone(earlier.counts), map[string]extent{}
	maps.Copy(r.form.ranges, earlier.ranges)
	if err := checkColumns(g, earlier); err != nil {
		return nil, err
	}
	if err := r.readTime(g, options); err != nil {
		return nil, err
	}
	if err := r.readSeries(g, options); err != nil {
		return nil, err
	}
	for i, name := range g.names {
		_, numeric := earlier.ranges[name]
		if slices.Contains(r.form.time, name) || name == r.form.seriesColumn || earlier.settled() && !numeric {
			continue
		}
		if err := r.readNumbers(g, i, options); err != nil {
			return nil, err
		}
	}
	if !earlier.settled() {
		r.form.names = g.names
	}
	r.notes = g.notes
	return r, nil
}

// checkColumns lets appended rows leave out any column but those that place them.
func checkColumns(g *grid, earlier form) error {
	for _, name := range g.names {
		if earlier.settled() && !slices.Contains(earlier.names, name) {
			return fault.Invalidf("the dataset has no column %s%s; start the rows with a header that names its columns: %s",
				fault.Quote(name), fault.Suggest(name, earlier.names), fault.List(earlier.names))
		}
	}
	for _, name := range append(slices.Clone(earlier.time), earlier.seriesColumn) {
		if name != "" && !slices.Contains(g.names, name) {
			return fault.Invalidf("the rows need the column %s, to say where they belong", fault.Quote(name))
		}
	}
	return nil
}

// column finds the column that an option names.
func (g *grid) column(option, name string) (int, error) {
	if i := slices.Index(g.names, name); i >= 0 {
		return i, nil
	}
	return 0, fault.Invalidf("%s: there is no column %s%s; the columns are %s", option, fault.Quote(name), fault.Suggest(name, g.names), fault.List(g.names))
}
