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

// openWorkbook reads the named sheet, or else the visible one with the longest table.
func (raw *Raw) openWorkbook(options Options) (err error) {
	defer survive("xlsx", &err)
	// A sheet's XML takes many times the bytes of the same table as CSV.
	book, err := excelize.OpenReader(bytes.NewReader(raw.Content), excelize.Options{UnzipSizeLimit: MaxBytes})
	if err != nil && strings.Contains(err.Error(), "unzip size exceeds") {
		return ErrTooManyBytes
	}
	if err != nil {
		return err
	}
	defer func() { _ = book.Close() }() // It only removes temporary files.
	names := book.GetSheetList()
	chosen, err := chosenBy("sheet", options.Sheet, names)
	if options.Sheet == each {
		chosen = -1
	} else if err != nil {
		return err
	}
	var candidates []candidate
	var longest *worksheet
	var sections []section
	var ofLongest section
	most := -1
	for i, name := range names {
		candidates = append(candidates, candidate{"The sheet " + name, name, -1})
		if visible, _ := book.GetSheetVisible(name); i != chosen && (chosen >= 0 || !visible) {
			continue
		}
		page, err := readWorksheet(book, raw.Content, name, options.Fractions)
		if err != nil {
			return err
		}
		own := sectionOf(name, page.records)
		sections = append(sections, own)
		rows := countRows(page.records)
		candidates[i].size = float64(rows)
		if rows > most {
			longest, ofLongest, most = page, own, rows
		}
	}
	if longest == nil {
		return fault.Invalidf("the workbook has no visible sheet; set sheet to one of %s", fault.List(names))
	}
	raw.records = longest.records
	alike := alikeSections(sections, ofLongest)
	if options.Sheet == each {
		err = raw.joinSheets(alike, len(sections), options.Earlier)
	} else {
		raw.position.Sheet = names[raw.offer("sheet", candidates, chosen, 1)]
	}
	if options.Sheet == "" && len(alike) > 1 {
		all := fault.Answer("All the sheets with these columns", "sheet", each)
		raw.Tables = append(raw.Tables, all)
		raw.doubt = askAmong("sheet", alike, []fault.Choice{all}, "or to * for them all")
	}
	raw.notes = slices.Concat(raw.notes, longest.notes)
	return err
}

// joinSheets takes a lone sheet's name as a heading only where the earlier files' names were.
func (raw *Raw) joinSheets(alike []section, visible int, earlier *Earlier) error {
	raw.position.Sheet = each
	switch {
	case len(alike) < 2 && visible > 1 && earlier == nil:
		return fault.Invalidf("sheet: no two sheets have one header over rows of times; read one of them, and append " +
			"the others")
	case len(alike) < visible && visible > 1:
		raw.notes.Add("sheets_left_out", "Left out %s with other columns.", note.Count(visible-len(alike), "sheet"))
	}
	if len(alike) > 1 || alike != nil && earlier != nil && slices.Contains(earlier.Names, "heading") {
		raw.records = joinSections(alike)
	}
	return nil
}
