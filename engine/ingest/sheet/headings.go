package sheet

import (
	"slices"

	"github.com/prequel/prequel/engine/ingest/cell"
	"github.com/prequel/prequel/engine/note"
)

// isHeading reports whether a record is a line of one cell that says something of the rows beneath it, and is no row
// with its values left out. That is so if the next record has another kind of cell in that column.
func (l layout) isHeading(r, next, header record) bool {
	column := r.find(isFilled)
	if column > 0 || r.at(1) != "" || r.countOf(isFilled) > 1 || l.width < 2 || isComment(r) || isRule(r) {
		return false
	}
	own, below := r.at(0), next.at(0)
	if next.equals(header) {
		return true
	}
	isTime := cell.IsDate(own) || cell.IsYear(own)
	return next.countOf(isFilled) > 1 && below != "" && !isTotal(next) &&
		(isTime && !cell.IsDate(below) && !cell.IsNumber(below) || !isValue(own) && cell.IsTime(below))
}

// findHeadings gives each heading's text by its line. It finds none unless one stands over the first row, and another
// among the rows.
func (l layout) findHeadings(records []record, header, first, last int, areKnown bool) map[int]string {
	headings := map[int]string{}
	var names record
	if header >= 0 {
		names = records[header]
	}
	for i := max(min(header, first)-1, 0); i < last; i++ {
		if l.isHeading(records[i], records[i+1], names) {
			headings[records[i].line] = records[i].at(0)
		} else if i >= first && len(headings) == 0 {
			return nil
		}
	}
	if len(headings) < 2 && !areKnown {
		return nil
	}
	return headings
}

// takeHeadings makes a first column of them.
func (s *Sheet) takeHeadings(lines []int, headings map[int]string) {
	for _, r := range s.records {
		below, _ := slices.BinarySearch(lines, r.line)
		s.headings = append(s.headings, headings[lines[max(below-1, 0)]])
	}
	name := "heading"
	if cell.IsYear(s.headings[0]) {
		name = "year"
	} else if cell.IsDate(s.headings[0]) {
		name = "date"
	}
	if slices.Contains(s.Names, name) {
		name += " (heading)"
	}
	s.Names = slices.Insert(s.Names, 0, name)
	s.fields = slices.Insert(s.fields, 0, headingField)
	s.Position.Headings = true
	s.Notes.Add("headings", "Took %s such as %s as the column %s of the rows beneath them.",
		note.Count(len(lines), "heading"), note.Quote(s.headings[0]), note.Quote(name))
}
