package ingest

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/ingest/cell"
	"github.com/prequel/prequel/engine/note"
	"github.com/prequel/prequel/engine/table"
)

// idName matches the names of columns whose numbers identify something and measure nothing.
var idName = regexp.MustCompile(
	`(?i:(^|[^\pL])(id|nr|code|zip|sku|stn|uuid|wban|fips)$|[^\pL](no|number)\.?$|^id[^\pL]|^(no\.?|#|invoice|` +
		`order|receipt|transaction|ticket|record|phone|customer|account|station|site|store|shop|item|product|` +
		`sensor|meter|series|index|row|column 1|unnamed: 0|__index_level_0__)$)|\p{Ll}I[Dd]$`)

// readSeries says which series each row belongs to, and numbers the rows of each if they have no times.
func (r *reader) readSeries() error {
	if !r.form.settled() {
		columns, err := namedColumns(r.Sheet, "series", r.options.Series)
		if err != nil {
			return err
		}
		if len(r.options.Series) == 0 && r.form.time != nil {
			columns = r.proposeSeries()
		}
		for _, column := range columns {
			if slices.Contains(r.form.timeNames(), r.Names[column]) {
				return fault.Invalidf("series: %s is the time column; name another, or set time",
					fault.Quote(r.Names[column]))
			}
			if !r.all(column, func(text string) bool { return text != "" }) {
				r.Notes.Add("labels_filled", "Gave each row with an empty %s the one above it.",
					note.Quote(r.Names[column]))
			}
			r.form.seriesColumns = append(r.form.seriesColumns, r.Names[column])
		}
	}
	var columns []int
	for _, name := range r.form.seriesColumns {
		columns = append(columns, r.column(name))
	}
	places := map[string]int{}
	for i, key := range r.form.keys {
		series := table.Series{Key: key}
		places[canonicalName(series.Name())] = i
	}
	r.series = make([]int, r.Rows())
	for row := range r.series {
		name := r.seriesName(row, columns)
		if name == "" && columns != nil {
			return fault.Invalidf("%s: the row names no series; fill it in", r.Place(row, columns[0]))
		}
		name = canonicalName(name)
		place, seen := places[name]
		if !seen {
			place = len(places)
			places[name] = place
			r.form.keys = append(r.form.keys, r.keyAt(row, columns))
			r.form.counts = append(r.form.counts, 0)
		}
		r.series[row] = place
		r.form.counts[place]++
		if r.form.time == nil {
			r.stamps.Shown = append(r.stamps.Shown, int64(r.form.counts[place])*second)
		}
	}
	return nil
}

func (r *reader) keyAt(row int, columns []int) (key []string) {
	for _, column := range columns {
		key = append(key, strings.Clone(r.label(row, column)))
	}
	return key
}

// canonicalName is the same for names that differ only in how their accents are encoded or, unless they
// are codes with digits, in case.
func canonicalName(name string) string {
	if cell.HasDigit(name) || len(name) < 3 {
		return norm.NFC.String(name)
	}
	return strings.ToLower(norm.NFC.String(name))
}

func (r *reader) seriesName(row int, columns []int) (name string) {
	for i, column := range columns {
		if name != "" && i > 0 {
			name += " / "
		}
		name += r.label(row, column)
	}
	return name
}

// label is a cell or, if that is empty, the one above it, since a group's label is often written once.
func (r *reader) label(row, column int) string {
	if r.labels[column] == nil {
		r.labels[column] = make([]string, r.Rows())
		for i, last := 0, ""; i < r.Rows(); i++ {
			last = cmp.Or(r.Cell(i, column), last)
			r.labels[column][i] = last
		}
	}
	return r.labels[column][row]
}

// labelColumns are the first few that could name a series: of text, or of ids, that recur.
func (r *reader) labelColumns() (columns []int) {
	const most = 6
	for column, name := range r.Names {
		cells := r.Sample(column)
		isText := mostly(cells, func(text string) bool { return !cell.IsNumber(text) && !cell.IsTime(text) }) &&
			!every(cells, cell.MeansMissing)
		isID := (idName.MatchString(name) || column == 0) && every(cells, wholeWithin(0, 1<<60))
		if len(columns) < most && (isText || isID) && !slices.Contains(r.form.timeNames(), name) &&
			r.countSeries([]int{column}, nil) > 1 {
			columns = append(columns, column)
		}
	}
	return columns
}

// proposeSeries finds the column, or else the pair, that tells apart rows of the same time with
// the fewest series, where such rows are the rule.
func (r *reader) proposeSeries() (best []int) {
	instants := r.stamps.Instants()
	if 10*len(slices.Compact(slices.Sorted(slices.Values(instants)))) > 9*len(instants) {
		return nil
	}
	labels, fewest := r.labelColumns(), r.Rows()+1
	try := func(columns ...int) {
		if n := r.countSeries(columns, instants); n > 1 && n < fewest {
			best, fewest = columns, n
		}
	}
	for _, column := range labels {
		try(column)
	}
	for i := 0; i < len(labels) && len(best) != 1; i++ {
		for _, other := range labels[i+1:] {
			try(labels[i], other)
		}
	}
	if best != nil {
		names := []string{r.Names[best[0]], r.Names[best[len(best)-1]]}
		r.Notes.Add("series_found", "Times repeat, so each value of %s is taken as a series of its own "+
			"(%d of them).", note.List(names[:len(best)]), fewest)
	}
	return best
}

// countSeries counts the series that some columns name. It gives 0 if they average under two rows,
// or if, given the instants, more than a few of their times repeat, as a clock change makes some do.
func (r *reader) countSeries(columns []int, instants []int64) int {
	places, seen, repeats := map[string]int64{}, map[[2]int64]bool{}, 0
	for row := range r.Rows() {
		name := r.seriesName(row, columns)
		if _, known := places[name]; !known {
			places[name] = int64(len(places))
		}
		if instants != nil {
			key := [2]int64{places[name], instants[row]}
			if seen[key] {
				repeats++
			}
			seen[key] = true
		}
		if name == "" || 2*len(places) > r.Rows() || 50*repeats > r.Rows() {
			return 0
		}
	}
	return len(places)
}
