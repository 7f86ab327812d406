package infer

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
	"strings"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/hint"
	"github.com/prequel/prequel/engine/ingest/cell"
	"github.com/prequel/prequel/engine/ingest/schema"
	"github.com/prequel/prequel/engine/ingest/sheet"
	"github.com/prequel/prequel/engine/note"
)

// things are what has a series of its own.
const things = hint.Place | hint.Item | hint.Thing

// keySearch tries sets of columns as the keys of the series.
type keySearch struct {
	*inference
	moments []int64
	// order has the rows by their moments.
	order []int32
	// whole has all rows as one series.
	whole split
}

// split is the rows as some columns part them into series.
type split struct {
	columns []int
	groups  []int32
	// repeats counts the rows that have the time of an earlier one in their series.
	series, repeats int
}

// labelColumns are the first few that could name a series: of text, or of ids, that recur.
func (in *inference) labelColumns() (columns []int) {
	const most = 8
	for _, column := range in.freeColumns() {
		cells := in.Sheet.Sample(column)
		isText := mostly(cells, func(text string) bool { return !cell.IsNumber(text) && !cell.IsTime(text) }) &&
			!every(cells, cell.MeansMissing)
		isID := (hint.Has(in.Sheet.Names[column], hint.ID) || column == 0) && every(cells, isWhole)
		if len(columns) < most && (isText || isID) && in.countLevels(column) > 1 {
			columns = append(columns, column)
		}
	}
	return columns
}

// countLevels is 0 for a column whose cells average under two rows.
func (in *inference) countLevels(column int) int {
	return len(cmp.Or(in.Sheet.Code(column, in.Sheet.Rows()/2+1), new(sheet.Coded)).Levels)
}

// findKeys returns the columns that name the series, in a file whose options do not.
func (in *inference) findKeys() ([]int, error) {
	k := &keySearch{inference: in, moments: in.Moments()}
	rows, labels := len(k.moments), in.labelColumns()
	times := len(distinct(k.moments))
	areRepeated := 10*times <= 9*rows
	if labels == nil && !areRepeated {
		return nil, nil
	}
	k.order = make([]int32, rows)
	for row := range rows {
		k.order[row] = int32(row)
	}
	slices.SortFunc(k.order, func(a, b int32) int { return cmp.Or(cmp.Compare(k.moments[a], k.moments[b]), int(a-b)) })
	k.whole = k.splitBy()
	var best split
	if areRepeated {
		best = k.fewestSeries(labels)
	}
	if areRepeated && best.columns == nil && in.options.Duplicates != "sum" {
		best = k.fewestSeries(slices.Concat(labels, k.numberedColumns(labels, times)))
		if best.columns != nil && in.options.Duplicates != "" {
			return nil, k.askApart(nil, best.columns)
		}
	}
	if best.columns != nil {
		best = k.withOuterLabel(best, labels)
		in.notes.Add("series_found", "Times repeat, so each value of %s is taken as a series of its own (%d of them).",
			note.List(in.namesOf(best.columns)), best.series)
	} else if in.options.Duplicates != "sum" {
		best = k.findUnrepeated(labels)
	}
	return best.columns, k.doubtMerging(best, labels)
}

func (k *keySearch) splitBy(columns ...int) split {
	var labels []*sheet.Coded
	for _, column := range columns {
		labels = append(labels, schema.Labels(k.Sheet, column, k.isWrittenOnce(column)))
	}
	s := split{columns: columns}
	s.groups, s.series = schema.Group(len(k.order), labels)
	k.eachStep(s, func(before, row int32) {
		if k.moments[before] == k.moments[row] {
			s.repeats++
		}
	})
	return s
}

// eachStep visits every row with the one before it in its series.
func (k *keySearch) eachStep(s split, visit func(before, row int32)) {
	last := slices.Repeat([]int32{-1}, s.series)
	for _, row := range k.order {
		if before := last[s.groups[row]]; before >= 0 {
			visit(before, row)
		}
		last[s.groups[row]] = row
	}
}

// isUnique allows a few repeats, as a clock change makes.
func (s split) isUnique() bool { return 50*s.repeats <= len(s.groups) }

// regularity is the share of the steps within series that are about as long as the usual one.
func (k *keySearch) regularity(s split) (share float64, usual int64) {
	steps := make([]int64, 0, len(k.order))
	k.eachStep(s, func(before, row int32) { steps = append(steps, k.moments[row]-k.moments[before]) })
	if len(steps) == 0 {
		return 0, 0
	}
	slices.Sort(steps)
	usual = steps[len(steps)/2]
	from, _ := slices.BinarySearch(steps, usual-usual/4)
	to, _ := slices.BinarySearch(steps, usual+usual/4+1)
	return float64(to-from) / float64(len(steps)), usual
}

// fewestSeries finds the fewest columns that tell apart rows of the same time, and of those the ones that make the
// fewest series. Enough labels tell any rows apart, so several of them, or one of events, must make regular series too.
func (k *keySearch) fewestSeries(candidates []int) (best split) {
	const mostKeys = 4
	if len(candidates) > 2 && !k.splitBy(candidates...).isUnique() {
		return best
	}
	for size := 1; size <= mostKeys && best.columns == nil; size++ {
		for subset := range uint(1) << len(candidates) {
			if bits.OnesCount(subset) != size {
				continue
			}
			var columns []int
			for i, column := range candidates {
				if subset>>i&1 == 1 {
					columns = append(columns, column)
				}
			}
			slices.Sort(columns)
			s := k.splitBy(columns...)
			if !s.isUnique() || 2*s.series > len(s.groups) || best.columns != nil && s.series >= best.series {
				continue
			}
			if size < 3 && !slices.ContainsFunc(k.namesOf(columns), hint.Event.Test) {
				best = s
			} else if share, _ := k.regularity(s); share >= 0.5 {
				best = s
			}
		}
	}
	return best
}

// withOuterLabel is for a lone key that some rows lack, as a province is. It adds a label that names those too.
func (k *keySearch) withOuterLabel(s split, labels []int) split {
	hasBlank := func(column int) bool {
		return slices.Contains(k.Sheet.Code(column, k.Sheet.Rows()).Levels, "") && !k.isWrittenOnce(column)
	}
	for _, column := range labels {
		if len(s.columns) == 1 && hasBlank(s.columns[0]) && !hasBlank(column) {
			if both := k.splitBy(min(column, s.columns[0]), max(column, s.columns[0])); both.series == s.series {
				return both
			}
		}
	}
	return s
}

// numberedColumns are further ones of whole numbers that may be ids. An id has a row at most of the times, where a
// measured value has one at few. A lone column of numbers is left to be the measured one.
func (k *keySearch) numberedColumns(labels []int, times int) (columns []int) {
	const most = 4
	numeric := slices.DeleteFunc(k.freeColumns(), func(column int) bool {
		return !mostly(k.Sheet.Sample(column), cell.IsNumber)
	})
	for _, column := range numeric {
		if len(numeric) < 2 || len(columns) == most || slices.Contains(labels, column) ||
			!k.Sheet.All(column, isWhole) {
			continue
		}
		if n := k.countLevels(column); n > 1 && n*times <= 2*k.Sheet.Rows() && times > 2 {
			columns = append(columns, column)
		}
	}
	return columns
}

// verdict is how sure it is that a label names series.
type verdict int

const (
	unlikely verdict = iota
	possible
	sure
)

// findUnrepeated is for several things whose times seldom or never meet: they report in turn, or in different years.
func (k *keySearch) findUnrepeated(labels []int) split {
	var doubted []int
	for _, column := range labels {
		hints := hint.Of(k.Sheet.Names[column])
		if hints&(hint.Remark|hint.Time|hint.Cycle|hint.Promotion) != 0 || k.Issues != nil {
			continue
		}
		s := k.splitBy(column)
		switch max(k.judgeTurns(s, hints), k.judgeStretches(s, hints)) {
		case sure:
			k.notes.Add("series_found", "Several things report at times of their own, so each value of %s is taken as "+
				"a series of its own (%d of them).", note.List(k.namesOf(s.columns)), s.series)
			return s
		case possible:
			doubted = append(doubted, column)
		}
	}
	if doubted != nil {
		k.suspect(k.askApart(nil, doubted[:1]))
	}
	return split{}
}

func isIDOfAThing(hints hint.Hint) bool { return hints&hint.ID != 0 && hints&hint.Event == 0 }

// judgeTurns asks if a label explains the times: each of its series is regular, or they are all a log's own. A label
// that only comes and goes in one regular series, as the weather or a weekday does, explains none.
func (k *keySearch) judgeTurns(s split, hints hint.Hint) verdict {
	if !k.takeTurns(s) {
		return unlikely
	}
	share, step := k.regularity(s)
	together, stepTogether := k.regularity(k.whole)
	isRota := share >= 0.8 && 2*step > 3*stepTogether && step < day && k.Times.Calendar
	isLog := together < 0.5
	isNamed := hints&things != 0
	switch {
	case isIDOfAThing(hints), isRota && isNamed, (isRota || isLog) && k.isSmoother(s):
		return sure
	case isRota, isLog && isNamed:
		return possible
	}
	return unlikely
}

// judgeStretches is for a label each of whose values has one stretch of time.
func (k *keySearch) judgeStretches(s split, hints hint.Hint) verdict {
	const fewestRows = 10
	first, last := slices.Repeat([]int64{math.MaxInt64}, s.series), make([]int64, s.series)
	for _, row := range k.order {
		first[s.groups[row]] = min(first[s.groups[row]], k.moments[row])
		last[s.groups[row]] = k.moments[row]
	}
	var covered float64
	for series := range first {
		covered += float64(last[series]-first[series]) / float64(slices.Max(last)-slices.Min(first)+1)
		if covered > 1.2 || s.series*fewestRows > len(s.groups) || s.series > 1000 {
			return unlikely
		}
	}
	_, step := k.regularity(s)
	isApart := covered+float64(step)*float64(s.series)/float64(slices.Max(last)-slices.Min(first)+1) < 0.85
	levels := k.Sheet.Code(s.columns[0], len(s.groups)).Levels
	switch isNamed := hints&things != 0; {
	case slices.Contains(levels, ""):
	case isNamed && (isApart || s.repeats == 0 && k.whole.repeats > 0):
		return sure
	case isNamed && isIDOfAThing(hints), isApart && !slices.ContainsFunc(levels, cell.HasDigit):
		return possible
	}
	return unlikely
}

// takeTurns reports whether each of a few series has rows throughout the file's span of time.
func (k *keySearch) takeTurns(s split) bool {
	const stretches, fewestRows = 10, 20
	if s.series < 2 || s.series*fewestRows > len(s.groups) || k.Sheet.Cell(0, s.columns[0]) == "" {
		return false
	}
	first := k.moments[k.order[0]]
	span := k.moments[k.order[len(k.order)-1]] - first + 1
	present := map[int]bool{}
	for row, moment := range k.moments {
		present[stretches*int(s.groups[row])+int(stretches*float64(moment-first)/float64(span+1))] = true
	}
	return 10*len(present) >= 8*stretches*s.series
}

// isSmoother reports whether the numbers, on the whole, jump several times as far between rows as within each series.
func (k *keySearch) isSmoother(s split) bool {
	const factor, mostColumns = 3, 8
	var logRatio, count float64
	for _, column := range k.freeColumns() {
		if column == s.columns[0] || count == mostColumns || !mostly(k.Sheet.Sample(column), cell.IsNumber) {
			continue
		}
		jumpsIn := func(s split) (sum float64) {
			k.eachStep(s, func(before, row int32) {
				jump := cell.Plain(k.Sheet.Cell(int(row), column)) - cell.Plain(k.Sheet.Cell(int(before), column))
				if !math.IsNaN(jump) {
					sum += math.Abs(jump)
				}
			})
			return sum
		}
		if together := jumpsIn(k.whole); together > 0 {
			logRatio += math.Log(min(together/jumpsIn(s), 10*factor))
			count++
		}
	}
	return count > 0 && logRatio/count > math.Log(factor)
}

// doubtMerging asks before one value is made to stand for rows that a further label tells apart.
func (k *keySearch) doubtMerging(found split, labels []int) error {
	if k.options.Duplicates == "" || k.options.Duplicates == "sum" {
		return nil
	}
	for _, column := range labels {
		isThing := isIDOfAThing(hint.Of(k.Sheet.Names[column])) || k.takeTurns(k.splitBy(column))
		finer := k.splitBy(slices.Concat(found.columns, []int{column})...)
		if isThing && finer.series > max(found.series, 1) && 2*finer.series <= len(finer.groups) {
			return k.askApart(found.columns, []int{column})
		}
	}
	return nil
}

// askApart asks whether further columns name series, besides those that were found to.
func (k *keySearch) askApart(found, further []int) error {
	apart := k.namesOf(slices.Concat(found, further))
	together := k.namesOf(found)
	whole := "One series for each " + strings.Join(together, " and ") + " alone"
	if found == nil {
		together = []string{"none"}
		whole = "One series in all"
	}
	choices := []fault.Choice{
		fault.Answer("One series for each "+strings.Join(apart, " and "), "series", apart),
		fault.Answer(whole, "series", together),
	}
	return fault.Ask(choices, "does each value of %s have a series of its own? Set series=%s if it does, or series=%s "+
		"to take their rows together",
		fault.List(k.namesOf(further)), fault.Quote(strings.Join(apart, ",")), strings.Join(together, ","))
}
