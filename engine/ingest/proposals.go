package ingest

import (
	"regexp"
	"slices"
	"strings"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/ingest/cell"
	"github.com/prequel/prequel/engine/note"
)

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

// waysToPart lists the sets of columns that a question may offer to name the series by: each label, and the first two
// together, such as a store and an item. There are none once the user or a first upload has said.
func (r *reader) waysToPart() (ways [][]string) {
	if len(r.options.Series) > 0 || r.form.settled() {
		return nil
	}
	labels := r.labelColumns()
	for _, column := range labels {
		ways = append(ways, r.namesOf([]int{column}))
	}
	things := slices.DeleteFunc(labels, func(column int) bool {
		return eventName.MatchString(r.Names[column]) && !r.takeTurns(column)
	})
	if len(things) > 1 {
		ways = append(ways, r.namesOf(things[:2]))
	}
	return ways
}

// proposeSeries finds the columns that name the series, in a file whose options do not.
func (r *reader) proposeSeries() ([]int, error) {
	instants := r.moments()
	times := len(slices.Compact(slices.Sorted(slices.Values(instants))))
	labels := r.labelColumns()
	var columns []int
	if 10*times <= 9*len(instants) {
		columns = r.fewestSeries(labels, instants)
	}
	if 10*times <= 9*len(instants) && columns == nil && r.options.Duplicates != "sum" {
		columns = r.fewestSeries(slices.Concat(labels, r.numberedColumns(labels, times)), instants)
		if columns != nil && r.options.Duplicates != "" {
			return nil, r.askApart(nil, columns)
		}
	}
	if columns == nil {
		columns = r.findLogged(labels)
	} else {
		r.Notes.Add("series_found", "Times repeat, so each value of %s is taken as a series of its own (%d of them).",
			note.List(r.namesOf(columns)), r.countSeries(columns, nil))
	}
	return columns, r.doubtMerging(columns, labels)
}

func (r *reader) namesOf(columns []int) (names []string) {
	for _, column := range columns {
		names = append(names, r.Names[column])
	}
	return names
}

// fewestSeries finds the column, or else the pair, that tells apart rows of the same time with the fewest series.
func (r *reader) fewestSeries(candidates []int, instants []int64) (best []int) {
	fewest := r.Rows() + 1
	try := func(columns ...int) {
		if n := r.countSeries(columns, instants); n > 1 && n < fewest {
			best, fewest = columns, n
		}
	}
	for _, column := range candidates {
		try(column)
	}
	for i := 0; i < len(candidates) && len(best) != 1; i++ {
		for _, other := range candidates[i+1:] {
			try(min(candidates[i], other), max(candidates[i], other))
		}
	}
	return best
}

// numberedColumns are further ones of whole numbers that may be ids. An id has a row at most of the times, where a
// measured value has one at few. The last column of numbers is left to be the measured one.
func (r *reader) numberedColumns(labels []int, times int) (columns []int) {
	const most = 4
	var numeric []int
	for column, name := range r.Names {
		if mostly(r.Sample(column), cell.IsNumber) && !slices.Contains(r.form.timeNames(), name) {
			numeric = append(numeric, column)
		}
	}
	for _, column := range numeric {
		if len(numeric) < 2 || len(columns) == most || slices.Contains(labels, column) ||
			!r.all(column, wholeWithin(0, 1<<60)) {
			continue
		}
		if n := r.countSeries([]int{column}, nil); n > 1 && n*times <= 2*r.Rows() && times > 2 {
			columns = append(columns, column)
		}
	}
	return columns
}

// findLogged is for a log in which several things report in turn, each at times of its own. Unless their rows are
// to be added up, they must not become one series.
func (r *reader) findLogged(labels []int) []int {
	for _, column := range labels {
		name := r.Names[column]
		if r.options.Duplicates != "sum" && namesThings(name) && r.takeTurns(column) {
			r.Notes.Add("series_found", "Several things report in turn, so each value of %s is taken as a series of "+
				"its own (%d of them).", note.List{name}, r.countSeries([]int{column}, nil))
			return []int{column}
		}
	}
	return nil
}

// doubtMerging asks before one value is made to stand for rows that a further label tells apart.
func (r *reader) doubtMerging(found, labels []int) error {
	if r.options.Duplicates == "" || r.options.Duplicates == "sum" {
		return nil
	}
	for _, column := range labels {
		if slices.Contains(found, column) || !namesThings(r.Names[column]) && !r.takeTurns(column) {
			continue
		}
		if r.countSeries(slices.Concat(found, []int{column}), nil) > r.countSeries(found, nil) {
			return r.askApart(found, []int{column})
		}
	}
	return nil
}

// askApart asks whether further columns name series, besides those that were found to.
func (r *reader) askApart(found, further []int) error {
	apart := r.namesOf(slices.Concat(found, further))
	together := r.namesOf(found)
	whole := "One series for each " + strings.Join(together, " and ") + " alone"
	if found == nil {
		together = []string{"none"}
		whole = "One series in all"
	}
	choices := []fault.Choice{
		fault.Answer("One series for each "+strings.Join(apart, " and "), "series", apart),
		fault.Answer(whole, "series", together),
	}
	return fault.Ask(choices, "does each value of %s have a series of its own? "+
		"Set series=%s if it does, or series=%s to take the %s of the rows that share a time",
		fault.List(r.namesOf(further)), fault.Quote(strings.Join(apart, ",")), strings.Join(together, ","),
		r.options.Duplicates)
}

func namesThings(name string) bool { return idName.MatchString(name) && !eventName.MatchString(name) }

// eventName matches the names of ids that belong to one event, and not to a thing that is watched.
var eventName = regexp.MustCompile(
	`(?i)invoice|order|receipt|transaction|ticket|record|customer|code|index|row|^column`)

// takeTurns reports whether each of a column's few labels has rows throughout the file's span of time.
func (r *reader) takeTurns(column int) bool {
	const stretches, fewestRows = 10, 20
	instants := r.stamps.Instants()
	first := slices.Min(instants)
	span := slices.Max(instants) - slices.Min(instants) + 1
	present := map[string]*[stretches]bool{}
	var filled int
	for row, instant := range instants {
		label := r.label(row, column)
		if present[label] == nil {
			present[label] = new([stretches]bool)
		}
		if len(present)*fewestRows > r.Rows() {
			return false
		}
		stretch := min(int(stretches*float64(instant-first)/float64(span)), stretches-1)
		if !present[label][stretch] {
			present[label][stretch] = true
			filled++
		}
	}
	return len(present) > 1 && 10*filled >= 8*stretches*len(present)
}

// countSeries counts the series that some columns name. It gives 0 if they average under two rows,
// or if, given the instants, more than a few of their times repeat, as a clock change makes some do.
func (r *reader) countSeries(columns []int, instants []int64) int {
	times := map[string][]int64{}
	for row := range r.Rows() {
		name := r.seriesName(row, columns)
		own := times[name]
		if instants != nil {
			own = append(own, instants[row])
		}
		times[name] = own
		if name == "" || 2*len(times) > r.Rows() {
			return 0
		}
	}
	var repeats int
	for _, own := range times {
		slices.Sort(own)
		repeats += len(own) - len(slices.Compact(own))
	}
	if 50*repeats > r.Rows() {
		return 0
	}
	return len(times)
}
