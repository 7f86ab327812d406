package sheet

import (
	"cmp"
	"maps"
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
	earlier := *cmp.Or(options.Earlier, new(Earlier))
	given, err := givenHeader(records, options)
	if err != nil {
		return err
	}
	l, found := newLayout(records[given+1:])
	if !found {
		return explainNoValues(records, given, options.Timeless)
	}
	if given >= 0 {
		l.topLine = records[given].line
		records[given] = l.joinHash(records[given])
	}
	if !options.SkipExtraRows {
		l.spareSeries(records[given+1:], earlier.Keys)
		l.spareHashed(records[given+1:], earlier.Keys)
	}
	first, last := l.body(records[given+1:], given >= 0)
	first, last = first+given+1, last+given+1
	header := given
	if given < 0 && first < last &&
		namesPeriods(records[first].fields(), records[first+1].fields(), options.Layout == Across) {
		header, first = first, first+1 // A header of years passes for a row.
	} else if given < 0 {
		header = l.findHeader(records[:first])
	}
	if l.time >= 0 && last > first+1 && records[last].at(l.time) == "" {
		last-- // A last row with no time is a total, unless checkSkipped finds that it sums nothing.
	}
	above, below := records[:first], records[last+1:]
	var headers []record
	if header >= 0 {
		s.Names = joinedNames(records[:first], header)
		s.Position.Header = records[header].line
		above, headers = records[:header], records[header:first]
		s.noteSkipped("between the header and the data", headers[1:])
	}
	if !options.SkipExtraRows && given < 0 {
		if err := l.checkSkipped(above, records[first:last+1], below); err != nil {
			return err
		}
	}
	s.noteSkipped("above the table", above)
	s.noteSkipped("below the table", below)
	headings := l.findHeadings(records, header, first, last, options.Headings)
	s.takeRows(l, records[first:last+1], headers, headings)
	if len(s.records) == 0 {
		return fault.Invalidf("the file has no rows of data")
	}
	s.dropRemarks(l, earlier.HasTime)
	if err := s.fitNames(l.width); err != nil || len(headings) == 0 {
		return err
	}
	s.takeHeadings(slices.Sorted(maps.Keys(headings)), headings)
	return nil
}

// givenHeader returns the record that the options make the header, or -1. Where earlier files had time across the top,
// that is the one which starts as theirs did, since one date is too little to tell it by.
func givenHeader(records []record, options Options) (int, error) {
	if options.Header > 0 {
		header, found := findLine(records, options.Header)
		if !found {
			return 0, fault.Invalidf("header: line %d is empty, or beyond the end of the file", options.Header)
		}
		return header, nil
	}
	if options.Earlier == nil || options.Layout != Across {
		return -1, nil
	}
	return slices.IndexFunc(records, func(r record) bool {
		return r.at(0) == options.Earlier.Names[0] && datedPeriods(r.fields(), true) != nil
	}), nil
}

func explainNoValues(records []record, header int, isTimeless bool) error {
	switch {
	case len(records) == 0:
		return fault.Invalidf("the file is empty; it needs a header row and rows of numbers")
	case len(records) == 1 || header == len(records)-1:
		return fault.Invalidf("the file has a header but no rows of data under it")
	case isTimeless: // A question leaves a draft, which a model of words can read.
		return fault.Ask([]fault.Choice{}, "no column holds numbers; line %d reads %s. If its fields are split "+
			"wrongly, set delimiter. Words can be observed by a formula that lists them as levels",
			records[1].line, fault.List(records[1].fields()))
	}
	return fault.Invalidf("no column holds numbers to forecast; line %d reads %s. If its fields are split wrongly, "+
		"set delimiter", records[1].line, fault.List(records[1].fields()))
}

// takeRows leaves out the comments, totals, headers and headings among some records.
func (s *Sheet) takeRows(l layout, records, headers []record, headings map[int]string) {
	var skipped []record
	isSkipped := func(r record) bool {
		if l.time >= 0 && !isComment(r) && cell.IsTime(r.at(l.time)) {
			return false
		}
		return headings[r.line] != "" || isComment(r) || isRule(r) || isTotal(r) && !l.mayBeTotalsOwnSeries(r) ||
			slices.ContainsFunc(headers, r.equals)
	}
	s.records = records
	if slices.ContainsFunc(records, isSkipped) {
		s.records = slices.DeleteFunc(slices.Clone(records), func(r record) bool {
			if isSkipped(r) && headings[r.line] == "" {
				skipped = append(skipped, r)
			}
			return isSkipped(r)
		})
	}
	s.noteSkipped("among the rows", skipped)
}

// checkSkipped asks before any record around the table is passed over that is just like its rows, and is no total.
func (l layout) checkSkipped(above, rows, below []record) error {
	wanted := len(slices.DeleteFunc(slices.Clone(l.kinds), func(k kind) bool { return k != numberKind }))
	for _, r := range slices.Concat(above, below) {
		times, numbers, texts := l.agreement(r)
		isLikeRows := r.width() == l.width && texts == 0 && numbers > 0 && 2*numbers >= wanted &&
			!isComment(r) && !isTotal(r)
		isPlaced := times > 0 || l.time < 0 && numbers > 1
		isUndated := l.time >= 0 && r.line > rows[0].line && r.at(l.time) == ""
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
		if r.width() <= width {
			return ""
		}
		return strings.TrimSpace(strings.Join(r.fields()[width:], " "))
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
		s.records[i].count = uint16(width)
	}
}

// mayBeTotalsOwnSeries spares a row of a long file whose series is called "Total".
func (l layout) mayBeTotalsOwnSeries(r record) bool {
	_, _, texts := l.agreement(r)
	return texts == 0 && l.time < 0 && !r.has(isEmpty)
}

func (s *Sheet) noteSkipped(where string, records []record) {
	records = slices.DeleteFunc(slices.Clone(records), isRule)
	others := slices.DeleteFunc(slices.Clone(records), isComment)
	if comments := len(records) - len(others); comments > 0 {
		s.Notes.Add("comments_skipped", "Skipped %s.", note.Count(comments, "comment line"))
	}
	if len(others) > 0 {
		text := strings.Join(filled(others[0].fields()), " ")
		s.Notes.Add("lines_skipped", "Skipped %s %s, starting with line %d: %s.",
			note.Count(len(others), "line"), where, others[0].line, note.Quote(text))
	}
}

// checkWidths refuses a row that has more fields than there are columns, or lacks one where
// others have a number. Either way its values may stand in the wrong columns.
func (s *Sheet) checkWidths() error {
	needed := 0
	for _, r := range s.records {
		for column := r.width() - 1; column >= needed && column < len(s.Names); column-- {
			if k := kindOf(r.at(column)); k >= numberKind {
				needed = column + 1
			}
		}
	}
	for _, r := range s.records {
		long := r.width() > len(s.Names) && strings.Join(r.fields()[len(s.Names):], "") != ""
		if short := r.width() < needed && s.Delimiter != 0; long || short {
			return fault.Invalidf("line %d has %s where the table has %d; give every row one field for each column, "+
				"and quote any field that holds the delimiter",
				r.line, fault.Count(r.width(), "field"), len(s.Names))
		}
	}
	return nil
}
