package sheet

import (
	"slices"
	"strings"
)

// RawLine is a line of a file.
type RawLine struct {
	Number int      `json:"number" doc:"From 1. It is 0 for names that the format keeps apart from its rows."`
	Part   string   `json:"part" enum:"header,row,other"`
	Cells  []string `json:"cells"`
}

// ShownColumns is how many cells of a line an excerpt has.
const ShownColumns = 40

// Excerpt gives the lines around the start and the end of a table, or the first lines if none was found.
func (raw *Raw) Excerpt(s *Sheet) (lines []RawLine) {
	const around, rows = 4, 6
	shown := func(fields []string) []string {
		cells := slices.Clone(fields[:min(len(fields), ShownColumns)])
		for i, text := range cells {
			cells[i] = strings.Clone(strings.ToValidUTF8(text[:min(len(text), 80)], ""))
		}
		return cells
	}
	if raw.names != nil {
		lines = append(lines, RawLine{0, "header", shown(raw.names)})
	}
	first, last, header := 0, 0, 0
	isWanted := func(i int) bool { return i < 30 }
	if s != nil {
		first, _ = findLine(raw.records, s.Position.FirstLine)
		last, _ = findLine(raw.records, s.Position.LastLine)
		header = s.Position.Header
		isWanted = func(i int) bool {
			return i < around || i >= first-2*around && i < first+rows || i >= last && i < last+around
		}
	}
	for i, r := range raw.records {
		if !isWanted(i) && r.line != header {
			continue
		}
		line := RawLine{r.line, "other", shown(r.fields())}
		if r.line == header {
			line.Part = "header"
		} else if s != nil && s.hasLine(r.line) {
			line.Part = "row"
		}
		lines = append(lines, line)
	}
	return lines
}

func findLine(records []record, line int) (int, bool) {
	return slices.BinarySearchFunc(records, line, func(r record, line int) int { return r.line - line })
}

func (s *Sheet) hasLine(line int) bool {
	_, found := findLine(s.records, line)
	return found
}

// NamesInPlace gives the column that each cell of a line belongs to. That is "" for one that belongs to none, and for
// one of the periods that time runs across.
func (s *Sheet) NamesInPlace() []string {
	names := make([]string, min(max(slices.Max(s.fields)+1, 0), ShownColumns))
	for column, field := range s.fields {
		if field >= 0 && field < len(names) {
			names[field] = s.Names[column]
		}
	}
	return names
}
