package sheet

import (
	"slices"
	"strings"

	"github.com/prequel/prequel/engine/ingest/cell"
)

type kind int

const (
	emptyKind kind = iota
	textKind
	numberKind
	timeKind
)

func kindOf(text string) kind {
	switch {
	case text == "" || cell.MeansMissing(text):
		return emptyKind
	case cell.IsNumber(text):
		return numberKind
	case cell.IsTime(text):
		return timeKind
	}
	return textKind
}

// layout is what the rows of a file's table look like.
type layout struct {
	width int
	kinds []kind
	// time is the column of times that has the fewest blanks, or -1.
	time int
	// topLine is the line of the first record that is full enough to be the header.
	topLine int
}

// kindAt takes a number with a flag for a number, but in the record that may be the header, where "10 m" is a name.
func (l layout) kindAt(r record, column int) kind {
	text := r.at(column)
	k := kindOf(text)
	if k == textKind && r.line > l.topLine && cell.IsNumber(cell.Unflagged(text)) {
		return numberKind
	}
	return k
}

// holdsValue looks from the right, where the numbers mostly are. Names and times take far longer to tell.
func holdsValue(r record) bool {
	for column := r.width() - 1; column >= 0; column-- {
		if isValue(r.at(column)) {
			return !isComment(r)
		}
	}
	return false
}

// commonestWidth is over the records that hold a value. Of equally common ones it takes the last
// to appear, since titles come before the table.
func commonestWidth(records []record) (width int) {
	counts := map[int]int{}
	for _, r := range sampleOf(records) {
		if holdsValue(r) {
			// Prose may hold a number too, but a row holds more.
			counts[r.width()] += min(3, r.countOf(isValue))
			if counts[r.width()] >= counts[width] {
				width = r.width()
			}
		}
	}
	return width
}

func newLayout(records []record) (l layout, found bool) {
	l.width = commonestWidth(records)
	for _, r := range records {
		l.topLine = r.line
		if !isComment(r) && 2*r.countOf(isFilled) > l.width {
			break
		}
	}
	counts := make([][timeKind + 1]int, l.width)
	for _, r := range sampleOf(records) {
		// A header of dates would outvote a few rows that have blanks.
		if r.width() != l.width || !holdsValue(r) || 2*r.countOf(cell.IsDate) > max(l.width, 2*fewestPeriods) {
			continue
		}
		for column := range l.width {
			counts[column][l.kindAt(r, column)]++
		}
	}
	l.time = -1
	for column, c := range counts {
		commonest := emptyKind
		for k := textKind; k <= timeKind; k++ {
			if c[k] > 0 && (commonest == emptyKind || c[k] >= c[commonest]) {
				commonest = k
			}
		}
		l.kinds = append(l.kinds, commonest)
		if commonest == timeKind && (l.time < 0 || c[timeKind] > counts[l.time][timeKind]+1) {
			l.time = column
		}
	}
	if l.hasRecurringName(records) {
		l.kinds[0] = textKind
	}
	return l, l.width > 0
}

// isNamedRow reports whether a record is a row but for one word in the first column, where the others have a number.
// With no times in the table, that may be an id among numbered ones.
func (l layout) isNamedRow(r record) bool {
	if r.width() != l.width || l.width < 2 || l.kinds[0] != numberKind || l.time >= 0 {
		return false
	}
	_, numbers, texts := l.agreement(r)
	return numbers > 0 && texts == 1 && l.kindAt(r, 0) == textKind && !strings.ContainsAny(r.at(0), " :") &&
		!isComment(r) && !isTotal(r)
}

// hasRecurringName tells such rows from titles and footers, whose words differ, and from a repeated header.
func (l layout) hasRecurringName(records []record) bool {
	for i := 1; i < len(records) && l.time < 0; i++ {
		if records[i].at(0) == records[i-1].at(0) && l.isNamedRow(records[i]) && l.isNamedRow(records[i-1]) {
			return true
		}
	}
	return false
}

// agreement counts a record's cells that are values where the table has them, and that are text there.
func (l layout) agreement(r record) (times, numbers, texts int) {
	for column, want := range l.kinds {
		switch got := l.kindAt(r, column); {
		case want < numberKind || got == emptyKind:
		case got == timeKind && want == timeKind:
			times++
		case got == numberKind && want == numberKind:
			numbers++
		default:
			texts++
		}
	}
	return times, numbers, texts
}

// isRow reports whether a record is surely a row of the table.
func (l layout) isRow(r record) bool {
	if isComment(r) || isTotal(r) || 2*r.width() < l.width || r.width() == 1 && l.width > 1 {
		return false
	}
	times, numbers, texts := l.agreement(r)
	if l.time >= 0 {
		return times > 0
	}
	return numbers > texts
}

// mayBeRow also admits a row that is damaged or has no values, so that a fault at the table's edge
// is reported and not dropped as a title or a footer.
func (l layout) mayBeRow(r record) bool {
	if l.isRow(r) || isComment(r) || isTotal(r) || isRule(r) {
		return l.isRow(r)
	}
	_, numbers, texts := l.agreement(r)
	if l.time >= 0 {
		text := r.at(l.time)
		return numbers > 0 && (text == "" || cell.HasDigit(text) && r.width() == l.width)
	}
	return r.width() == l.width && texts == 0 && l.kinds[0] != textKind ||
		numbers > 0 && l.kinds[0] == numberKind && cell.IsNumber(r.at(0))
}

// isBlankRow reports whether a record has an id of text and no values, in a table with no times. A footer has more
// words than the ids have, or a colon.
func (l layout) isBlankRow(r, neighbour record) bool {
	_, _, texts := l.agreement(r)
	id := r.at(0)
	isLikeID := len(strings.Fields(id)) <= len(strings.Fields(neighbour.at(0)))+1 && !strings.Contains(id, ":")
	return r.width() == l.width && texts == 0 && id != "" && isLikeID && l.time < 0 &&
		!isComment(r) && !isTotal(r) && !isRule(r)
}

func isDigits(text string) bool { return strings.Trim(text, "0123456789") == "" }

// body returns the first and the last record of the table's rows. isUnderHeader says that the records start there.
func (l layout) body(records []record, isUnderHeader bool) (first, last int) {
	for last = len(records) - 1; last > 0 && !l.isRow(records[last]); {
		last--
	}
	// A line in a title may pass for a row, but the header comes soon after it.
	for first < last {
		ahead := records[first:min(first+6, last+1)]
		if l.isRow(records[first]) && !slices.ContainsFunc(ahead, func(r record) bool {
			return !isUnderHeader && l.isHeader(r) && !slices.ContainsFunc(records[:first], r.equals)
		}) {
			break
		}
		first++
	}
	// A time or an id with nothing after it is a row if it touches the others, and else part of a title or footer.
	continues := func(r, neighbour record) bool {
		times, _, texts := l.agreement(r)
		touches := r.line == neighbour.line+1 || r.line == neighbour.line-1
		return l.mayBeRow(r) || touches && (times > 0 && texts == 0 || l.isBlankRow(r, neighbour))
	}
	for first > 0 && continues(records[first-1], records[first]) && (first > 1 || records[0].at(0) != "") {
		first--
	}
	// Rows with names would pass for the header, but for the true one just above them.
	named := first
	for named > 0 && l.isNamedRow(records[named-1]) && records[named-1].line == records[named].line-1 {
		named--
	}
	if named > 0 && l.isHeader(records[named-1]) && records[named-1].line == records[named].line-1 {
		first = named
	}
	isNamedNext := func(r, before record) bool { return l.isNamedRow(r) && r.line == before.line+1 }
	for last+1 < len(records) &&
		(continues(records[last+1], records[last]) || isNamedNext(records[last+1], records[last])) {
		last++
	}
	return first, last
}

// isHeader reports whether a record has text over every column of values.
func (l layout) isHeader(r record) bool {
	times, numbers, texts := l.agreement(r)
	wanted := len(slices.DeleteFunc(slices.Clone(l.kinds), func(k kind) bool { return k < numberKind }))
	return !isComment(r) && !isTotal(r) && !isRule(r) && times+numbers == 0 && texts > 1 && 2*texts > wanted
}

func isComment(r record) bool {
	first := r.at(0)
	return (strings.HasPrefix(first, "#") || strings.HasPrefix(first, "//")) &&
		(first == "#" || !cell.MeansMissing(first) || r.width() == 1) && !isNumbered(r) && !r.ownSeries
}

// isNumbered tells a row that starts "#12" from a comment.
func isNumbered(r record) bool {
	return r.width() > 1 && len(r.at(0)) > 1 && isDigits(r.at(0)[1:])
}

// isRule reports whether a record is a line drawn with dashes or the like.
func isRule(r record) bool {
	return strings.Trim(r.at(0), "-=+_:") == "" && len(r.at(0)) > 1 &&
		strings.Trim(strings.Join(r.fields(), ""), "-=+_: |") == ""
}
