package table

import (
	"cmp"
	"math"
	"slices"

	"github.com/prequel/prequel/engine/fault"
)

// Layout is all of a table but its values, in the form in which bundles store it. With the values it
// gives the table back exactly, and nothing has to be worked out from a file again.
type Layout struct {
	Timeline    storedTimeline `json:"timeline"`
	TimeColumns []string       `json:"time_columns,omitempty"`
	Series      []StoredSeries `json:"series"`
	Keys        []string       `json:"keys,omitempty"`
	Attributes  []string       `json:"attributes,omitempty"`
	Grid        *Grid          `json:"grid,omitempty"`
	Columns     []storedColumn `json:"columns,omitempty"` // none for a grid
}

// StoredSeries is all of a series but its values.
type StoredSeries struct {
	Key        []string `json:"key,omitempty"`
	Attributes []string `json:"attributes,omitempty"`
	Start      int      `json:"start"`
	Steps      int      `json:"steps"`

	Vintages map[string][]storedVintage `json:"vintages,omitempty"`
	Reports  map[string][]string        `json:"reports,omitempty"`
}

type storedColumn struct {
	Name  string `json:"name"`
	Type  string `json:"type"`
	Unit  string `json:"unit,omitempty"`
	YesNo bool   `json:"yes_no,omitempty"`
	// Levels are the texts of a category, whose values are places among them.
	Levels []string `json:"levels,omitempty"`
}

// storedTimeline has the fields of a Timeline.
type storedTimeline struct {
	Calendar   bool           `json:"calendar"`
	Unit       unit           `json:"unit"`
	First      int64          `json:"first"`
	Stride     int64          `json:"stride"`
	TimeOfDay  int64          `json:"time_of_day,omitempty"`
	DayOfMonth int            `json:"day_of_month,omitempty"`
	Elapsed    bool           `json:"elapsed,omitempty"`
	Zone       string         `json:"zone,omitempty"`
	Offsets    []offsetChange `json:"offsets,omitempty"`
}

// Layout describes the table as it would be with only some of its columns. It has no trace of the
// others, nor the notes on how the file was read, which quote it.
func (t *Table) Layout(columns []string) Layout {
	l := Layout{Timeline: t.Timeline.stored(), Keys: t.Keys}
	for _, name := range t.Attributes {
		if slices.Contains(columns, name) {
			l.Attributes = append(l.Attributes, name)
		}
	}
	for i, s := range t.Series {
		stored := StoredSeries{Key: s.Key, Start: s.Start, Steps: s.End() - s.Start,
			Vintages: s.storedVintages(columns), Reports: s.storedReports(columns)}
		for _, name := range l.Attributes {
			stored.Attributes = append(stored.Attributes, t.Text(i, name, s.Start))
		}
		l.Series = append(l.Series, stored)
	}
	if t.Summary.Time != nil {
		l.TimeColumns = t.Summary.Time.Columns
	}
	switch {
	case t.Grid == nil:
		for _, c := range t.Summary.Columns {
			if slices.Contains(columns, c.Name) && !slices.Contains(l.Attributes, c.Name) {
				l.Columns = append(l.Columns, t.storedColumn(c))
			}
		}
	case slices.Contains(columns, t.Grid.Variable):
		l.Grid = t.Grid
	default: // A few cells are columns like any others.
		for _, name := range columns {
			l.Columns = append(l.Columns, storedColumn{Name: name, Type: Number})
		}
	}
	return l
}

func (t *Table) storedColumn(c ColumnSummary) storedColumn {
	stored := storedColumn{Name: c.Name, Type: c.Type, Unit: c.Unit, YesNo: slices.Contains(t.YesNo, c.Name)}
	if category := t.category(c.Name); category >= 0 {
		stored.Levels = t.Categories[category].Levels
	}
	return stored
}

// Stored returns the function that gives a column's values as a Layout's Table takes them: a number, a category's
// code, or NaN.
func (t *Table) Stored(name string) func(series, step int) float64 {
	column, _ := t.Column(name) // One that is empty is at -1.
	category := t.category(name)
	return func(series, step int) float64 {
		s := &t.Series[series]
		switch {
		case column >= 0:
			return s.Values(column).At(step)
		case category >= 0 && s.Codes[category][step-s.Start] != NoLevel:
			return float64(s.Codes[category][step-s.Start])
		}
		return math.NaN()
	}
}

// Names returns the names of the layout's columns, or of a grid's cells.
func (l Layout) Names() (names []string) {
	for _, c := range l.Columns {
		names = append(names, c.Name)
	}
	for cell := 0; l.Grid != nil && cell < l.Grid.Columns(); cell++ {
		names = append(names, l.Grid.CellName(cell))
	}
	return names
}

// Table checks the layout, which a user may have edited, and fills a table with it. It calls next
// for each step of each series in turn, to get a value for each of the Names.
func (l Layout) Table(next func(row []float64) error) (*Table, error) {
	timeline, err := l.Timeline.restored()
	if err != nil {
		return nil, err
	}
	if err := l.checkSize(); err != nil {
		return nil, err
	}
	names := l.Names()
	all := make([]Series, len(l.Series))
	row := make([]float64, len(names))
	for i, stored := range l.Series {
		numbers := slices.Collect(slices.Chunk(Gaps(stored.Steps*len(names)), stored.Steps))
		for step := range stored.Steps {
			if err := next(row); err != nil {
				return nil, err
			}
			for column, v := range row {
				numbers[column][step] = v
			}
		}
		if len(stored.Attributes) != len(l.Attributes) {
			return nil, fault.Invalidf("a series lacks some of the attributes")
		}
		all[i] = Series{Key: stored.Key, Start: stored.Start, Numbers: numbers, Attributes: stored.Attributes}
		all[i].Vintages, err = restoreVintages(stored.Vintages)
		if err := cmp.Or(err, all[i].restoreReports(stored.Reports)); err != nil {
			return nil, err
		}
	}
	t, err := New(timeline, l.Keys, names, all...)
	if err != nil {
		return nil, err
	}
	l.describe(t)
	for _, c := range l.Columns {
		if c.Levels != nil && err == nil {
			err = t.decode(Category{c.Name, c.Levels})
		}
	}
	return t, err
}

// decode turns a column of numbers into the category whose codes they are.
func (t *Table) decode(c Category) error {
	column := slices.Index(t.Columns, c.Name)
	t.Columns = without(t.Columns, column)
	t.Categories = append(t.Categories, c)
	for i := range t.Series {
		s := &t.Series[i]
		codes := slices.Repeat([]int32{NoLevel}, len(s.Numbers[column]))
		for place, v := range s.Numbers[column] {
			if v < 0 || v >= float64(len(c.Levels)) {
				return fault.Invalidf("column %s has no level %g", fault.Quote(c.Name), v)
			}
			if Observed(v) {
				codes[place] = int32(v)
			}
		}
		s.Numbers = without(s.Numbers, column)
		s.Codes = append(s.Codes, codes)
	}
	return nil
}

func (l Layout) checkSize() error {
	columns := len(l.Columns)
	if l.Grid != nil {
		columns += l.Grid.Columns()
	}
	for _, s := range l.Series {
		values := (float64(s.Start) + float64(s.Steps)) * float64(len(l.Series)) * float64(columns)
		if s.Start < 0 || s.Steps < 1 || values > MaxValues || l.Grid != nil && l.Columns != nil {
			return fault.Invalidf("a table of %d series and %d columns cannot have one with %d steps from step %d",
				len(l.Series), columns, s.Steps, s.Start)
		}
	}
	return nil
}

// describe adds to a New table what that leaves out.
func (l Layout) describe(t *Table) {
	t.Attributes = l.Attributes
	for i, c := range l.Columns {
		if t.Summary.Columns[i].Type != Empty {
			t.Summary.Columns[i].Type = c.Type
		}
		t.Summary.Columns[i].Unit = c.Unit
		if c.YesNo {
			t.YesNo = append(t.YesNo, c.Name)
		}
	}
	if l.Grid != nil {
		t.Grid = l.Grid
		t.Summary.Grid = l.Grid
		t.Summary.Columns = nil
	}
	if l.TimeColumns != nil {
		t.Summary.Time = t.SummariseTime(l.TimeColumns)
	}
}

func (t Timeline) stored() storedTimeline {
	s := storedTimeline{
		Calendar: t.calendar, Unit: t.unit, First: t.first, Stride: t.stride,
		TimeOfDay: t.timeOfDay, DayOfMonth: t.dayOfMonth, Elapsed: t.elapsed,
	}
	if t.zone != nil {
		s.Zone = t.zone.Name()
		s.Offsets = t.zone.changes
	}
	return s
}

func (s storedTimeline) restored() (Timeline, error) {
	t := Timeline{
		calendar: s.Calendar, unit: s.Unit, first: s.First, stride: s.Stride,
		timeOfDay: s.TimeOfDay, dayOfMonth: s.DayOfMonth, elapsed: s.Elapsed,
	}
	if s.Stride < 1 {
		return t, fault.Invalidf("the time step must be above 0")
	}
	if len(s.Offsets) > 0 {
		t.zone = &Zone{changes: s.Offsets}
		return t, nil
	}
	var err error
	t.zone, err = LoadZone(s.Zone)
	return t, err
}
