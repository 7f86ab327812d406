// Package infer proposes the schema of a sheet. Where several might do, it tries each on the sheet, and takes the one
// that explains the most: regular times, unique keys and columns of one type. Where two are close, it asks.
package infer

import (
	"cmp"
	"maps"
	"slices"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/ingest/cell"
	"github.com/prequel/prequel/engine/ingest/schema"
	"github.com/prequel/prequel/engine/ingest/sheet"
	"github.com/prequel/prequel/engine/note"
	"github.com/prequel/prequel/engine/settings"
)

// Given is what is known besides the sheet.
type Given struct {
	Options Options
	// Earlier is the schema of the files that this one is appended to, or nil. It binds this one's.
	Earlier *schema.Schema
	Known   schema.Known
	// Texts are columns whose cells are names, however many there are and however much like numbers they look.
	Texts []string
	// HasOwnDecimal says that the option decimal came with this very file.
	HasOwnDecimal bool
}

// Proposal is a schema, with the decisions behind it.
type Proposal struct {
	Schema *schema.Schema
	Notes  note.Notes
	// Doubt is a question that only a new upload is asked. The schema has the answer that changes the file the least.
	Doubt error
}

// inference settles a schema a part at a time, and tries each part on the sheet.
type inference struct {
	schema.Reader
	options Options
	earlier *schema.Schema
	given   Given
	notes   note.Notes
	doubt   error
	// unrounded are the rows' times as they are shown before settleStep, if some rows have a date of issue.
	unrounded []int64
}

// Schema proposes one for a sheet, from which it drops the columns that are to be ignored. With an error it returns as
// much as it had settled.
func Schema(s *sheet.Sheet, given Given) (Proposal, error) {
	in := newInference(s, given)
	in.Schema.Table = s.Position
	in.notes = slices.Clone(s.Notes)
	in.suspect(s.Doubt)
	return in.run(in.checkNames, in.settleTime, in.findForecasts, in.settleSeries, in.settleZone, in.settleStep,
		in.settleColumns, in.settleDuplicates, in.settleReports)
}

// Timeline is for rows that were read from no sheet. It settles how their times are rounded and their repeats combined.
func Timeline(rows schema.Rows, read *schema.Schema, given Given) (Proposal, error) {
	in := newInference(nil, given)
	in.Schema, in.Rows = read, rows
	in.Schema.Duplicates = given.Options.Duplicates
	in.Times.Shown = slices.Clone(rows.Times.Shown)
	return in.run(in.settleStep, in.settleDuplicates)
}

func newInference(s *sheet.Sheet, given Given) *inference {
	o := given.Options
	next := *cmp.Or(given.Earlier, new(schema.Schema))
	next.Columns = slices.Clone(next.Columns)
	next.Issued, next.Member, next.Duplicates, next.Gaps = o.Issued, o.Member, o.Duplicates, o.Gaps
	next.Empty = o.Empty
	next.Time.Timezone = o.Timezone
	next.Series.IgnoresCase = o.Case == "ignore"
	return &inference{
		Reader:  schema.Reader{Sheet: s, Schema: &next, Known: given.Known},
		options: o, earlier: given.Earlier, given: given,
	}
}

func (in *inference) run(steps ...func() error) (Proposal, error) {
	var err error
	for i := 0; i < len(steps) && err == nil; i++ {
		err = steps[i]()
	}
	return Proposal{in.Schema, in.notes, in.doubt}, err
}

// suspect keeps the first doubt.
func (in *inference) suspect(doubt error) { in.doubt = cmp.Or(in.doubt, doubt) }

// checkNames wants the columns that options name to be in a first file. It lets appended rows leave out any column but
// those that place them.
func (in *inference) checkNames() error {
	s, o := in.Sheet, in.options
	named := map[string][]string{"ignore": o.Ignore, "issued": {o.Issued}, "member": {o.Member}}
	named["types"] = slices.Collect(maps.Keys(o.Types))
	named["aggregate"] = slices.Collect(maps.Keys(o.Aggregate))
	for _, option := range slices.Sorted(maps.Keys(named)) {
		names := slices.DeleteFunc(slices.Clone(named[option]), func(name string) bool {
			return name == "" || name == settings.All || in.earlier != nil
		})
		if _, err := namedColumns(s, option, names); err != nil {
			return err
		}
	}
	s.Drop(o.Ignore)
	if len(s.Names) == 0 {
		return fault.Invalidf("ignore: that leaves no column")
	}
	if in.earlier == nil {
		return nil
	}
	known := in.earlier.Names()
	for _, column := range in.freeColumns() {
		if name := s.Names[column]; !slices.Contains(known, name) {
			return fault.Invalidf("the dataset has no column %s%s; start the rows with a header that names "+
				"its columns: %s", fault.Quote(name), fault.Suggest(name, known), fault.List(known))
		}
	}
	time := in.earlier.Time
	for i, name := range in.earlier.Index() {
		isNeedless := i < len(time.Columns) && time.Columns[i].Part.IsOfTheDay() && time.Rounding.DropsClock()
		if s.Column(name) < 0 && !isNeedless {
			return fault.Invalidf("the rows need the column %s, to say where they belong", fault.Quote(name))
		}
	}
	return nil
}

func (in *inference) findForecasts() error {
	if err := in.ReadIssues(); err != nil || in.Issues == nil {
		return err
	}
	forecasts := slices.DeleteFunc(slices.Clone(in.Issues), func(of schema.Issue) bool { return !of.IsForecast })
	in.notes.Add("forecasts_kept", "Kept %s as forecasts or reports, each as it was issued.",
		note.Count(len(forecasts), "row"))
	return nil
}

// freeColumns are those that the schema has no use for so far.
func (in *inference) freeColumns() (columns []int) {
	taken := append(in.Schema.Index(), in.Schema.Issued, in.Schema.Member)
	for column, name := range in.Sheet.Names {
		if !slices.Contains(taken, name) {
			columns = append(columns, column)
		}
	}
	return columns
}

func (in *inference) namesOf(columns []int) (names []string) {
	for _, column := range columns {
		names = append(names, in.Sheet.Names[column])
	}
	return names
}

// line is where a row stands in the file.
func (in *inference) line(row int32) int {
	if in.Sheet == nil {
		return int(row) + 1
	}
	return in.Sheet.Line(int(row))
}

// mostly reports whether over half of some cells meet a test.
func mostly(cells []string, meets func(string) bool) bool {
	return 2*len(slices.DeleteFunc(slices.Clone(cells), meets)) < len(cells)
}

func every(cells []string, meets func(string) bool) bool {
	return len(cells) > 0 && !slices.ContainsFunc(cells, func(text string) bool { return !meets(text) })
}

func within(low, high float64) func(string) bool {
	return func(text string) bool { return cell.Plain(text) >= low && cell.Plain(text) <= high }
}

func isWhole(text string) bool {
	_, ok := cell.Integer(text)
	return ok
}

func distinct[T cmp.Ordered](all []T) []T {
	sorted := slices.Clone(all)
	slices.Sort(sorted)
	return slices.Compact(sorted)
}
