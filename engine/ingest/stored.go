package ingest

import (
	"github.com/prequel/prequel/engine/internal/blob"
	"github.com/prequel/prequel/engine/note"
	"github.com/prequel/prequel/engine/table"
)

// partFormat is the format of a stored Part. See package blob for the rules.
var partFormat = blob.Format[storedPart]{Version: 1}

type storedPart struct {
	Form    storedForm
	NewKeys [][]string

	Calendar         bool
	Zone             string
	Shown, Offsets   []int64
	TimeOf, SeriesOf []int32
	Columns          []storedNumbers
	Categories       []storedCategory
	Issues           []storedIssue

	Summaries []storedSummary
	FileRows  int
	Notes     note.Notes
	Gaps      string
	Erases    bool
	Cleared   []string
	HashState []byte
}

type storedIssue struct {
	IsForecast bool
	Time       int64
	Member     string
}

type storedNumbers struct {
	Name   string
	Values []float64
}

type storedCategory struct {
	Name   string
	Levels []string
	Codes  []int32
}

type storedSummary struct {
	Name, Type string
	Missing    int
	Extent     []float64 // the lowest, the mean and the highest, if there are any
}

// storedForm has the fields of a form.
type storedForm struct {
	Names, SeriesColumns, Categories []string
	Columns                          map[string]storedColumnForm

	TimeNames, TimeRoles                       []string
	Calendar, Zoned, SpannedYears, SundayWeeks bool
	Across, Stacked                            bool
	PeriodsInADay                              int
	DateOrder                                  string
	Rounding                                   storedRounding

	Grid             *table.Grid
	Level            string
	NetCDF, LongGrid bool
}

type storedRounding struct {
	Months, Offset, Stride, Phase int64
	MonthEnds, Nearest            bool
}

type storedColumnForm struct {
	Type, Unit, Decimal string
	Ticked, YesNo       bool
	Words               []string
	Low, High           float64
}

// Encode returns the part as it is stored.
func (p *Part) Encode() ([]byte, error) {
	s := storedPart{
		Form: p.form.stored(), NewKeys: p.newKeys,
		Calendar: p.times.Calendar, Zone: p.times.Zone.Name(), Shown: p.times.Shown, Offsets: p.times.Offsets,
		TimeOf: p.timeOf, SeriesOf: p.seriesOf,
		Issues:   blob.Each(p.issues, func(i issue) storedIssue { return storedIssue{i.isForecast, i.time, i.member} }),
		FileRows: p.fileRows, Notes: p.notes, Gaps: p.gaps, Erases: p.erases, Cleared: p.cleared,
		HashState: p.hashState,
	}
	for _, c := range p.columns {
		s.Columns = append(s.Columns, storedNumbers{c.name, c.values})
	}
	for _, c := range p.categories {
		s.Categories = append(s.Categories, storedCategory{c.name, c.levels, c.codes})
	}
	for _, c := range p.summaries {
		summary := storedSummary{Name: c.Name, Type: c.Type, Missing: c.Missing}
		if c.Mean != nil {
			summary.Extent = []float64{*c.Min, *c.Mean, *c.Max}
		}
		s.Summaries = append(s.Summaries, summary)
	}
	return partFormat.Encode(s)
}

// DecodePart is the inverse of Encode.
func DecodePart(data []byte) (*Part, error) {
	s, err := partFormat.Decode(data)
	if err != nil {
		return nil, err
	}
	zone, err := table.LoadZone(s.Zone)
	p := &Part{
		form: s.Form.restored(), newKeys: s.NewKeys,
		times:  table.Times{Calendar: s.Calendar, Zone: zone, Shown: s.Shown, Offsets: s.Offsets},
		timeOf: s.TimeOf, seriesOf: s.SeriesOf,
		issues:   blob.Each(s.Issues, func(i storedIssue) issue { return issue{i.IsForecast, i.Time, i.Member} }),
		fileRows: s.FileRows, notes: s.Notes, gaps: s.Gaps, erases: s.Erases, cleared: s.Cleared,
		hashState: s.HashState,
	}
	for _, c := range s.Columns {
		p.columns = append(p.columns, numbers{c.Name, c.Values})
	}
	for _, c := range s.Categories {
		p.categories = append(p.categories, category{c.Name, c.Levels, c.Codes})
	}
	for _, c := range s.Summaries {
		summary := table.ColumnSummary{Name: c.Name, Type: c.Type, Missing: c.Missing}
		if c.Extent != nil {
			summary.Min = &c.Extent[0]
			summary.Mean = &c.Extent[1]
			summary.Max = &c.Extent[2]
		}
		p.summaries = append(p.summaries, summary)
	}
	return p, err
}

func (f form) stored() storedForm {
	g := f.rounding
	s := storedForm{
		Names: f.names, SeriesColumns: f.seriesColumns, Categories: f.categories,
		Columns:  map[string]storedColumnForm{},
		Calendar: f.calendar, Zoned: f.zoned, SpannedYears: f.spannedYears, SundayWeeks: f.sundayWeeks,
		DateOrder: f.dateOrder, Across: f.across, Stacked: f.stacked, PeriodsInADay: f.periodsInADay,
		Rounding: storedRounding{g.months, g.offset, g.stride, g.phase, g.monthEnds, g.nearest},
		Grid:     f.grid, Level: f.level, NetCDF: f.netCDF, LongGrid: f.longGrid,
	}
	for _, c := range f.time {
		s.TimeNames = append(s.TimeNames, c.name)
		s.TimeRoles = append(s.TimeRoles, string(c.role))
	}
	for name, c := range f.columns {
		s.Columns[name] = storedColumnForm{c.kind, c.unit, c.decimal, c.ticked, c.yesNo, c.words, c.low, c.high}
	}
	return s
}

func (s storedForm) restored() form {
	g := s.Rounding
	f := form{
		names: append([]string{}, s.Names...), seriesColumns: s.SeriesColumns, categories: s.Categories,
		columns:  map[string]columnForm{},
		calendar: s.Calendar, zoned: s.Zoned, spannedYears: s.SpannedYears, sundayWeeks: s.SundayWeeks,
		dateOrder: s.DateOrder, across: s.Across, stacked: s.Stacked, periodsInADay: s.PeriodsInADay,
		rounding: rounding{
			months: g.Months, offset: g.Offset, stride: g.Stride, phase: g.Phase,
			monthEnds: g.MonthEnds, nearest: g.Nearest,
		},
		grid: s.Grid, level: s.Level, netCDF: s.NetCDF, longGrid: s.LongGrid,
	}
	for i, name := range s.TimeNames {
		f.time = append(f.time, timeColumn{name, role(s.TimeRoles[i])})
	}
	for name, c := range s.Columns {
		f.columns[name] = columnForm{
			kind: c.Type, unit: c.Unit, decimal: c.Decimal, ticked: c.Ticked, yesNo: c.YesNo, words: c.Words,
			extent: extent{c.Low, c.High},
		}
	}
	return f
}
