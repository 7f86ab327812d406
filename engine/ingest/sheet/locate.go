package sheet

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/ingest/cell"
	"github.com/prequel/prequel/engine/note"
)

// locate takes the table out of a file's records: its header and its rows, without titles,
// comments, units, totals and footers.
func (s *Sheet) locate(records []record, options Options) error {
	headerLine := options.Header
	given := slices.IndexFunc(records, func(r record) bool { return r.line == headerLine })
	if headerLine > 0 && given < 0 {
		return fault.Invalidf("header: line %d is empty, or beyond the end of the file", headerLine)
	}
	if given < 0 && options.Across {
		given = slices.IndexFunc(records, func(r record) bool {
			return r.at(0) == options.FirstName && periodColumns(r.fields, true) != nil
		})
	}
	l, found := newLayout(records[given+1:])
	switch {
	case len(records) == 0:
		return fault.Invalidf("the file is empty; it needs a header row and rows of numbers")
	case !found && (len(records) == 1 || given == len(records)-1):
		return fault.Invalidf("the file has a header but no rows of data under it")
	case !found && options.Timeless: // A question leaves a draft, which a model of words can read.
		return fault.Ask([]fault.Choice{}, "no column holds numbers; line %d reads %s. If its fields are split "+
			"wrongly, set delimiter. Words can be observed by a formula that lists them as levels",
			records[1].line, fault.List(records[1].fields))
	case !found:
		return fault.Invalidf("no column holds numbers to forecast; line %d reads %s. "+
			"If its fields are split wrongly, set delimiter",
			records[1].line, fault.List(records[1].fields))
	}
	if given >= 0 {
		l.topLine = records[given].line
	}
	if !options.SkipExtraRows {
		l.spareSeries(records[given+1:], options.Keys)
		l.spareHashed(records[given+1:], options.Keys)
	}
	first, last := l.body(records[given+1:])
	first, last = first+given+1, last+given+1
	header := given
	if given < 0 && first < last && namesPeriods(records[first].fields, records[first+1].fields, options.Across) {
		header, first = first, first+1 // A header of years passes for a row.
	} else if given < 0 {
		header = l.findHeader(records[:first])
	}
	time := slices.Index(l.kinds, timeKind)
	if time >= 0 && last > first+1 && records[last].at(time) == "" {
		last-- // A last row with no time is a total, unless checkSkipped finds that it sums nothing.
	}
	above, below := records[:first], records[last+1:]
	if header >= 0 {
		s.Names = joinedNames(records[:first], header)
		above = records[:header]
		s.noteSkipped("between the header and the data", records[header+1:first])
	}
	if !options.SkipExtraRows && given < 0 {
		if err := l.checkSkipped(above, records[first:last+1], below); err != nil {
			return err
		}
	}
	s.noteSkipped("above the table", above)
	s.noteSkipped("below the table", below)

	var skipped []record
	s.records = slices.DeleteFunc(records[first:last+1], func(r record) bool {
		skip := isComment(r) || isRule(r) || isTotal(r) && !l.mayBeTotalsOwnSeries(r) ||
			header >= 0 && slices.ContainsFunc(records[header:first], r.equals)
		if skip {
			skipped = append(skipped, r)
		}
		return skip
	})
	s.noteSkipped("among the rows", skipped)
	if len(s.records) == 0 {
		return fault.Invalidf("the file has no rows of data")
	}
	s.dropRemarks(l, options.Timed)
	return s.fitNames(l)
}

// checkSkipped asks before any record around the table is passed over that is just like its rows, and is no total.
func (l layout) checkSkipped(above, rows, below []record) error {
	wanted := len(slices.DeleteFunc(slices.Clone(l.kinds), func(k kind) bool { return k != numberKind }))
	time := slices.Index(l.kinds, timeKind)
	for _, r := range slices.Concat(above, below) {
		times, numbers, texts := l.agreement(r)
		isLikeRows := len(r.fields) == l.width && texts == 0 && numbers > 0 && 2*numbers >= wanted &&
			!isComment(r) && !isTotal(r)
		isPlaced := times > 0 || time < 0 && numbers > 1
		isUndated := time >= 0 && r.line > rows[0].line && r.at(time) == ""
		if isLikeRows && (isPlaced || isUndated && !l.sumsUp(r, rows)) {
			return fault.Ask([]fault.Choice{fault.Answer("Skip such lines", "extra_rows", "skip")},
				"line %d holds numbers, but lies outside the table on lines %d to %d, or lacks its time. Correct it, "+
					"set header to the line that names the columns, or set extra_rows=skip to leave it out",
				r.line, rows[0].line, rows[len(rows)-1].line)
		}
	}
	return nil
}

// dropRemarks cuts off words that follow some whole rows, such as "Provisional". After every row, they are a column,
// unless earlier files have settled the columns.
func (s *Sheet) dropRemarks(l layout, settled bool) {
	width := len(s.Names)
	if width == 0 || width > l.width || l.kinds[width-1] != numberKind {
		return
	}
	remarkOf := func(r record) string {
		return strings.TrimSpace(strings.Join(r.fields[min(width, len(r.fields)):], " "))
	}
	var remarked []int
	for i, r := range s.records {
		remark := remarkOf(r)
		first, _ := utf8.DecodeRuneInString(strings.TrimLeft(remark, "([*"))
		if !unicode.IsLetter(first) || cell.MeansMissing(remark) {
			continue
		}
		if _, _, texts := l.agreement(r); texts == 0 {
			remarked = append(remarked, i)
		}
	}
	if len(remarked) == 0 || len(remarked) == len(s.records) && !settled {
		return
	}
	first := s.records[remarked[0]]
	s.Notes.Add("remarks_dropped", "Dropped the remarks after %s, starting with line %d: %s.",
		note.Count(len(remarked), "row"), first.line, note.Quote(remarkOf(first)))
	for _, i := range remarked {
		s.records[i].fields = s.records[i].fields[:width]
	}
}

// mayBeTotalsOwnSeries spares a row of a long file whose series is called "Total".
func (l layout) mayBeTotalsOwnSeries(r record) bool {
	_, _, texts := l.agreement(r)
	return texts == 0 && !slices.Contains(l.kinds, timeKind) && !slices.Contains(r.fields, "")
}

func (s *Sheet) noteSkipped(where string, records []record) {
	records = slices.DeleteFunc(slices.Clone(records), isRule)
	others := slices.DeleteFunc(slices.Clone(records), isComment)
	if comments := len(records) - len(others); comments > 0 {
		s.Notes.Add("comments_skipped", "Skipped %s.", note.Count(comments, "comment line"))
	}
	if len(others) > 0 {
		text := strings.Join(slices.DeleteFunc(slices.Clone(others[0].fields), func(f string) bool { return f == "" }),
			" ")
		s.Notes.Add("lines_skipped", "Skipped %s %s, starting with line %d: %s.",
			note.Count(len(others), "line"), where, others[0].line, note.Quote(text))
	}
}

// checkWidths refuses a row that has more fields than there are columns, or lacks one where
// others have a number. Either way its values may stand in the wrong columns.
func (s *Sheet) checkWidths() error {
	needed := 0
	for _, r := range s.records {
		for column := len(r.fields) - 1; column >= needed && column < len(s.Names); column-- {
			if k := kindOf(r.fields[column]); k >= numberKind {
				needed = column + 1
			}
		}
	}
	for _, r := range s.records {
		long := len(r.fields) > len(s.Names) && strings.Join(r.fields[len(s.Names):], "") != ""
		if short := len(r.fields) < needed && s.Delimiter != 0; long || short {
			return fault.Invalidf("line %d has %s where the table has %d; give every row one field for each column, "+
				"and quote any field that holds the delimiter",
				r.line, fault.Count(len(r.fields), "field"), len(s.Names))
		}
	}
	return nil
}
