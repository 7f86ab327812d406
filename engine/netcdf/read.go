// Package netcdf reads and writes NetCDF's classic formats, and has Unidata's tools convert NetCDF-4.
// It can also write a NetCDF-4 file of groups.
package netcdf

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"

	"github.com/prequel/prequel/engine/fault"
)

// The format's codes for types and for lists.
const (
	byteType = iota + 1
	charType
	shortType
	intType
	floatType
	doubleType
	ubyteType
	ushortType
	uintType
	int64Type
	uint64Type

	dimensionList, variableList, attributeList = 10, 11, 12
)

var sizes = [...]int{0, 1, 1, 2, 4, 4, 8, 1, 2, 4, 8, 8}

func number(kind int, data []byte) float64 {
	order := binary.BigEndian
	switch kind {
	case byteType:
		return float64(int8(data[0]))
	case shortType:
		return float64(int16(order.Uint16(data)))
	case ushortType:
		return float64(order.Uint16(data))
	case intType:
		return float64(int32(order.Uint32(data)))
	case uintType:
		return float64(order.Uint32(data))
	case int64Type:
		return float64(int64(order.Uint64(data)))
	case uint64Type:
		return float64(order.Uint64(data))
	case floatType:
		return float64(math.Float32frombits(order.Uint32(data)))
	case doubleType:
		return math.Float64frombits(order.Uint64(data))
	}
	return float64(data[0])
}

// Dimension is an axis that variables share.
type Dimension struct {
	Name   string
	Length int
}

// Variable is an array in a file.
type Variable struct {
	Name       string
	Dimensions []Dimension
	// Its attributes, by their type.
	Texts   map[string]string
	Numbers map[string][]float64

	kind          int
	data          []byte
	strides       []int // in bytes
	scale, offset float64
	fills, valid  []float64
	wrap          float64 // added to a negative value that stands for an unsigned one
}

// Numeric reports whether it holds numbers.
func (v *Variable) Numeric() bool { return v.kind != charType }

// At returns the value at an index in each dimension, unpacked, or NaN where it is missing.
func (v *Variable) At(index ...int) float64 {
	var at int
	for d, i := range index {
		at += i * v.strides[d]
	}
	raw := number(v.kind, v.data[at:])
	if slices.Contains(v.fills, raw) {
		return math.NaN()
	}
	if raw < 0 {
		raw += v.wrap
	}
	if value := float64(raw*v.scale) + v.offset; !math.IsInf(value, 0) {
		return value
	}
	return math.NaN()
}

// Valid reports whether an unpacked value lies within any range that the variable declares. Centres
// give that in packed units or in real ones, so either will do.
func (v *Variable) Valid(value float64) bool {
	within := func(x float64) bool { return !(x < v.valid[0] || x > v.valid[1]) }
	return within(value) || within((value-v.offset)/v.scale)
}

// Values returns all of a variable of one dimension.
func (v *Variable) Values() []float64 {
	values := make([]float64, v.Dimensions[0].Length)
	for i := range values {
		values[i] = v.At(i)
	}
	return values
}

// neverWritten are the values that stand where a writer left none, unless a variable names its own. Bytes have none.
var neverWritten = map[int]float64{
	shortType: -32767, ushortType: 65535, intType: -2147483647, uintType: 4294967295,
	int64Type: -9223372036854775806, uint64Type: 18446744073709551614, floatType: 9.969209968386869e36,
}

// prepare reads the attributes that say how values are packed.
func (v *Variable) prepare() {
	v.scale = append(v.Numbers["scale_factor"], 1)[0]
	v.offset = append(v.Numbers["add_offset"], 0)[0]
	v.valid = v.Numbers["valid_range"]
	if len(v.valid) != 2 {
		v.valid = []float64{
			append(v.Numbers["valid_min"], math.Inf(-1))[0], append(v.Numbers["valid_max"], math.Inf(1))[0],
		}
	}
	v.fills = slices.Concat(v.Numbers["_FillValue"], v.Numbers["missing_value"], []float64{neverWritten[floatType]})
	if code, has := neverWritten[v.kind]; has && v.Numbers["_FillValue"] == nil {
		v.fills = append(v.fills, code)
	}
	for i := 0; i < len(v.fills) && v.kind == floatType; i++ { // The attribute may be in double precision.
		v.fills[i] = float64(float32(v.fills[i]))
	}
	if v.Texts["_Unsigned"] == "true" && v.kind < floatType {
		v.wrap = math.Ldexp(1, 8*sizes[v.kind])
	}
}

// IsClassic reports whether a file starts as one that Parse reads.
func IsClassic(file []byte) bool {
	return len(file) > 4 && bytes.HasPrefix(file, []byte("CDF")) && bytes.IndexByte([]byte{1, 2, 5}, file[3]) >= 0
}

// header reads fields in turn. After any fault it gives only zeros.
type header struct {
	rest      []byte
	countSize int
	damaged   bool
}

func (h *header) take(n int) []byte {
	padded := n + -n&3
	h.damaged = h.damaged || n < 0 || padded > len(h.rest)
	if h.damaged {
		return nil
	}
	taken := h.rest[:n]
	h.rest = h.rest[padded:]
	return taken
}

// integer is at most 2^40, so that a product with a size cannot overflow.
func (h *header) integer(size int) (n int) {
	for _, b := range h.take(size) {
		n = min(n<<8|int(b), 1<<40)
	}
	return n
}

func (h *header) count() int { return h.integer(h.countSize) }

func (h *header) name() string { return string(h.take(h.count())) }

func (h *header) kind() int {
	kind := h.integer(4)
	h.damaged = h.damaged || kind < byteType || kind > uint64Type
	if h.damaged {
		return byteType
	}
	return kind
}

func (h *header) list(tag int, item func()) {
	const most = 10_000
	found, n := h.integer(4), h.count()
	h.damaged = h.damaged || n > most || n > 0 && found != tag
	for ; n > 0 && !h.damaged; n-- {
		item()
	}
}

func (h *header) attributes() *Variable {
	const mostNumbers = 16
	v := &Variable{Texts: map[string]string{}, Numbers: map[string][]float64{}}
	h.list(attributeList, func() {
		name, kind := h.name(), h.kind()
		data := h.take(h.count() * sizes[kind])
		if kind == charType {
			v.Texts[name] = string(bytes.TrimRight(data, "\x00"))
			return
		}
		for value := range slices.Chunk(data[:min(len(data), mostNumbers*sizes[kind])], sizes[kind]) {
			v.Numbers[name] = append(v.Numbers[name], number(kind, value))
		}
	})
	return v
}

var errDamaged = fault.Invalidf("the NetCDF file is damaged, or was cut short; download it again")

// Parse lists the variables of a file in the format CDF-1, CDF-2 or CDF-5. They share its bytes.
func Parse(file []byte) (variables []*Variable, err error) {
	if !IsClassic(file) {
		return nil, errDamaged
	}
	h := &header{rest: file[4:], countSize: map[byte]int{1: 4, 2: 4, 5: 8}[file[3]]}
	records := h.count()
	var dimensions []Dimension
	h.list(dimensionList, func() { dimensions = append(dimensions, Dimension{h.name(), h.count()}) })
	h.attributes()

	// Those that run along the record dimension, whose length is 0 so far, take turns in each record.
	var recordVariables []*Variable
	var recordSize, lastSize int
	h.list(variableList, func() {
		name, own := h.name(), []Dimension{}
		for n := h.count(); n > 0 && !h.damaged; n-- {
			id := h.count()
			h.damaged = h.damaged || id >= len(dimensions) || len(own) > 32 ||
				len(own) > 0 && dimensions[id].Length == 0
			if !h.damaged {
				own = append(own, dimensions[id])
			}
		}
		v := h.attributes()
		v.Name = name
		v.Dimensions = own
		v.kind = h.kind()
		v.strides = make([]int, len(own))
		h.count() // Its size, which may have overflowed.
		v.data = file[min(h.integer(map[byte]int{1: 4, 2: 8, 5: 8}[file[3]]), len(file)):]
		size := sizes[v.kind]
		for d := len(own) - 1; d >= 0; d-- {
			v.strides[d] = size
			size = int(min(float64(size)*float64(max(own[d].Length, 1)), 1<<40))
		}
		v.prepare()
		if len(own) > 0 && own[0].Length == 0 {
			recordVariables = append(recordVariables, v)
			recordSize = recordSize + size + -size&3
			lastSize = size
		}
		variables = append(variables, v)
	})
	if len(recordVariables) == 1 { // It alone is not padded.
		recordSize = lastSize
	}
	for _, v := range recordVariables {
		v.Dimensions[0].Length, v.strides[0] = records, recordSize
	}
	if h.damaged || slices.ContainsFunc(variables, (*Variable).overruns) {
		return nil, errDamaged
	}
	return variables, nil
}

func (v *Variable) overruns() bool {
	end := float64(sizes[v.kind])
	for d, dimension := range v.Dimensions {
		if dimension.Length == 0 {
			return false
		}
		end += float64(dimension.Length-1) * float64(v.strides[d])
	}
	return end > float64(len(v.data))
}
