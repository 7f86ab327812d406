package dataset

import (
	"slices"
	"strings"

	"github.com/prequel/prequel/engine/fault"
)

// readSeries says which series each row belongs to, and numbers the rows of each if they have no times.
func (r *rows) readSeries(g *grid, options Options) error {
	if !r.form.settled() {
		if r.form.seriesColumn = options.Series; options.Series == "" && r.form.time != nil {
			r.form.seriesColumn = r.proposeSeries(g)
		}
	}
	names := make([]string, len(r.lines))
	if r.form.seriesColumn != "" {
		column, err := g.column("series", r.form.seriesColumn)
		if err != nil {
			return err
		}
		if names = g.cells[column]; slices.Contains(names, "") {
			return fault.Invalidf("line %d, column %s: the row names no series; fill it in", r.lines[slices.Index(names, "")], fault.Quote(r.form.seriesColumn))
		}
	}
	places := map[string]int{}
	for i, name := range r.form.series {
		places[name] = i
	}
	r.series = make([]int, len(r.lines))
	for row, name := range names {
		place, seen := places[name]
		if !seen {
			place, places[name] = len(places), len(places)
			r.form.series, r.form.counts = append(r.form.series, strings.Clone(name)), append(r.form.counts, 0)
		}
		r.series[row] = place
		if r.form.counts[place]++; r.form.time == nil {
			r.stamps.shown = append(r.stamps.shown, int64(r.form.counts[place])*second)
		}
	}
	return nil
}

// proposeSeries finds the column with the fewest values that tells apart rows of the same time,
// where such rows are the rule.
func (r *rows) proposeSeries(g *grid) (name string) {
	times := make([]int64, len(r.lines))
	for row := range times {
		times[row] = r.stamps.instant(row)
	}
	if slices.Sort(times); 10*len(slices.Compact(times)) > 9*len(r.lines) {
		return ""
	}
	fewest := len(r.lines)/3 + 1
	for column, cells := range g.cells {
		if n := r.seriesIn(cells, fewest); n > 0 && !slices.Contains(r.form.time, g.names[column]) {
			name, fewest = g.names[column], n
		}
	}
	if name != "" {
		g.notes.add("Times repeat, so each value of %s is taken as a series of its own (%d of them).", fault.Quote(name), fewest)
	}
	return name
}

// seriesIn counts a column's values, if they are fewer than a bound and each has no time twice; else it gives 0.
func (r *rows) seriesIn(cells []string, bound int) int {
	type key struct {
		series int
		time   int64
	}
	places, seen := map[string]int{}, map[key]bool{}
	for row, cell := range cells {
		if _, known := places[cell]; !known {
			places[cell] = len(places)
		}
		k := key{places[cell], r.stamps.instant(row)}
		if seen[k] || len(places) >= bound || cell == "" {
			return 0
		}
		seen[k] = true
	}
	return len(places)
}
