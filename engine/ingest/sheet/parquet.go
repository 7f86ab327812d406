package sheet

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/note"
)

// UnnamedIndex is the name that pandas gives an index that has none.
const UnnamedIndex = "__index_level_0__"

// openParquet writes a Parquet file's values as text, which loses nothing and lets one reader serve all formats.
func (raw *Raw) openParquet() (err error) {
	defer survive("Parquet", &err)
	f, err := parquet.OpenFile(bytes.NewReader(raw.Content), int64(len(raw.Content)), parquet.SkipPageIndex(true),
		parquet.SkipBloomFilters(true))
	if err != nil {
		return err
	}
	paths := f.Schema().Columns()
	var expanded int64
	for _, group := range f.Metadata().RowGroups {
		expanded += group.TotalByteSize
	}
	if expanded > MaxBytes {
		return ErrTooManyBytes
	}
	if err := checkSize(f.NumRows(), int64(len(paths)), f.NumRows()*int64(len(paths))); err != nil {
		return err
	}

	hints := hintsOf(f)
	r := parquetReader{cells: newCells(0, 0)}
	for _, path := range paths {
		leaf, _ := f.Schema().Lookup(path...)
		if leaf.MaxRepetitionLevel > 0 {
			return fault.Invalidf("column %s holds lists; save the table with one value in each cell",
				fault.Quote(path[0]))
		}
		raw.names = append(raw.names, strings.TrimSpace(strings.Join(path, ".")))
		r.writers = append(r.writers, writerOf(leaf.Node.Type(), hints[path[0]]))
		if hints[path[0]].durationUnit > 0 {
			raw.notes.Add("durations", "Read the durations in column %s as %s.", note.Quote(path[0]), "seconds")
		}
	}
	r.index = slices.Index(raw.names, UnnamedIndex)
	r.moveIndexFirst(raw.names)
	for _, group := range f.RowGroups() {
		if err := r.addRowGroup(group); err != nil {
			return err
		}
	}
	raw.records = r.records
	return nil
}

type parquetReader struct {
	cells   *cells
	records []record
	writers []func(parquet.Value) string
	index   int // the column of the UnnamedIndex, or -1
}

func (r *parquetReader) addRowGroup(group parquet.RowGroup) error {
	rows, buffer := group.Rows(), make([]parquet.Row, 256)
	defer func() { _ = rows.Close() }() // It reads from memory.
	fields := make([]string, len(r.writers))
	for {
		n, err := rows.ReadRows(buffer)
		for _, row := range buffer[:n] {
			if err := r.addRow(row, fields); err != nil {
				return err
			}
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		err = errors.Join(err, checkSize(int64(len(r.records)), 0, int64(len(r.records)*len(r.writers))))
		if err != nil {
			return err
		}
	}
}

// addRow keeps one that is all nulls, since it is a step like any other.
func (r *parquetReader) addRow(row parquet.Row, fields []string) error {
	clear(fields)
	room := MaxBytes - r.cells.text.Len() // A dictionary lets a small file repeat a long text.
	for _, v := range row {
		if !v.IsNull() {
			fields[v.Column()] = strings.TrimSpace(r.writers[v.Column()](v))
			room -= len(fields[v.Column()])
		}
		if room < 0 {
			return ErrTooManyBytes
		}
	}
	r.moveIndexFirst(fields)
	r.records = append(r.records, r.cells.record(len(r.records)+1, fields))
	return nil
}

// moveIndexFirst puts it where pandas writes it in CSV.
func (r *parquetReader) moveIndexFirst(fields []string) {
	if r.index > 0 {
		moved := fields[r.index]
		copy(fields[1:], fields[:r.index])
		fields[0] = moved
	}
}
