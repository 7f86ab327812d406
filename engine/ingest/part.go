package ingest

import (
	"math"
	"slices"

	"github.com/prequel/prequel/engine/note"
	"github.com/prequel/prequel/engine/table"
)

// Part is what one file adds to a dataset, with all that was decided in reading it.
type Part struct {
	form    form       // as this part leaves it, but for its keys and counts
	newKeys [][]string // of the series that this part is the first to have

	times            table.Times // each only once
	timeOf, seriesOf []int32     // by row
	columns          []numbers
	categories       []category
	issues           []issue // nil where no row is a forecast

	summaries []table.ColumnSummary
	fileRows  int
	notes     note.Notes
	gaps      string   // the option, if the upload gave it
	erases    bool     // Its blanks withdraw values.
	cleared   []string // the columns of text in which they do so anyway
	doubt     error    // as in rows; it is not stored
	hashState []byte   // after this file and all before it
}

// clockTime is the time of one row of a table.Times.
type clockTime struct{ shown, offset int64 }

func clockTimeAt(times table.Times, i int) clockTime {
	return clockTime{times.Shown[i], times.Shown[i] - times.Instant(i)}
}

func newPart(r *rows, earlierSeries int) *Part {
	p := &Part{
		form: r.form, columns: r.columns, categories: r.categories, issues: r.issues,
		summaries: r.summaries, fileRows: r.count, notes: r.notes, doubt: r.doubt,
	}
	p.form.keys = nil
	p.form.counts = nil
	if r.form.grid == nil {
		p.newKeys = slices.Clone(r.form.keys[earlierSeries:])
	}
	p.seriesOf = make([]int32, len(r.series))
	p.timeOf = make([]int32, len(r.series))
	for row, series := range r.series {
		p.seriesOf[row] = int32(series)
		p.timeOf[row] = int32(row)
	}
	p.times = r.stamps
	if len(r.form.keys) > 1 || r.issues != nil {
		p.compactTimes()
	}
	return p
}

// compactTimes leaves each time that some row has, once.
func (p *Part) compactTimes() {
	all := p.times
	p.times = table.Times{Calendar: all.Calendar, Zone: all.Zone}
	places := map[clockTime]int32{}
	for row, i := range p.timeOf {
		time := clockTimeAt(all, int(i))
		place, seen := places[time]
		if !seen {
			place = int32(len(places))
			places[time] = place
			p.times.Shown = append(p.times.Shown, time.shown)
		}
		if !seen && all.Offsets != nil {
			p.times.Offsets = append(p.times.Offsets, time.offset)
		}
		p.timeOf[row] = place
	}
}

// formAfter returns what some parts have settled.
func formAfter(parts []*Part) (f form) {
	if len(parts) == 0 {
		return f
	}
	f = parts[len(parts)-1].form
	f.keys = keysOf(parts)
	f.counts = make([]int, len(f.keys))
	if f.time != nil {
		return f
	}
	for _, part := range parts {
		for row, series := range part.seriesOf {
			f.counts[series] = max(f.counts[series], int(part.times.Shown[part.timeOf[row]]/second))
		}
	}
	return f
}

func keysOf(parts []*Part) (keys [][]string) {
	for _, part := range parts {
		keys = append(keys, part.newKeys...)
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
	places := placesIn(d.recorded, p.columns)

	changes := make([]bool, len(p.timeOf))
	for row := range changes {
		series := int(p.seriesOf[row])
		step, known := stepAt[clockTimeAt(p.times, int(p.timeOf[row]))]
		if !known || !d.hasRow(series, step) {
			changes[row] = true
			continue
		}
		if issueAt(p.issues, row).isForecast {
			changes[row] = d.changesVintage(p, row, step)
			continue
		}
		for i, c := range p.columns {
			is, was := c.values[row], math.NaN()
			if places[i] >= 0 && !d.isFilled(series, places[i], step) {
				was = d.recorded.Series[series].Values(places[i]).At(step)
			}
			isNew := is != was && (table.Observed(is) || p.erases && table.Observed(was))
			changes[row] = changes[row] || isNew
		}
		for _, c := range p.categories {
			old := d.gathered[c.name]
			is, was := c.codes[row], old.codes[series][step-d.Series[series].Start]
			isNew := is != table.NoLevel && (was == table.NoLevel || c.levels[is] != old.levels[was])
			isErased := p.clears(c.name) && is == table.NoLevel && was != table.NoLevel
			changes[row] = changes[row] || isNew || isErased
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
func placesIn(t *table.Table, columns []numbers) []int {
	places := make([]int, len(columns))
	for i, c := range columns {
		places[i] = i // Every part of a grid has all its cells, in order.
		if t.Grid == nil {
			places[i] = slices.Index(t.Columns, c.name)
		}
	}
	return places
}

func (p *Part) keepRows(keep []bool) {
	p.timeOf = kept(p.timeOf, keep)
	p.seriesOf = kept(p.seriesOf, keep)
	p.issues = kept(p.issues, keep)
	for i, c := range p.columns {
		p.columns[i].values = kept(c.values, keep)
	}
	for i, c := range p.categories {
		p.categories[i].codes = kept(c.codes, keep)
	}
	p.compactTimes()
}

func kept[T any](all []T, keep []bool) (some []T) {
	for row, v := range all {
		if keep[row] {
			some = append(some, v)
		}
	}
	return some
}

func (p *Part) bytes() int64 {
	const overhead, columnBytes = 2000, 300
	rowBytes := 8 + 8*len(p.columns) + 4*len(p.categories)
	return int64(overhead + columnBytes*len(p.columns) + rowBytes*len(p.timeOf) + 16*len(p.times.Shown) +
		32*len(p.issues))
}
