package netcdf

import (
	"encoding/binary"
	"slices"
)

// hdf5 builds a file in the oldest form that the HDF5 File Format Specification has, which needs no checksums. Each
// thing is appended once all that it points to has an address.
type hdf5 struct{ file []byte }

const (
	superblockBytes        = 96
	noAddress       uint64 = 1<<64 - 1
)

// The types of an object header's messages.
const (
	dataspaceMessage uint16 = 1
	linkInfoMessage  uint16 = 2
	datatypeMessage  uint16 = 3
	fillValueMessage uint16 = 5
	linkMessage      uint16 = 6
	layoutMessage    uint16 = 8
	groupInfoMessage uint16 = 10
	attributeMessage uint16 = 12
)

// pack joins strings, and numbers or slices of a fixed size.
func pack(fields ...any) (packed []byte) {
	for _, field := range fields {
		if text, isText := field.(string); isText {
			field = []byte(text)
		}
		packed, _ = binary.Append(packed, binary.LittleEndian, field) // Only an unsupported type fails.
	}
	return packed
}

func aligned(data []byte) []byte { return append(slices.Clip(data), make([]byte, -len(data)&7)...) }

// A datatype is its class with its version, three bytes of flags, its size, and its properties.
var (
	float64Type    = pack("\x11\x20\x3f\x00", uint32(8), uint16(0), uint16(64), []byte{52, 11, 0, 52}, uint32(1023))
	int64Datatype  = pack("\x10\x08\x00\x00", uint32(8), uint16(0), uint16(64))
	textType       = pack("\x19\x01\x01\x00", uint32(16), "\x10\x00\x00\x00", uint32(1), uint16(0), uint16(8))
	referencesType = pack("\x19\x00\x00\x00", uint32(16), "\x17\x00\x00\x00", uint32(8))
)

func newHDF5() *hdf5 { return &hdf5{make([]byte, superblockBytes)} }

func (f *hdf5) add(data []byte) (address uint64) {
	address = uint64(len(f.file))
	f.file = append(append(f.file, data...), make([]byte, -len(data)&7)...)
	return address
}

func message(kind uint16, fields ...any) []byte {
	body := aligned(pack(fields...))
	return pack(kind, uint16(len(body)), uint32(0), body)
}

func (f *hdf5) addObject(messages ...[]byte) uint64 {
	all := slices.Concat(messages...)
	return f.add(pack(uint16(1), uint16(len(messages)), uint32(1), uint32(len(all)), uint32(0), all))
}

func dataspace(shape ...uint64) []byte {
	return pack([]byte{1, byte(len(shape)), 0, 0}, uint32(0), shape)
}

func attribute(name string, datatype, space, data []byte) []byte {
	return message(attributeMessage, uint16(1), uint16(len(name)+1), uint16(len(datatype)), uint16(len(space)),
		aligned(pack(name, "\x00")), aligned(datatype), aligned(space), data)
}

func textAttribute(name, text string) []byte {
	return attribute(name, pack("\x13\x00\x00\x00", uint32(len(text)+1)), dataspace(), pack(text, "\x00"))
}

// addToHeap stores values of any length, each made of items of some size, and returns the elements that point to them.
func (f *hdf5) addToHeap(values [][]byte, itemBytes int) (elements []byte) {
	const mostInACollection, headerBytes, leastBytes = 60_000, 16, 4096
	for some := range slices.Chunk(values, mostInACollection) {
		var objects []byte
		for i, value := range some {
			objects = append(objects, pack(uint16(i+1), uint16(0), uint32(0), uint64(len(value)), aligned(value))...)
			elements = append(elements, pack(uint32(len(value)/itemBytes), uint64(len(f.file)), uint32(i+1))...)
		}
		free := max(leastBytes-headerBytes-len(objects), headerBytes)
		f.add(pack("GCOL", uint32(1), uint64(headerBytes+len(objects)+free), objects,
			uint64(0), uint64(free), make([]byte, free-headerBytes)))
	}
	return elements
}

// addDataset takes an []int64, a []float64 or a []string.
func (f *hdf5) addDataset(values any, shape []uint64, attributes ...[]byte) uint64 {
	datatype := float64Type
	switch typed := values.(type) {
	case []int64:
		datatype = int64Datatype
	case []string:
		texts := make([][]byte, len(typed))
		for i, text := range typed {
			texts[i] = []byte(text)
		}
		datatype, values = textType, f.addToHeap(texts, 1)
	}
	data := pack(values)
	const contiguous = "\x03\x01"
	return f.addObject(append([][]byte{
		message(dataspaceMessage, dataspace(shape...)), message(datatypeMessage, datatype),
		message(fillValueMessage, []byte{2, 2, 2, 0}), message(layoutMessage, contiguous, f.add(data),
			uint64(len(data))),
	}, attributes...)...)
}

func link(name string, address uint64) []byte {
	const inUTF8WithALongName = "\x01\x11\x01"
	return message(linkMessage, inUTF8WithALongName, uint16(len(name)), name, address)
}

func (f *hdf5) addGroup(links [][]byte) uint64 {
	return f.addObject(append([][]byte{
		message(linkInfoMessage, uint16(0), noAddress, noAddress), message(groupInfoMessage, uint16(0)),
	}, links...)...)
}

// finish returns the file, whose root is a group.
func (f *hdf5) finish(root uint64) []byte {
	const leafSize, nodeSize = uint16(4), uint16(16)
	copy(f.file, pack("\x89HDF\r\n\x1a\n", []byte{0, 0, 0, 0, 0, 8, 8, 0}, leafSize, nodeSize, uint32(0),
		uint64(0), noAddress, uint64(len(f.file)), noAddress, uint64(0), root))
	return f.file
}
