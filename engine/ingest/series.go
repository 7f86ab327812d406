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
		`sensor|device|meter|series|index|row|column 1|unnamed: 0|__index_level_0__)$)|\p{Ll}I[Dd]$`)

// readSeries says which series each row belongs to, and numbers the rows of each if they have no times.
func (r *reader) readSeries() error {
	if !r.form.settled() {
		if err := r.chooseSeriesColumns(); err != nil {
			return err
		}
	}
	if r.form.stacked {
		r.series = make([]int, r.Rows())
		r.numberRows([]int{slices.Max(append(r.form.counts, 0))})
		return nil
	}
	if err := r.placeRows(); err != nil {
		return err
	}
	r.numberRows(append(r.form.counts, make([]int, len(r.form.keys)-len(r.form.counts))...))
	return nil
}

func (r *reader) chooseSeriesColumns() error {
	if slices.Equal(r.options.Series, []string{"columns"}) && r.column("columns") < 0 {
		r.form.stacked = true
		return nil
	}
	columns, err := namedColumns(r.Sheet, "series", r.options.Series)
	if len(r.options.Series) == 0 && r.form.time != nil {
		columns, err = r.proposeSeries()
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
	return err
}

// numberRows gives rows with no time their places, after some that each series has already.
func (r *reader) numberRows(counts []int) {
	if r.form.time != nil {
		return
	}
	if r.options.FirstRow > 0 {
		counts = slices.Repeat([]int{r.options.FirstRow - 1}, len(counts))
	}
	for _, series := range r.series {
		counts[series]++
		r.stamps.Shown = append(r.stamps.Shown, int64(counts[series])*second)
	}
}

// placeRows finds each row's series among the keys, and adds those that are new.
func (r *reader) placeRows() error {
	var columns []int
	for _, name := range r.form.seriesColumns {
		columns = append(columns, r.column(name))
	}
	places, caseless := map[string]int{}, map[string]int{}
	know := func(name string, place int) {
		places[name] = place
		caseless[withoutCase(name)] = place
	}
	for i, key := range r.form.keys {
		know(norm.NFC.String(nameOf(key)), i)
	}
	var twins [][2]int
	r.series = make([]int, r.Rows())
	for row := range r.series {
		name := norm.NFC.String(r.seriesName(row, columns))
		if name == "" && columns != nil {
			return fault.Invalidf("%s: the row names no series; fill it in", r.Place(row, columns[0]))
		}
		place, seen := places[name]
		if !seen {
			twin, hasTwin := caseless[withoutCase(name)]
			place = twin
			if !hasTwin || r.options.Case != "ignore" {
				place = len(r.form.keys)
				r.form.keys = append(r.form.keys, r.keyAt(row, columns))
			}
			if hasTwin && r.options.Case == "" {
				twins = append(twins, [2]int{twin, place})
			}
			know(name, place)
		}
		r.series[row] = place
	}
	return r.askTwins(twins)
}

func nameOf(key []string) string { return (&table.Series{Key: key}).Name() }

// askTwins asks about pairs of series whose names differ only in case, unless they have rows at the same time.
func (r *reader) askTwins(twins [][2]int) error {
	if twins == nil {
		return nil
	}
	times := make([][]int64, len(r.form.keys))
	for row := 0; row < r.Rows() && r.form.time != nil; row++ {
		times[r.series[row]] = append(times[r.series[row]], r.stamps.Instant(row))
	}
	for _, pair := range twins {
		slices.Sort(times[pair[0]])
		isShared := func(t int64) bool {
			_, found := slices.BinarySearch(times[pair[0]], t)
			return found
		}
		if slices.ContainsFunc(times[pair[1]], isShared) {
			continue
		}
		choices := []fault.Choice{
			fault.Answer("They are one", "case", "ignore"), fault.Answer("They are two", "case", "keep"),
		}
		return fault.Ask(choices, "are %s and %s one series? Set case=ignore if they are, or case=keep if they are two",
			fault.Quote(nameOf(r.form.keys[pair[0]])), fault.Quote(nameOf(r.form.keys[pair[1]])))
	}
	return nil
}

// stackColumns turns the measured columns of one series into series of one column.
func (r *reader) stackColumns() error {
	if !r.form.stacked {
		return nil
	}
	rows, stamps, lines := len(r.series), r.stamps, r.lines
	stacked := numbers{name: "value"}
	r.series, r.lines, r.stamps.Shown, r.stamps.Offsets = nil, nil, nil, nil
	for _, c := range r.columns {
		if r.form.columns[c.name].kind != table.Number {
			continue
		}
		place := slices.IndexFunc(r.form.keys, func(key []string) bool { return key[0] == c.name })
		if place < 0 {
			place = len(r.form.keys)
			r.form.keys = append(r.form.keys, []string{c.name})
		}
		stacked.values = append(stacked.values, c.values...)
		r.series = append(r.series, slices.Repeat([]int{place}, rows)...)
		r.lines = append(r.lines, lines...)
		r.stamps.Shown = append(r.stamps.Shown, stamps.Shown...)
		r.stamps.Offsets = append(r.stamps.Offsets, stamps.Offsets...)
	}
	if r.series == nil {
		return fault.Invalidf("series: the file has no column of numbers to take as a series")
	}
	r.count = len(r.series)
	r.columns = []numbers{stacked}
	r.categories, r.form.categories = nil, nil
	r.summaries = []table.ColumnSummary{table.Summarise(stacked.name, table.Number, r.count, stacked.values)}
	return nil
}

func (r *reader) keyAt(row int, columns []int) (key []string) {
	for _, column := range columns {
		key = append(key, strings.Clone(r.label(row, column)))
	}
	return key
}

// withoutCase is the same for names that may well be one. Codes, which are short or have digits, are left as they are.
func withoutCase(name string) string {
	if cell.HasDigit(name) || len(name) < 3 {
		return name
	}
	return strings.ToLower(name)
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
	cell := r.Cell(row, column)
	if cell != "" {
		return cell
	}
	if r.labels[column] == nil {
		r.labels[column] = make([]string, r.Rows())
		for i, last := 0, ""; i < r.Rows(); i++ {
			last = cmp.Or(r.Cell(i, column), last)
			r.labels[column][i] = last
		}
	}
	return r.labels[column][row]
}
