package dataset

import (
	"slices"
	"time"

	"github.com/prequel/prequel/engine/fault"
)

// Layout is all of a table but its values, in the form in which bundles store it. With the values it
// gives the table back exactly, and nothing has to be worked out from a file again.
type Layout struct {
	Steps         int            `json:"steps"`
	Timeline      storedTimeline `json:"timeline"`
	TimeColumns   []string       `json:"time_columns,omitempty"`
	Series        []string       `json:"series"`
	SeriesColumns []string       `json:"series_columns,omitempty"`
	Grid          *Grid          `json:"grid,omitempty"`
	Columns       []storedColumn `json:"columns,omitempty"` // none for a grid
}

type storedColumn struct {
	Name string `json:"name"`
	Type string `json:"type"`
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
	l := Layout{Steps: t.Steps, Timeline: t.Timeline.stored(), Series: t.Series}
	if t.Summary.Time != nil {
		l.TimeColumns = t.Summary.Time.Columns
	}
	if t.Summary.Series != nil {
		l.SeriesColumns = t.Summary.Series.Columns
	}
	switch {
	case t.Grid == nil:
		for _, c := range t.Summary.Columns {
			if slices.Contains(columns, c.Name) {
				l.Columns = append(l.Columns, storedColumn{c.Name, c.Type})
			}
		}
	case slices.Contains(columns, t.Grid.Variable):
		l.Grid = t.Grid
	default: // A few cells are columns like any others.
		for _, name := range columns {
			l.Columns = append(l.Columns, storedColumn{name, "number"})
		}
	}
	return l
}

// Names are those of its columns, or of a grid's cells.
func (l Layout) Names() (names []string) {
	for _, c := range l.Columns {
		names = append(names, c.Name)
	}
	for cell := 0; l.Grid != nil && cell < l.Grid.Cells(); cell++ {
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
	width := len(l.Columns)
	if l.Grid != nil {
		width += l.Grid.Cells()
	}
	cells := float64(l.Steps) * float64(len(l.Series)) * float64(width)
	if l.Steps < 1 || cells < 1 || cells > MaxCells || l.Grid != nil && l.Columns != nil {
		return nil, fault.Invalidf("a table cannot have %d steps, %d series and %d columns", l.Steps, len(l.Series), width)
	}

	t := &Table{Timeline: timeline, Steps: l.Steps, Series: l.Series, Grid: l.Grid}
	for _, name := range l.Names() {
		t.Columns = append(t.Columns, Column{name, slices.Collect(slices.Chunk(missing(l.Steps*len(l.Series)), l.Steps))})
	}
	row := make([]float64, width)
	for series := range l.Series {
		for step := range l.Steps {
			if err := next(row); err != nil {
				return nil, err
			}
			for i, v := range row {
				t.Columns[i].Values[series][step] = v
			}
		}
	}
	t.Summary = l.summarise(t)
	return t, nil
}

func (l Layout) summarise(t *Table) Summary {
	s := Summary{Rows: l.Steps * len(l.Series), Steps: l.Steps, Grid: l.Grid}
	for i, c := range l.Columns {
		s.Columns = append(s.Columns, summarise(c.Name, c.Type, s.Rows, t.Columns[i].Values...))
	}
	if l.TimeColumns != nil {
		s.Time = t.timeSummary(l.TimeColumns)
	}
	if l.SeriesColumns != nil {
		s.Series = &SeriesSummary{l.SeriesColumns, l.Series}
	}
	return s
}

func (t Timeline) stored() storedTimeline {
	s := storedTimeline{
		Calendar: t.calendar, Unit: t.unit, First: t.first, Stride: t.stride,
		TimeOfDay: t.timeOfDay, DayOfMonth: t.dayOfMonth, Elapsed: t.elapsed,
	}
	if t.zone != nil && t.zone.location != nil {
		s.Zone = t.zone.location.String()
	} else if t.zone != nil {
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
		t.zone = &zone{changes: s.Offsets}
	}
	if s.Zone == "" {
		return t, nil
	}
	location, err := time.LoadLocation(s.Zone)
	t.zone = &zone{location: location}
	return t, err
}
