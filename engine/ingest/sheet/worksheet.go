package sheet

import (
	"maps"
	"slices"
	"sort"
	"strconv"

	"github.com/xuri/excelize/v2"

	"github.com/prequel/prequel/engine/ingest/cell"
	"github.com/prequel/prequel/engine/note"
)

// worksheet is one sheet of a workbook as text. Its numbers are in full, and not rounded as they are shown.
type worksheet struct {
	records []record
	notes   note.Notes
	// lines are the records while they are being changed.
	lines []line

	formats   formats
	fractions bool
	// formulas have no stored result, or 0. calculated says that some other has a real one.
	formulas   []place
	calculated bool
	durations  map[int][]place // by column
}

type line struct {
	number int
	fields []string
}

// place is a cell's line, from 1, and its column, from 0.
type place struct{ line, column int }

func readWorksheet(book *excelize.File, file []byte, name string, fractions bool) (*worksheet, error) {
	w := &worksheet{fractions: fractions, durations: map[int][]place{}}
	var err error
	w.formats, err = formatsOf(book)
	if err != nil {
		return nil, err
	}
	markup, err := openMarkup(file, name)
	if err != nil {
		return nil, err
	}
	if err := w.readRows(book, name, markup); err != nil {
		return nil, err
	}
	merged, err := markup.mergedRanges()
	if err != nil {
		return nil, err
	}
	w.fillMergedTimes(merged)
	w.writeDurations()
	properties, err := book.GetCalcProps()
	if err == nil && properties.FullCalcOnLoad != nil && *properties.FullCalcOnLoad && !w.calculated {
		w.blankFormulas()
	}
	cells := newCells(0, 0)
	for i := 0; i < len(w.lines) && err == nil; i++ {
		w.records, err = cells.add(w.records, w.lines[i].number, w.lines[i].fields)
	}
	w.lines = nil
	return w, err
}

func (w *worksheet) readRows(book *excelize.File, name string, markup *markup) error {
	rows, err := book.Rows(name)
	if err != nil {
		return err
	}
	defer func() { _ = rows.Close() }() // It only closes a temporary file.
	var width int
	for number := 1; rows.Next(); number++ {
		fields, err := rows.Columns(excelize.Options{RawCellValue: true})
		if err != nil {
			return err
		}
		cells, err := markup.cellsOf(number)
		if err != nil {
			return err
		}
		for _, c := range cells {
			w.convert(fields, number, c)
		}
		if slices.ContainsFunc(fields, isFilled) {
			width = max(width, len(fields))
			w.lines = append(w.lines, line{number, fields})
		}
		if err := checkSize(int64(number), 0, int64(len(w.lines)*width)); err != nil {
			return err
		}
	}
	for i, l := range w.lines { // A workbook leaves out a row's last empty cells.
		w.lines[i].fields = slices.Concat(l.fields, make([]string, width-len(l.fields)))
	}
	return rows.Error()
}

// convert rewrites one field as what its number format makes it.
func (w *worksheet) convert(fields []string, line int, c markedCell) {
	var text string
	if c.column < len(fields) {
		text = fields[c.column]
	}
	if c.hasFormula && (text == "0" || text == "" && c.isNumber) {
		w.formulas = append(w.formulas, place{line, c.column})
	} else if c.hasFormula {
		w.calculated = true
	}
	number, err := strconv.ParseFloat(text, 64)
	if err != nil || !c.isNumber {
		return
	}
	switch meaning := w.formats.meaningOf(c.style); {
	case meaning == percentage && !w.fractions:
		fields[c.column] = strconv.FormatFloat(100*number, 'g', 15, 64)
	case meaning == duration:
		w.durations[c.column] = append(w.durations[c.column], place{line, c.column})
	case meaning == date, meaning == timeOfDay:
		fields[c.column] = w.formats.timeText(number, meaning)
	}
}

// field returns nil where the sheet has none.
func (w *worksheet) field(at place) *string {
	i, found := slices.BinarySearchFunc(w.lines, at.line, func(l line, number int) int { return l.number - number })
	if !found || at.column >= len(w.lines[i].fields) {
		return nil
	}
	return &w.lines[i].fields[at.column]
}

// fillMergedTimes gives a date to every row that its cell spans. A number that is merged stays in one.
func (w *worksheet) fillMergedTimes(ranges [][2]place) {
	for _, corners := range ranges {
		top := w.field(corners[0])
		if top == nil || !cell.IsTime(*top) {
			continue
		}
		first := sort.Search(len(w.lines), func(i int) bool { return w.lines[i].number > corners[0].line })
		for _, l := range w.lines[first:] {
			if l.number > corners[1].line {
				break
			}
			l.fields[corners[0].column] = *top
		}
	}
}

// writeDurations takes a column of them that stays within a day for times of day, and gives any other in hours.
func (w *worksheet) writeDurations() {
	for _, column := range slices.Sorted(maps.Keys(w.durations)) {
		var days []float64
		for _, at := range w.durations[column] {
			v, _ := strconv.ParseFloat(*w.field(at), 64) // It was parsed before.
			days = append(days, v)
		}
		inHours := slices.Min(days) < 0 || slices.Max(days) > 1
		for i, at := range w.durations[column] {
			*w.field(at) = clockText(days[i])
			if inHours {
				*w.field(at) = strconv.FormatFloat(24*days[i], 'g', 13, 64)
			}
		}
		if inHours {
			letters, _ := excelize.ColumnNumberToName(column + 1) // The sheet has that column.
			w.notes.Add("durations", "Read the durations in column %s as %s.", letters, "hours")
		}
	}
}

// blankFormulas is for a workbook that a program wrote, and that no spreadsheet has calculated.
func (w *worksheet) blankFormulas() {
	if w.formulas == nil {
		return
	}
	for _, at := range w.formulas {
		if field := w.field(at); field != nil {
			*field = ""
		}
	}
	first, _ := excelize.CoordinatesToCellName(w.formulas[0].column+1, w.formulas[0].line) // The sheet has that cell.
	w.notes.Add("formulas_uncalculated", "Took %s with no stored result as missing, starting with %s. "+
		"To calculate them, open the workbook in a spreadsheet and save it.",
		note.Count(len(w.formulas), "formula"), first)
}
