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

// readParquet writes a Parquet file's values as text, which loses nothing and lets one reader serve all formats.
func readParquet(file []byte) (s *Sheet, err error) {
	defer survive("Parquet", &err)
	f, err := parquet.OpenFile(bytes.NewReader(file), int64(len(file)), parquet.SkipPageIndex(true),
		parquet.SkipBloomFilters(true))
	if err != nil {
		return nil, err
	}
	paths := f.Schema().Columns()
	var expanded int64
	for _, group := range f.Metadata().RowGroups {
		expanded += group.TotalByteSize
	}
	if expanded > MaxBytes {
		return nil, ErrTooManyBytes
	}
	if err := checkSize(f.NumRows(), int64(len(paths)), f.NumRows()*int64(len(paths))); err != nil {
		return nil, err
	}

	s = &Sheet{}
	hints := hintsOf(f)
	r := parquetReader{Sheet: s, room: MaxBytes}
	for _, path := range paths {
		leaf, _ := f.Schema().Lookup(path...)
		if leaf.MaxRepetitionLevel > 0 {
			return nil, fault.Invalidf("column %s holds lists; save the table with one value in each cell",
				fault.Quote(path[0]))
		}
		s.Names = append(s.Names, strings.TrimSpace(strings.Join(path, ".")))
		r.writers = append(r.writers, writerOf(leaf.Node.Type(), hints[path[0]]))
		if hints[path[0]].durationUnit > 0 {
			s.Notes.Add("durations", "Read the durations in column %s as %s.", note.Quote(path[0]), "seconds")
		}
	}
	for _, group := range f.RowGroups() {
		if err := r.addRowGroup(group); err != nil {
			return nil, err
		}
	}
	if len(s.records) == 0 {
		return nil, fault.Invalidf("the file has no rows of data")
	}
	s.moveIndexFirst()
	return s, s.fitNames(layout{width: len(paths)})
}

type parquetReader struct {
	*Sheet
	writers []func(parquet.Value) string
	// room is how many more bytes of text the file may give. A dictionary lets a small one repeat a long text.
	room int
}

func (r *parquetReader) addRowGroup(group parquet.RowGroup) error {
	rows, buffer := group.Rows(), make([]parquet.Row, 256)
	defer func() { _ = rows.Close() }() // It reads from memory.
	for {
		n, err := rows.ReadRows(buffer)
		for _, row := range buffer[:n] {
			if err := r.addRow(row); err != nil {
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

func (r *parquetReader) addRow(row parquet.Row) error {
	fields := make([]string, len(r.writers))
	for _, v := range row {
		if v.IsNull() {
			continue
		}
		if v.Kind() == parquet.ByteArray || v.Kind() == parquet.FixedLenByteArray {
			r.room -= len(v.ByteArray())
		}
		if r.room < 0 {
			return ErrTooManyBytes
		}
		fields[v.Column()] = strings.TrimSpace(r.writers[v.Column()](v))
	}
	r.records = append(r.records, record{line: len(r.records) + 1, fields: fields})
	return nil
}

// UnnamedIndex is the name that pandas gives an index that has none.
const UnnamedIndex = "__index_level_0__"

// moveIndexFirst puts it where pandas writes it in CSV.
func (s *Sheet) moveIndexFirst() {
	index := slices.Index(s.Names, UnnamedIndex)
	if index < 0 {
		return
	}
	for _, r := range append([]record{{fields: s.Names}}, s.records...) {
		moved := r.fields[index]
		copy(r.fields[1:], r.fields[:index])
		r.fields[0] = moved
	}
}
