package blob

import (
	"bytes"
	"compress/flate"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"slices"
	"sync"
)

// Vectors are of one length, and are stored exactly, in about half of gob's usual room if each is near the last,
// as the states of a Markov chain are. Each value's bits are taken less those of the value above it. The high bytes of
// those differences are mostly 0, so the bytes are sorted by their place and each place gets its own Huffman code.
type Vectors [][]float32

const places = 4

// packers are kept, since each takes about a megabyte.
var packers = sync.Pool{New: func() any {
	packer, _ := flate.NewWriter(nil, flate.HuffmanOnly) // The level is valid.
	return packer
}}

// GobEncode implements gob.GobEncoder.
func (v Vectors) GobEncode() ([]byte, error) {
	var width int
	if len(v) > 0 {
		width = len(v[0])
	}
	count := len(v) * width
	planes, above := make([]byte, places*count), make([]float32, width)
	for row, vector := range v {
		for k, value := range vector {
			difference := int32(math.Float32bits(value) - math.Float32bits(above[k]))
			folded := uint32(difference<<1 ^ difference>>31) // Small ones of either sign become small numbers.
			for place := range places {
				planes[place*count+row*width+k] = byte(folded >> (8 * place))
			}
		}
		above = vector
	}
	packed := bytes.NewBuffer(binary.AppendUvarint(binary.AppendUvarint(nil, uint64(len(v))), uint64(width)))
	packer := packers.Get().(*flate.Writer)
	defer packers.Put(packer)
	packer.Reset(packed)
	for plane := range slices.Chunk(planes, max(count, 1)) {
		_, err := packer.Write(plane)
		if err = errors.Join(err, packer.Flush()); err != nil {
			return nil, err
		}
	}
	err := packer.Close()
	return packed.Bytes(), err
}

// GobDecode implements gob.GobDecoder.
func (v *Vectors) GobDecode(data []byte) error {
	packed := bytes.NewReader(data)
	rows, rowsErr := binary.ReadUvarint(packed)
	width, widthErr := binary.ReadUvarint(packed)
	planes, err := io.ReadAll(flate.NewReader(packed))
	if err = errors.Join(rowsErr, widthErr, err); err != nil {
		return err
	}
	if uint64(len(planes)) != places*rows*width {
		return errors.New("some stored vectors are damaged")
	}
	count, above := len(planes)/places, make([]float32, width)
	*v = make(Vectors, rows)
	for row := range *v {
		vector := make([]float32, width)
		for k := range vector {
			var folded uint32
			for place := range places {
				folded |= uint32(planes[place*count+row*len(vector)+k]) << (8 * place)
			}
			vector[k] = math.Float32frombits(math.Float32bits(above[k]) + (folded>>1 ^ -(folded & 1)))
		}
		(*v)[row] = vector
		above = vector
	}
	return nil
}
