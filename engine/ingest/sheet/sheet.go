// Package sheet finds the table in a file, whatever its format and whatever stands around it, and
// gives it as text.
package sheet

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/note"
	"github.com/prequel/prequel/engine/table"
)

// The limits on what is read.
const (
	MaxBytes   = 256 << 20 // of a file, and of what a compressed one expands to
	MaxRows    = 5_000_000
	MaxColumns = 5000
	MaxCells   = table.MaxValues
)

// ErrTooManyBytes refuses a file beyond MaxBytes.
var ErrTooManyBytes = fault.New(fault.TooLarge, "the file is, or expands to, more than the limit of %d MiB; "+
	"keep fewer rows or columns", MaxBytes>>20)

func checkSize(rows, columns, cells int64) error {
	if rows > MaxRows || columns > MaxColumns || cells > MaxCells {
		return fault.New(fault.TooLarge, "the file is beyond the limit of %d rows, %d columns or %d values; "+
			"keep fewer rows or columns", MaxRows, MaxColumns, MaxCells)
	}
	return nil
}

// Options are the reading options that this package takes. Empty means "work it out".
type Options struct {
	Encoding, Delimiter, Sheet string
	Header                     int // its line
	// Timeless leaves dates across the top as the names of columns.
	Timeless bool
	// Across says that an earlier file had them there, so that one date is enough to tell.
	Across bool
	// FirstName is the name of the first column in such a file, and tells the header from the rows.
	FirstName string
	// Keys name the series of earlier files. Their rows are never totals.
	Keys [][]string
	// Words name the columns whose cells are names, whatever they look like.
	Words []string
	// Timed says that earlier files had a time column, which shows if this one's fields are out of place.
	Timed bool
	// SkipExtraRows passes over rows of numbers around the table, and those that are named like totals.
	SkipExtraRows bool
	// Fractions gives a workbook's percentages as it stores them, and not as it shows them.
	Fractions bool
}

// Sheet is a table of trimmed text.
type Sheet struct {
	Names []string // all different
	// Unnamed says that the file has no header, so that the names are made up.
	Unnamed bool
	// Delimiter is 0 where the format keeps numbers as numbers, and so writes them with a decimal point.
	Delimiter rune
	// Melted says that time ran across the columns.
	Melted bool
	// Notes are the decisions taken in reading it.
	Notes note.Notes

	records []record
}

// record is one row. It may have fewer fields than the table has columns.
type record struct {
	line   int
	fields []string
	// ownSeries says that it only seems to be a total or a comment.
	ownSeries bool
}

func (r record) at(column int) string {
	if column >= len(r.fields) {
		return ""
	}
	return r.fields[column]
}

// Rows is the number of rows of data.
func (s *Sheet) Rows() int { return len(s.records) }

// Line is where a row stands in the file, from 1.
func (s *Sheet) Line(row int) int { return s.records[row].line }

// Cell returns one cell.
func (s *Sheet) Cell(row, column int) string { return s.records[row].at(column) }

// Place names a cell for a message.
func (s *Sheet) Place(row, column int) string {
	return fmt.Sprintf("line %d, column %s", s.Line(row), fault.Quote(s.Names[column]))
}

// Sample returns some of a column's cells that are not empty, spread over its length.
func (s *Sheet) Sample(column int) (cells []string) {
	for _, r := range spread(s.records) {
		if text := r.at(column); text != "" {
			cells = append(cells, text)
		}
	}
	return cells
}

// spread picks a few hundred records. They come in short runs, so that no cycle in the rows can hide.
func spread(records []record) (picked []record) {
	const runs, length = 40, 7
	for from := 0; from < len(records); from += max(length, len(records)/runs) {
		picked = append(picked, records[from:min(from+length, len(records))]...)
	}
	return picked
}

// Read finds the table in a file. An error names the place and the cure.
func Read(file []byte, options Options) (*Sheet, error) {
	file, err := Decompress(file)
	if err != nil {
		return nil, err
	}
	var s *Sheet
	switch {
	case bytes.HasPrefix(file, []byte(zipMagic)):
		s, err = readWorkbook(file, options)
	case bytes.HasPrefix(file, []byte("PAR1")) && bytes.HasSuffix(file, []byte("PAR1")):
		s, err = readParquet(file)
	case bytes.HasPrefix(file, []byte("\xd0\xcf\x11\xe0")):
		err = fault.Invalidf("this is an old .xls workbook, or one with a password; save it as .xlsx or CSV")
	default:
		s, err = readText(file, options)
	}
	if err != nil {
		return nil, err
	}
	if !options.Timeless {
		s.meltPeriods(options.Across)
	}
	return s, nil
}

const zipMagic = "PK\x03\x04"

// Decompress opens a gzip file, or a zip archive of one file. It leaves any other as it is.
func Decompress(file []byte) ([]byte, error) {
	var content io.Reader
	var err error
	switch {
	case len(file) > MaxBytes:
		return nil, ErrTooManyBytes
	case bytes.HasPrefix(file, []byte("\x1f\x8b")):
		content, err = gzip.NewReader(bytes.NewReader(file))
	case bytes.HasPrefix(file, []byte(zipMagic)):
		content, err = onlyMember(file)
	}
	if err == nil && content != nil {
		file, err = io.ReadAll(io.LimitReader(content, MaxBytes+1))
	}
	if err != nil {
		return nil, fault.Invalidf("the compressed file cannot be read: %v", err)
	}
	if len(file) > MaxBytes {
		return nil, ErrTooManyBytes
	}
	return file, nil
}

// onlyMember returns nil for a workbook, which is a zip archive too.
func onlyMember(file []byte) (io.Reader, error) {
	archive, err := zip.NewReader(bytes.NewReader(file), int64(len(file)))
	if err != nil || slices.ContainsFunc(archive.File,
		func(f *zip.File) bool { return f.Name == "[Content_Types].xml" }) {
		return nil, err
	}
	members := slices.DeleteFunc(archive.File, func(f *zip.File) bool {
		return f.FileInfo().IsDir() || strings.HasPrefix(path.Base(f.Name), ".")
	})
	if len(members) != 1 {
		return nil, fmt.Errorf("it holds %d files; unpack it and use the one with the observations, or save a "+
			"spreadsheet as .xlsx or CSV", len(members))
	}
	return members[0].Open()
}
