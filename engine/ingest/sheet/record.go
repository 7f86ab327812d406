package sheet

import (
	"slices"
	"strings"
)

// cells holds the text of all a sheet's cells in one piece, which takes a third of the memory of a string for each.
type cells struct {
	text strings.Builder
	ends []uint32 // of each cell's text, after a first 0
}

func newCells(bytes, count int) *cells {
	c := &cells{ends: make([]uint32, 1, count+1)}
	c.text.Grow(bytes)
	return c
}

// record is one line of a sheet. It may have fewer fields than the table has columns.
type record struct {
	cells *cells
	line  int
	first uint32 // of its cells
	count uint16
	// ownSeries says that it only seems to be a total or a comment.
	ownSeries bool
}

// record keeps some fields, of which there are no more than MaxColumns.
func (c *cells) record(line int, fields []string) record {
	r := record{cells: c, line: line, first: uint32(len(c.ends) - 1), count: uint16(len(fields))}
	for _, field := range fields {
		c.text.WriteString(field)
		c.ends = append(c.ends, uint32(c.text.Len()))
	}
	return r
}

// add trims some fields and appends them as a record, unless they are all empty.
func (c *cells) add(records []record, line int, fields []string) ([]record, error) {
	var bytes int
	for i, field := range fields {
		fields[i] = strings.TrimSpace(field)
		bytes += len(fields[i])
	}
	if bytes == 0 {
		return records, nil
	}
	// A spreadsheet may pad its rows with thousands of empty cells.
	for len(fields) > MaxColumns && fields[len(fields)-1] == "" {
		fields = fields[:len(fields)-1]
	}
	if c.text.Len()+bytes > MaxBytes { // A format may repeat one text in many cells.
		return nil, ErrTooManyBytes
	}
	if err := checkSize(int64(len(records)), int64(len(fields)), int64(len(c.ends)-len(records))); err != nil {
		return nil, err
	}
	return append(records, c.record(line, fields)), nil
}

func (r record) width() int { return int(r.count) }

func (r record) at(column int) string {
	if column >= r.width() {
		return ""
	}
	i := int(r.first) + column
	return r.cells.text.String()[r.cells.ends[i]:r.cells.ends[i+1]]
}

func (r record) fields() []string {
	fields := make([]string, r.width())
	for column := range fields {
		fields[column] = r.at(column)
	}
	return fields
}

// with returns a record that has other fields on the same line.
func (r record) with(fields []string) record { return r.cells.record(r.line, fields) }

// find returns the first field that meets a test, or -1.
func (r record) find(meets func(string) bool) int {
	for column := range r.width() {
		if meets(r.at(column)) {
			return column
		}
	}
	return -1
}

func (r record) has(meets func(string) bool) bool { return r.find(meets) >= 0 }

// countOf counts the fields that meet a test.
func (r record) countOf(meets func(string) bool) (count int) {
	for column := range r.width() {
		if meets(r.at(column)) {
			count++
		}
	}
	return count
}

func (r record) equals(other record) bool {
	return r.at(0) == other.at(0) && slices.Equal(r.fields(), other.fields())
}

func isEmpty(text string) bool  { return text == "" }
func isFilled(text string) bool { return text != "" }

// filled returns those of some texts that are not empty.
func filled(texts []string) []string { return slices.DeleteFunc(slices.Clone(texts), isEmpty) }

func countDistinct(texts []string) int {
	return len(slices.Compact(slices.Sorted(slices.Values(texts))))
}

// spread picks a few hundred of some rows. They come in short runs, so that no cycle in the rows can hide.
func spread(rows int) (picked []int) {
	const runs, length = 40, 7
	for from := 0; from < rows; from += max(length, rows/runs) {
		for row := from; row < min(from+length, rows); row++ {
			picked = append(picked, row)
		}
	}
	return picked
}

func sampleOf(records []record) (sample []record) {
	for _, i := range spread(len(records)) {
		sample = append(sample, records[i])
	}
	return sample
}
