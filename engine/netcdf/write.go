package netcdf

import "encoding/binary"

// Writer builds a file in the classic format, with no record dimension. The zero value is empty.
type Writer struct {
	// Comment, unless it is empty, is the global attribute of that name.
	Comment string

	dimensions []Dimension
	variables  []written
}

type written struct {
	name       string
	kind       int
	dimensions []int
	data       []byte
	attributes []string
}

// Dimension adds a dimension, and returns its id.
func (f *Writer) Dimension(name string, length int) int {
	f.dimensions = append(f.dimensions, Dimension{name, length})
	return len(f.dimensions) - 1
}

// Variable adds a []byte of characters, or an []int32, []float32 or []float64. Its attributes are names and texts
// in turn.
func (f *Writer) Variable(name string, dimensions []int, values any, attributes ...string) {
	kind := charType
	switch values.(type) {
	case []int32:
		kind = intType
	case []float32:
		kind = floatType
	case []float64:
		kind = doubleType
	}
	data, _ := binary.Append(nil, binary.BigEndian, values) // Only an unsupported type fails.
	f.variables = append(f.variables, written{name, kind, dimensions, padded(data), attributes})
}

// Coordinate adds a dimension with these values along it.
func (f *Writer) Coordinate(name string, values []float64, attributes ...string) int {
	id := f.Dimension(name, len(values))
	f.Variable(name, []int{id}, values, attributes...)
	return id
}

// Numbered adds a dimension with the coordinates 0, 1, 2, ...
func (f *Writer) Numbered(name string, length int) int {
	id := f.Dimension(name, length)
	numbers := make([]int32, length)
	for i := range numbers {
		numbers[i] = int32(i)
	}
	f.Variable(name, []int{id}, numbers)
	return id
}

// Labelled adds a dimension with text coordinates, which the format keeps as rows of characters.
func (f *Writer) Labelled(name string, labels []string) int {
	id, width := f.Dimension(name, len(labels)), 1
	for _, label := range labels {
		width = max(width, len(label))
	}
	characters := make([]byte, len(labels)*width)
	for i, label := range labels {
		copy(characters[i*width:], label)
	}
	f.Variable(name, []int{id, f.Dimension(name+"_characters", width)}, characters, "_Encoding", "utf-8")
	return id
}

func padded(data []byte) []byte { return append(data, make([]byte, -len(data)&3)...) }

// Bytes returns the file.
func (f *Writer) Bytes() []byte {
	file := f.header(len(f.header(0)))
	for _, v := range f.variables {
		file = append(file, v.data...)
	}
	return file
}

// header places the variables' data one after another from an offset.
func (f *Writer) header(offset int) []byte {
	header := []byte("CDF\x01")
	numbers := func(values ...int) {
		for _, v := range values {
			header = binary.BigEndian.AppendUint32(header, uint32(v))
		}
	}
	text := func(s string) {
		numbers(len(s))
		header = padded(append(header, s...))
	}
	attributes := func(pairs ...string) {
		numbers(attributeList*min(1, len(pairs)), len(pairs)/2)
		for ; len(pairs) > 0; pairs = pairs[2:] {
			text(pairs[0])
			numbers(charType)
			text(pairs[1])
		}
	}
	numbers(0, dimensionList, len(f.dimensions)) // no records
	for _, d := range f.dimensions {
		text(d.Name)
		numbers(d.Length)
	}
	if f.Comment == "" {
		attributes()
	} else {
		attributes("comment", f.Comment)
	}
	numbers(variableList, len(f.variables))
	for _, v := range f.variables {
		text(v.name)
		numbers(len(v.dimensions))
		numbers(v.dimensions...)
		attributes(v.attributes...)
		numbers(v.kind, len(v.data), offset)
		offset += len(v.data)
	}
	return header
}
