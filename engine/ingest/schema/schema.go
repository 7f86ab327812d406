// Package schema says how a sheet is to be read, and reads it so. Nothing here guesses: a cell that does not fit the
// schema is an error.
package schema

import (
	"slices"

	"github.com/prequel/prequel/engine/ingest/sheet"
	"github.com/prequel/prequel/engine/table"
)

// Schema is all that it takes to turn a sheet into rows. It is stored as JSON, so its keys keep their meanings.
type Schema struct {
	Table   sheet.Position `json:"table"`
	Time    TimeForm       `json:"time,omitzero" doc:"Absent where the rows are taken in order."`
	Series  SeriesForm     `json:"series,omitzero"`
	Columns []ColumnForm   `json:"columns"`

	Issued     string `json:"issued,omitempty" doc:"The column that says when a row was forecast."`
	Member     string `json:"member,omitempty" doc:"The column that numbers the members of an ensemble."`
	Duplicates string `json:"duplicates,omitempty" doc:"How rows of one time are combined, where a column does not say."`
	Gaps       string `json:"gaps,omitempty" doc:"What a step with no row means, if that has been said."`
	Empty      string `json:"empty,omitempty" doc:"What a blank or a dash means in a counted column, if that has been said."`

	Grid     *table.Grid `json:"grid,omitempty"`
	Level    string      `json:"level,omitempty"`
	IsNetCDF bool        `json:"netcdf,omitempty"`
}

// TimeForm is how the rows' times are written.
type TimeForm struct {
	Columns         []TimeColumn  `json:"columns"`
	IsCalendar      bool          `json:"calendar,omitempty" doc:"They are dates, and not only numbers of steps."`
	HasOffsets      bool          `json:"offsets,omitempty" doc:"Each says how far it is from UTC."`
	DateOrder       string        `json:"date_order,omitempty" enum:"dmy,mdy,ymd"`
	Weeks           string        `json:"weeks,omitempty" enum:"monday,sunday,january" doc:"Where numbered weeks start."`
	PeriodsInADay   int           `json:"periods_in_a_day,omitempty"`
	Timezone        string        `json:"timezone,omitempty"`
	IsPeriodEnd     bool          `json:"period_ends,omitempty" doc:"The clock changes one step late."`
	MidnightEndsDay bool          `json:"midnight_ends_day,omitempty" doc:"00:00 stands for 24:00."`
	Year            FinancialYear `json:"year,omitzero" doc:"Absent where the years start in January."`
	Rounding        Rounding      `json:"rounding,omitzero"`
}

// TimeColumn is a column that gives the time, or a part of it.
type TimeColumn struct {
	Name string   `json:"name"`
	Part TimePart `json:"part"`
}

// Names are those of the Columns.
func (t TimeForm) Names() (names []string) {
	for _, c := range t.Columns {
		names = append(names, c.Name)
	}
	return names
}

// SeriesForm is how rows say which series they belong to.
type SeriesForm struct {
	Keys        []string `json:"keys,omitempty" doc:"The columns that name a row's series."`
	WrittenOnce []string `json:"written_once,omitempty" doc:"The keys in which a blank repeats the name above it."`
	HasUnnamed  bool     `json:"unnamed,omitempty" doc:"Rows whose keys are all blank are a series too."`
	IgnoresCase bool     `json:"ignore_case,omitempty"`
	AreColumns  bool     `json:"columns,omitempty" doc:"Each column of numbers is a series."`
	AreCells    bool     `json:"cells,omitempty" doc:"The keys are a latitude and a longitude on a grid."`
}

// The types of a column, besides table.Number, table.ID, table.Time and table.Text.
const (
	// Index is a column that gives the time or names the series.
	Index = "index"
	// Prose is text with too many different values to be kept.
	Prose = "prose"
)

// The ways to write yes and no.
const (
	YesNo = "words"
	Ticks = "ticks" // an x for 1, and a blank for 0
)

// ColumnForm is how a column is written, and what it holds.
type ColumnForm struct {
	Name       string   `json:"name"`
	Type       string   `json:"type" enum:"index,number,id,time,text,prose" doc:"An index gives the time or names the series. Prose is not kept."`
	YesNo      string   `json:"yes_no,omitempty" enum:"words,ticks"`
	Unit       string   `json:"unit,omitempty" doc:"What follows each number."`
	Currencies string   `json:"currencies,omitempty" doc:"The signs that its cells have had."`
	Decimal    string   `json:"decimal,omitempty" enum:"point,comma" doc:"Absent until some cell has shown it."`
	Missing    []string `json:"missing,omitempty" doc:"The words and numbers that stand for a missing value."`
	// IsLenient is for a column that nobody would forecast, so that an odd cell in it need not hold up the file.
	IsLenient    bool      `json:"lenient,omitempty" doc:"Any other text among its numbers is missing too."`
	IsCounted    bool      `json:"counted,omitempty" doc:"It adds up over rows, and is zero when nothing is counted."`
	Aggregate    string    `json:"aggregate,omitempty" enum:"sum,mean,first,last,max" doc:"How rows of one time are combined."`
	AcrossIssues string    `json:"across_issues,omitempty" enum:"sum,mean,first,last,max" doc:"In a ledger, how its reports of one time are combined."`
	Range        []float64 `json:"range,omitempty" doc:"Its lowest and highest value so far."`
}

// HoldsNumbers is true of a column that is read as numbers.
func (c ColumnForm) HoldsNumbers() bool {
	return c.Type == table.Number || c.Type == table.ID || c.Type == table.Time
}

// Column returns the zero value if there is none of that name.
func (s *Schema) Column(name string) ColumnForm {
	if i := slices.IndexFunc(s.Columns, func(c ColumnForm) bool { return c.Name == name }); i >= 0 {
		return s.Columns[i]
	}
	return ColumnForm{}
}

// IsLedger is true if the rows have only what was added on their dates of issue.
func (s *Schema) IsLedger() bool {
	return slices.ContainsFunc(s.Columns, func(c ColumnForm) bool { return c.AcrossIssues != "" })
}

// Names are those of the Columns, or of those that have one of some types.
func (s *Schema) Names(types ...string) (names []string) {
	for _, c := range s.Columns {
		if types == nil || slices.Contains(types, c.Type) {
			names = append(names, c.Name)
		}
	}
	return names
}

// Index lists the columns that say where a row belongs.
func (s *Schema) Index() []string { return slices.Concat(s.Time.Names(), s.Series.Keys) }
