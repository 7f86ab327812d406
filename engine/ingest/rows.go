package ingest

import (
	"maps"
	"slices"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/ingest/sheet"
	"github.com/prequel/prequel/engine/netcdf"
	"github.com/prequel/prequel/engine/note"
	"github.com/prequel/prequel/engine/table"
)

// These are lengths of time, in ticks.
const (
	second = table.Second
	day    = table.Day
)

// rows is one upload as times and numbers, in the file's order.
type rows struct {
	lines      []int
	stamps     table.Times
	series     []int     // each row's place in form.keys
	columns    []numbers // those that are not text
	categories []category
	issues     []issue // nil where no row is a forecast
	// summaries describe every column but time and series, as the file has it.
	summaries []table.ColumnSummary
	count     int // of the file's rows, before any are combined
	notes     note.Notes
	// doubt is a question that only a new upload is asked. One that is stored has been answered.
	doubt error
	form  form
}

type numbers struct {
	name   string
	values []float64
}

// form is what a dataset's uploads so far have settled, so that a few appended rows, which could
// not settle it by themselves, are read the same way. The zero value comes before the first upload.
type form struct {
	names []string

	time            []timeColumn // nil where rows are taken in order
	calendar, zoned bool
	dateOrder       string
	spannedYears    bool
	sundayWeeks     bool
	rounding        rounding
	periodsInADay   int  // of a column that numbers them
	across          bool // Time runs across the columns.

	seriesColumns []string
	stacked       bool       // Each column is a series.
	keys          [][]string // of the series
	counts        []int      // of each series' rows, which numbers them where there is no time

	columns    map[string]columnForm // those that are not text
	categories []string

	grid             *table.Grid // nil unless the columns are its cells
	level            string
	netCDF, longGrid bool
}

func (f form) settled() bool { return f.names != nil }

func (f form) timeNames() (names []string) {
	for _, c := range f.time {
		names = append(names, c.name)
	}
	return names
}

// places lists the columns that say where a row belongs.
func (f form) places() []string { return slices.Concat(f.timeNames(), f.seriesColumns) }

// reader turns one sheet into rows.
type reader struct {
	texts []string // as in a ReadConfig
	*sheet.Sheet
	rows
	options     Options
	ownDecimal  string // the option, if this upload gives it
	issueCells  issueCells
	labels      map[int][]string
	dottedDates bool // which suggest that dots separate thousands too
}

func readRows(upload Upload, config ReadConfig, earlier form) (*rows, error) {
	common := config.Options
	if earlier.settled() {
		common.Header = 0 // Appended rows seldom come under the same title.
	} else {
		upload.Options.FirstRow = 0
	}
	common.FirstRow = 0 // It is one upload's own.
	options := upload.Options.Over(common)
	file, err := sheet.Decompress(upload.File)
	if err != nil {
		return nil, err
	}
	if netcdf.IsClassic(file) || netcdf.IsHDF5(file) {
		r := &reader{Sheet: new(sheet.Sheet), options: options, rows: rows{form: earlier}}
		return r.run(func() error { return r.readNetCDF(file) }, r.roundTimes, r.combineDuplicates)
	}
	if earlier.netCDF {
		return nil, fault.Invalidf("the dataset was read from NetCDF, so further fields must be NetCDF too")
	}
	sheetOptions := options.ofSheet()
	sheetOptions.Across = earlier.across
	if earlier.across {
		sheetOptions.FirstName = earlier.names[0]
	}
	sheetOptions.Words = config.Texts
	sheetOptions.Keys = earlier.keys
	sheetOptions.Timed = earlier.time != nil
	s, err := sheet.Read(file, sheetOptions)
	if err != nil {
		return nil, err
	}
	r := &reader{Sheet: s, options: options, labels: map[int][]string{}, rows: rows{count: s.Rows(), form: earlier}}
	r.texts = config.Texts
	r.ownDecimal = upload.Options.Decimal
	r.form.across = r.form.across || s.Melted
	r.form.columns = map[string]columnForm{}
	maps.Copy(r.form.columns, earlier.columns)
	r.lines = make([]int, s.Rows())
	for row := range r.lines {
		r.lines[row] = s.Line(row)
	}
	return r.run(
		r.dropIgnored, r.takeIssueColumns, r.checkColumns, r.readTime, r.findGrid, r.readSeries, r.applyZone,
		r.readIssues, r.roundTimes, r.readNumbers, r.readCategories, r.combineDuplicates, r.stackColumns, r.pivot,
	)
}

func (r *reader) run(steps ...func() error) (*rows, error) {
	for _, step := range steps {
		if err := step(); err != nil {
			return nil, err
		}
	}
	if !r.form.settled() {
		r.form.names = append([]string{}, r.Names...)
	}
	typed := r.rows // A copy, so that the sheet's text can be freed.
	typed.notes = r.Notes
	return &typed, nil
}

// dropIgnored wants each such column to be there only in a first file.
func (r *reader) dropIgnored() error {
	if !r.form.settled() {
		if _, err := namedColumns(r.Sheet, "ignore", r.options.Ignore); err != nil {
			return err
		}
	}
	r.Drop(r.options.Ignore)
	if len(r.Names) == 0 {
		return fault.Invalidf("ignore: that leaves no column")
	}
	return nil
}

// checkColumns lets appended rows leave out any column but those that place them.
func (r *reader) checkColumns() error {
	for _, name := range r.Names {
		if r.form.settled() && !slices.Contains(r.form.names, name) {
			return fault.Invalidf("the dataset has no column %s%s; start the rows with a header that names "+
				"its columns: %s",
				fault.Quote(name), fault.Suggest(name, r.form.names), fault.List(r.form.names))
		}
	}
	for _, name := range r.form.places() {
		if !slices.Contains(r.Names, name) {
			return fault.Invalidf("the rows need the column %s, to say where they belong", fault.Quote(name))
		}
	}
	return nil
}

func (r *reader) column(name string) int { return slices.Index(r.Names, name) }

// all reports whether every cell of a column meets a test.
func (r *reader) all(column int, meets func(string) bool) bool {
	for row := range r.Rows() {
		if !meets(r.Cell(row, column)) {
			return false
		}
	}
	return true
}
