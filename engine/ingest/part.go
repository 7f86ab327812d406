package ingest

import (
	"math"
	"slices"

	"github.com/prequel/prequel/engine/ingest/schema"
	"github.com/prequel/prequel/engine/note"
	"github.com/prequel/prequel/engine/table"
)

// Part is what one file adds to a dataset, with all that was decided in reading it.
type Part struct {
	// Rows have each of their Times only once, and only the Keys of the series that this part is the first to have.
	schema.Rows
	timeOf []int32 // by row
	schema *schema.Schema

	summaries []table.ColumnSummary
	notes     note.Notes
	gaps      string   // the option, if the upload gave it
	erases    bool     // Its blanks withdraw values.
	cleared   []string // the columns of text in which they do so anyway
	hashState []byte   // after this file and all before it

	// isNew is true of a part that has been read from its file, and not from the store. Only that can have a doubt.
	isNew     bool
	doubt     error
	isFormat2 bool
}

// clockTime is the time of one row of a table.Times.
type clockTime struct{ shown, offset int64 }

func clockTimeAt(times table.Times, i int) clockTime {
	return clockTime{times.Shown[i], times.Shown[i] - times.Instant(i)}
}

func newPart(r reading, earlierSeries int) *Part {
	p := &Part{Rows: *r.Rows, schema: r.Schema, notes: r.Notes, doubt: r.Doubt, isNew: true}
	p.Keys = slices.Clone(r.Keys[earlierSeries:])
	p.timeOf = make([]int32, len(p.Series))
	for row := range p.timeOf {
		p.timeOf[row] = int32(row)
	}
	if len(r.Keys) > 1 || r.Issues != nil {
		p.Times = distinctTimes(p.Times, p.timeOf)
	}
	p.summarise()
	return p
}

// summarise describes every column but time and series, once the rows of each time have been combined.
func (p *Part) summarise() {
	if p.schema.Grid != nil {
		return
	}
	forms := p.schema.Columns
	if p.schema.Series.AreColumns {
		forms = []schema.ColumnForm{{Name: schema.StackedName, Type: table.Number}}
	}
	for _, form := range forms {
		if i := slices.IndexFunc(p.Numbers, func(c schema.Numbers) bool { return c.Name == form.Name }); i >= 0 {
			p.summaries = append(p.summaries, table.Summarise(form.Name, form.Type, len(p.Series), p.Numbers[i].Values))
		} else if form.Type == table.Text || form.Type == schema.Prose {
			p.summaries = append(p.summaries, table.ColumnSummary{Name: form.Name, Type: table.Text})
		}
	}
}

// distinctTimes returns each time that some row has, once, and points the rows at those.
func distinctTimes(all table.Times, timeOf []int32) table.Times {
	distinct := table.Times{Calendar: all.Calendar, Zone: all.Zone}
	places := map[clockTime]int32{}
	for row, i := range timeOf {
		time := clockTimeAt(all, int(i))
		place, seen := places[time]
		if !seen {
			place = int32(len(places))
			places[time] = place
			distinct.Shown = append(distinct.Shown, time.shown)
		}
		if !seen && all.Offsets != nil {
			distinct.Offsets = append(distinct.Offsets, time.offset)
		}
		timeOf[row] = place
	}
	return distinct
}

func keysOf(parts []*Part) (keys [][]string) {
	for _, part := range parts {
		keys = append(keys, part.Keys...)
	}
	return keys
}

func (p *Part) clears(category string) bool { return p.erases || slices.Contains(p.cleared, category) }

// stepsByTime has those at which some file has had a row.
func (d *Dataset) stepsByTime() map[clockTime]int {
	times := timesOf(d.parts)
	_, steps := times.Fit()
	stepAt := make(map[clockTime]int, len(steps))
	for i, step := range steps {
		stepAt[clockTimeAt(times, i)] = int(step)
	}
	return stepAt
}

// changedBy says, for each row of a further part, whether it would change the dataset.
func (d *Dataset) changedBy(p *Part) []bool {
	stepAt := d.stepsByTime()
	places := placesIn(d.recorded, p.Numbers)

	changes := make([]bool, len(p.timeOf))
	var plans []int // rows that repeat one, and that say that its values are missing once its step has passed
	for row := range changes {
		series := int(p.Series[row])
		step, known := stepAt[clockTimeAt(p.Times, int(p.timeOf[row]))]
		if !known || !d.hasRow(series, step) {
			changes[row] = true
			continue
		}
		if schema.IssueAt(p.Issues, row).IsForecast {
			changes[row] = d.changesVintage(p, row, step)
			continue
		}
		if d.isPlanned(series, step) {
			plans = append(plans, row)
			changes[row] = step < d.reach
		}
		for i, c := range p.Numbers {
			is, was := c.Values[row], math.NaN()
			if places[i] >= 0 && !d.isFilled(series, places[i], step) {
				was = d.recorded.Series[series].Values(places[i]).At(step)
			}
			isNew := is != was && (table.Observed(is) || p.erases && table.Observed(was))
			changes[row] = changes[row] || isNew
		}
		for _, c := range p.Categories {
			old := d.gathered[c.Name]
			is, was := c.Codes[row], old.codes[series][step-d.Series[series].Start]
			isNew := is != table.NoLevel && (was == table.NoLevel || c.Levels[is] != old.levels[was])
			isErased := p.clears(c.Name) && is == table.NoLevel && was != table.NoLevel
			changes[row] = changes[row] || isNew || isErased
		}
	}
	if slices.Contains(changes, true) {
		for _, row := range plans {
			changes[row] = true
		}
	}
	return changes
}

func (d *Dataset) hasRow(series, step int) bool {
	if series >= len(d.Series) {
		return false
	}
	i := step - d.Series[series].Start
	return i >= 0 && i < len(d.occupied[series]) && d.occupied[series][i]
}

// placesIn finds some columns in a table. One that it lacks is at -1.
func placesIn(t *table.Table, columns []schema.Numbers) []int {
	places := make([]int, len(columns))
	for i, c := range columns {
		places[i] = i // Every part of a grid has all its cells, in order.
		if t.Grid == nil {
			places[i] = slices.Index(t.Columns, c.Name)
		}
	}
	return places
}

func (p *Part) keepRows(keep []bool) {
	p.KeepValues(keep)
	p.timeOf = schema.Kept(p.timeOf, keep)
	p.Times = distinctTimes(p.Times, p.timeOf)
}

func (p *Part) bytes() int64 {
	const overhead, columnBytes = 2000, 300
	rowBytes := 8 + 8*len(p.Numbers) + 4*len(p.Categories)
	return int64(overhead + columnBytes*len(p.Numbers) + rowBytes*len(p.timeOf) + 16*len(p.Times.Shown) +
		32*len(p.Issues))
}
