package report

import "encoding/binary"

// netCDF builds a file in NetCDF's classic format, with no record dimension.
type netCDF struct {
	dimensions []ncDimension
	variables  []ncVariable
}

type ncDimension struct {
	name   string
	length int
}

type ncVariable struct {
	name       string
	kind       int
	dimensions []int
	data       []byte
}

// The format's codes for types and for lists.
const (
	ncChar, ncInt, ncFloat                  = 2, 4, 5
	ncDimensions, ncVariables, ncAttributes = 10, 11, 12
)

func (f *netCDF) dimension(name string, length int) int {
	f.dimensions = append(f.dimensions, ncDimension{name, length})
	return len(f.dimensions) - 1
}

func (f *netCDF) variable(name string, kind int, dimensions []int, values any) {
	data, _ := binary.Append(nil, binary.BigEndian, values) // Only an unsupported type fails.
	f.variables = append(f.variables, ncVariable{name, kind, dimensions, padded(data)})
}

// numberedDimension has the coordinates 0, 1, 2, ...
func (f *netCDF) numberedDimension(name string, length int) int {
	id, numbers := f.dimension(name, length), make([]int32, length)
	for i := range numbers {
		numbers[i] = int32(i)
	}
	f.variable(name, ncInt, []int{id}, numbers)
	return id
}

// labelledDimension has text coordinates, which the format keeps as rows of characters.
func (f *netCDF) labelledDimension(name string, labels []string) int {
	id, width := f.dimension(name, len(labels)), 1
	for _, label := range labels {
		width = max(width, len(label))
	}
	characters := make([]byte, len(labels)*width)
	for i, label := range labels {
		copy(characters[i*width:], label)
	}
	f.variable(name, ncChar, []int{id, f.dimension(name+"_characters", width)}, characters)
	return id
}

func padded(data []byte) []byte { return append(data, make([]byte, -len(data)&3)...) }

func (f *netCDF) bytes() []byte {
	file := f.header(len(f.header(0)))
	for _, v := range f.variables {
		file = append(file, v.data...)
	}
	return file
}

// header places the variables' data one after another from an offset.
func (f *netCDF) header(offset int) []byte {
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
	numbers(0, ncDimensions, len(f.dimensions)) // no records
	for _, d := range f.dimensions {
		text(d.name)
		numbers(d.length)
	}
	numbers(0, 0, ncVariables, len(f.variables)) // no global attributes
	for _, v := range f.variables {
		text(v.name)
		numbers(len(v.dimensions))
		numbers(v.dimensions...)
		if v.kind == ncChar {
			numbers(ncAttributes, 1)
			text("_Encoding")
			numbers(ncChar)
			text("utf-8")
		} else {
			numbers(0, 0)
		}
		numbers(v.kind, len(v.data), offset)
		offset += len(v.data)
	}
	return header
}
