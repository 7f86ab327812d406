package sheet

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/prequel/prequel/engine/fault"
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
		page, err := readWorksheet(book, file, name, options.Fractions)
		if err != nil {
			return nil, err
		}
		records := page.records
		if n := len(slices.DeleteFunc(slices.Clone(records), func(r record) bool { return !holdsValue(r) })); n > most {
			best = &Sheet{Notes: page.notes}
			chosen = name
			most = n
			faultiest = best.locateWithWords(records, options)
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
