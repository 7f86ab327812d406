package sheet

import (
	"slices"
	"strings"

	"github.com/prequel/prequel/engine/ingest/cell"
)

func splitAtBlanks(text string) (records []record, err error) {
	cells := newCells(len(text), 0)
	var number int
	for line := range strings.Lines(text) {
		var fields []string
		for field := range strings.FieldsSeq(line) {
			fields = append(fields, strings.Trim(field, `"`))
			if len(fields) > MaxColumns {
				break
			}
		}
		number++
		records, err = cells.add(records, number, fields)
		if err != nil {
			return nil, err
		}
	}
	return records, nil
}

// realign mends what splitting at blanks gets wrong where columns are aligned: names or cells
// with a space in them, and cells that are empty. It changes nothing that it cannot improve.
func realign(records []record, text string) {
	l, found := newLayout(records)
	if !found {
		return
	}
	first, last := l.body(records, false)
	header := first - 1
	for header > 0 && isRule(records[header]) {
		header--
	}
	uneven := func(r record) bool { return r.width() != l.width && !isComment(r) && !isRule(r) }
	if header < 0 || isComment(records[header]) {
		header = first
	}
	table := records[header : last+1]
	// A date with its time of day can make up for a name of two words, and so hide both.
	if !slices.ContainsFunc(table, uneven) && l.clockColumn() < 0 {
		return
	}
	// Without the line above, which may be a title, the rows alone may still line up.
	if !cutAtGutters(table, strings.Split(text, "\n")) && !joinClocks(table, l) &&
		slices.ContainsFunc(records[first:last+1], uneven) {
		cutAtGutters(records[first:last+1], strings.Split(text, "\n"))
	}
}

// clockColumn is the second of two columns of times, or -1.
func (l layout) clockColumn() int {
	if date := slices.Index(l.kinds, timeKind); date >= 0 && date+1 < l.width && l.kinds[date+1] == timeKind {
		return date + 1
	}
	return -1
}

// joinClocks mends a header that has one name for a date and the time of day after it.
func joinClocks(table []record, l layout) bool {
	date := l.clockColumn() - 1
	if date < 0 || table[0].width() != l.width-1 {
		return false
	}
	for i, r := range table[1:] {
		if r.width() > date+1 {
			table[i+1] = r.with(slices.Replace(r.fields(), date, date+2, r.at(date)+" "+r.at(date+1)))
		}
	}
	return true
}

// cutAtGutters splits some records afresh, at the positions that are blank in all of their lines.
// It fails if that would leave a number in a cell with something else.
func cutAtGutters(table []record, lines []string) bool {
	var inked []bool
	for _, r := range table {
		if isComment(r) || isRule(r) {
			continue
		}
		for i, character := range []rune(lines[r.line-1]) {
			inked = append(inked, make([]bool, max(0, i+1-len(inked)))...)
			inked[i] = inked[i] || character != ' '
		}
	}
	starts := columnStarts(inked, []rune(lines[table[0].line-1]), table[1:], lines)
	if checkSize(0, int64(len(starts)), int64(len(starts)*len(table))) != nil {
		return false
	}
	cut := make([][]string, len(table))
	for i, r := range table {
		cut[i] = r.fields()
		if isComment(r) || isRule(r) {
			continue
		}
		line := []rune(lines[r.line-1])
		cut[i] = make([]string, len(starts)-1)
		for c := range cut[i] {
			cut[i][c] = strings.TrimSpace(string(line[min(starts[c], len(line)):min(starts[c+1], len(line))]))
			words := strings.Fields(cut[i][c])
			namedDate := cell.IsTime(cut[i][c]) && slices.ContainsFunc(words, cell.IsMonth)
			if i > 0 && len(words) > 1 && slices.ContainsFunc(words, cell.IsNumber) && !namedDate {
				return false
			}
		}
	}
	for i := range table {
		table[i] = table[i].with(cut[i])
	}
	return true
}

// columnStarts lists where columns start, and then where the last ends. One blank does not part a
// column from a stretch that has only a name or only cells: the space is within a name or a cell.
func columnStarts(inked []bool, header []rune, rows []record, lines []string) (starts []int) {
	has := func(line []rune, from, to int) bool {
		return strings.TrimSpace(string(line[min(from, len(line)):min(to, len(line))])) != ""
	}
	sample := slices.DeleteFunc(sampleOf(rows), func(r record) bool { return isComment(r) || isRule(r) })
	previousEnd := 0
	previousWhole := true
	for from := 0; from < len(inked); from++ {
		if !inked[from] {
			continue
		}
		to := from + slices.Index(append(inked[from:len(inked):len(inked)], false), false)
		whole := has(header, from, to) &&
			slices.ContainsFunc(sample, func(r record) bool { return has([]rune(lines[r.line-1]), from, to) })
		if joined := len(starts) > 0 && from-previousEnd == 1 && (!whole || !previousWhole); !joined {
			starts = append(starts, from)
			previousWhole = whole
		} else {
			previousWhole = true
		}
		from, previousEnd = to, to
	}
	return append(starts, len(inked))
}
