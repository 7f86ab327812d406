package sheet

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/ingest/cell"
	"github.com/prequel/prequel/engine/note"
)

// survive turns a panic of a library, on a file that is damaged, into an error.
func survive(format string, err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("%v", cause)
	}
	if *err != nil && fault.KindOf(*err) == fault.Internal {
		*err = fault.Invalidf("the %s file cannot be read (%s); save it again, or as CSV",
			format, fault.Quote((*err).Error()))
	}
}

// readWorkbook reads the named sheet, or else the visible one with the longest table.
func readWorkbook(file []byte, options Options) (best *Sheet, err error) {
	wanted := options.Sheet
	defer survive("xlsx", &err)
	// A sheet's XML takes many times the bytes of the same table as CSV.
	book, err := excelize.OpenReader(bytes.NewReader(file), excelize.Options{UnzipSizeLimit: 4 * MaxBytes})
	if err != nil && strings.Contains(err.Error(), "unzip size exceeds") {
		return nil, ErrTooManyBytes
	}
	if err != nil {
		return nil, err
	}
	defer func() { _ = book.Close() }() // It only removes temporary files.
	names := book.GetSheetList()
	if wanted != "" && !slices.Contains(names, wanted) {
		return nil, fault.Invalidf("sheet: there is no sheet %s%s; the sheets are %s",
			fault.Quote(wanted), fault.Suggest(wanted, names), fault.List(names))
	}
	var chosen string
	var faultiest error
	most := -1
	for _, name := range names {
		if visible, _ := book.GetSheetVisible(name); name != wanted && (wanted != "" || !visible) {
			continue
		}
		records, err := sheetRecords(book, name)
		if err != nil {
			return nil, err
		}
		if n := len(slices.DeleteFunc(slices.Clone(records), func(r record) bool { return !holdsValue(r) })); n > most {
			best, chosen, most = &Sheet{}, name, n
			faultiest = best.locate(records, options.Header)
		}
	}
	if best == nil {
		return nil, fault.Invalidf("the workbook has no visible sheet; set sheet to one of %s", fault.List(names))
	}
	if faultiest != nil {
		return nil, fmt.Errorf("sheet %s: %w", fault.Quote(chosen), faultiest)
	}
	if len(names) > 1 && wanted == "" {
		best.Notes.Add("sheet_chosen", "Read the sheet %s, which has the most rows; "+
			"set sheet to read another of %s.", note.Quote(chosen), note.List(names))
	}
	return best, nil
}

// sheetRecords gives numbers in full, not as they are shown. A date is a number that is shown as
// a date, so the first rows are read both ways to learn which columns hold dates.
func sheetRecords(book *excelize.File, name string) (records []record, err error) {
	const telling = 300
	properties, err := book.GetWorkbookProps()
	if err != nil {
		return nil, err
	}
	raw, err := book.Rows(name)
	if err != nil {
		return nil, err
	}
	defer func() { _ = raw.Close() }()
	shown, err := book.Rows(name)
	if err != nil {
		return nil, err
	}
	defer func() { _ = shown.Close() }()

	isTime, cells, width := map[int]bool{}, 0, 0
	for line := 1; raw.Next(); line++ {
		fields, err := raw.Columns(excelize.Options{RawCellValue: true})
		if err != nil {
			return nil, err
		}
		if len(records) < telling && shown.Next() {
			texts, err := shown.Columns()
			if err != nil {
				return nil, err
			}
			for column, text := range texts[:min(len(texts), len(fields))] {
				if _, err := strconv.ParseFloat(fields[column], 64); err == nil {
					isTime[column] = showsTime(text)
				}
			}
		}
		for column, field := range fields {
			if serial, err := strconv.ParseFloat(field, 64); err == nil && isTime[column] {
				fields[column] = serialText(serial, properties.Date1904 != nil && *properties.Date1904)
			}
		}
		width = max(width, len(fields))
		records, err = addRecord(records, line, fields)
		if err != nil {
			return nil, err
		}
		cells = len(records) * width
		if checkSize(int64(line), 0, int64(cells)) != nil {
			return nil, checkSize(int64(line), 0, int64(cells))
		}
	}
	for i, r := range records { // A workbook leaves out a row's last empty cells.
		records[i].fields = slices.Concat(r.fields, make([]string, width-len(r.fields)))
	}
	return records, raw.Error()
}

// showsTime also knows the formats that leave out the year, such as "5-Jan".
func showsTime(text string) bool {
	return !cell.IsNumber(text) && (cell.IsTime(text) || cell.IsTime(text+" 2000") && strings.ContainsAny(text, "-/ "))
}

func serialText(serial float64, from1904 bool) string {
	t, err := excelize.ExcelDateToTime(serial, from1904)
	if err != nil {
		return fmt.Sprint(serial)
	}
	if serial < 1 {
		return t.Round(time.Second).Format(time.TimeOnly)
	}
	return t.Round(time.Second).Format(time.DateTime)
}
