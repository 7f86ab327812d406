// Package workbook writes result tables as the sheets of an xlsx file. Text is always text there, and never a formula.
package workbook

import (
	"archive/zip"
	"bytes"
	"errors"
	"io"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"
)

// MostRows bounds the rows of a sheet, with its header.
const MostRows = excelize.TotalRows

// Sheet is a table. A cell is a string, an int, a float64 or a time.Time.
type Sheet struct {
	Name   string
	Header []string
	Rows   iter.Seq[[]any]
	// HasClock shows the time of day after each date.
	HasClock bool
}

// Write gives each sheet a header that stays in view.
func Write(w io.Writer, sheets ...Sheet) error {
	file := excelize.NewFile()
	err := file.SetSheetName(file.GetSheetName(0), sheets[0].Name)
	for i := 0; i < len(sheets) && err == nil; i++ {
		err = add(file, sheets[i])
	}
	if err == nil {
		err = writeInOrder(w, file)
	}
	return errors.Join(err, file.Close())
}

// writeInOrder sorts the archive's members. Excelize writes streamed sheets in any order, so the bytes would vary.
func writeInOrder(w io.Writer, file *excelize.File) error {
	written, err := file.WriteToBuffer()
	if err != nil {
		return err
	}
	archive, err := zip.NewReader(bytes.NewReader(written.Bytes()), int64(written.Len()))
	if err != nil {
		return err
	}
	slices.SortFunc(archive.File, func(a, b *zip.File) int { return strings.Compare(a.Name, b.Name) })
	sorted := zip.NewWriter(w)
	for _, member := range archive.File {
		if err := sorted.Copy(member); err != nil {
			return err
		}
	}
	return sorted.Close()
}

// styles are the numbers that a file gives its cell styles.
type styles struct{ heading, date int }

func newStyles(file *excelize.File, hasClock bool) (styles, error) {
	format := "yyyy-mm-dd"
	if hasClock {
		format += " hh:mm"
	}
	heading, headingErr := file.NewStyle(&excelize.Style{Font: &excelize.Font{Bold: true}})
	date, dateErr := file.NewStyle(&excelize.Style{CustomNumFmt: &format})
	return styles{heading, date}, errors.Join(headingErr, dateErr)
}

func add(file *excelize.File, sheet Sheet) error {
	const nameWidth, wordWidth, wordColumns = 28, 17, 5
	_, sheetErr := file.NewSheet(sheet.Name)
	style, styleErr := newStyles(file, sheet.HasClock)
	out, err := file.NewStreamWriter(sheet.Name)
	if err = errors.Join(sheetErr, styleErr, err); err != nil {
		return err
	}
	var header []any
	for _, name := range sheet.Header {
		header = append(header, excelize.Cell{StyleID: style.heading, Value: name})
	}
	err = errors.Join(
		out.SetColWidth(1, 1, nameWidth), out.SetColWidth(2, wordColumns, wordWidth),
		out.SetPanes(&excelize.Panes{Freeze: true, XSplit: 1, YSplit: 1, TopLeftCell: "B2", ActivePane: "bottomRight"}),
		out.SetRow("A1", header),
	)
	count := 1
	for row := range sheet.Rows {
		if err != nil {
			return err
		}
		for i, cell := range row {
			if date, isDate := cell.(time.Time); isDate {
				row[i] = excelize.Cell{StyleID: style.date, Value: date}
			}
		}
		count++
		first, _ := excelize.CoordinatesToCellName(1, count) // SetRow refuses the empty name of a row too many.
		err = out.SetRow(first, row)
	}
	return errors.Join(err, out.Flush())
}
