package sheet

import (
	"fmt"
	"slices"
	"strings"

	"github.com/prequel/prequel/engine/ingest/cell"
	"github.com/prequel/prequel/engine/note"
)

// block is a header with its rows, and the lines above it that belong to no other.
type block struct {
	header     record
	start, end int // among the records
	rows       int
}

// blocksIn cuts some records wherever a new header stands over rows of values.
func blocksIn(records []record) (blocks []block) {
	var afterRows int
	for i, r := range records {
		last := len(blocks) - 1
		switch {
		case holdsValue(r):
			afterRows = i + 1
			if last >= 0 {
				blocks[last].rows++
				blocks[last].end = afterRows
			}
		case i+1 == len(records) || !namesColumnsOf(r, records[i+1]):
		case last < 0 || !r.equals(blocks[last].header):
			blocks = append(blocks, block{header: r, start: afterRows})
		}
	}
	return blocks
}

// namesColumnsOf reports whether a record has a name of its own over each value of a row.
func namesColumnsOf(header, row record) bool {
	var names []string
	for column := range row.width() {
		if name := header.at(column); isValue(row.at(column)) && (column > 0 || name != "") {
			names = append(names, name)
		}
	}
	return !isComment(header) && header.countOf(isFilled) > 1 && len(names) > 0 && countDistinct(names) == len(names) &&
		!slices.ContainsFunc(names, cell.MeansMissing)
}

// chooseStacked returns the records of one table, where several stand one above another.
func (raw *Raw) chooseStacked(options Options) []record {
	const fewestRows = 3
	blocks := slices.DeleteFunc(blocksIn(raw.records), func(b block) bool { return b.rows < fewestRows })
	if len(blocks) < 2 {
		return raw.records
	}
	var candidates []candidate
	var timed []int
	chosen := -1
	for i, b := range blocks {
		label := fmt.Sprintf("The table on line %d, of %s", b.header.line, note.List(filled(b.header.fields())))
		candidates = append(candidates, candidate{strings.ReplaceAll(label, `"`, ""), b.header.line, float64(b.rows)})
		if raw.records[b.end-1].has(func(text string) bool { return cell.IsTime(text) || cell.IsYear(text) }) {
			timed = append(timed, i)
		}
		if options.Header >= raw.records[b.start].line {
			chosen = i
		}
		if options.Header == 0 && options.Earlier != nil && slices.Equal(b.header.fields(), options.Earlier.Names) {
			chosen = i
		}
	}
	if chosen < 0 && len(timed) == 1 {
		chosen = timed[0]
	}
	b := blocks[raw.offer("header", candidates, chosen, MaxRows)]
	raw.notes.Add("other_tables", "The file holds %d tables. Read the one on line %d; set header to read another.",
		len(blocks), b.header.line)
	return raw.records[b.start:b.end]
}
