package store

import (
	"encoding/binary"
	"errors"
	"slices"

	"github.com/klauspost/compress/zstd"
)

// A packed file is a zstd frame for each of its segments, after that frame's length. A segment's dictionary is the same
// part of an earlier file, with a margin, since zstd finds few matches in a dictionary of many megabytes.
const (
	segmentBytes = 2 << 20
	marginBytes  = 512 << 10
	dictionaryID = 1
)

func dictionaryFor(base []byte, offset int) []byte {
	to := min(offset+segmentBytes+marginBytes, len(base))
	return base[min(max(offset-marginBytes, 0), to):to]
}

// pack stores a file as a change to a base, which may be nil.
func pack(file, base []byte) (packed []byte, err error) {
	for offset := 0; offset < len(file); offset += segmentBytes {
		options := []zstd.EOption{
			zstd.WithEncoderConcurrency(1), zstd.WithLowerEncoderMem(true), zstd.WithEncoderLevel(zstd.SpeedFastest),
		}
		if dictionary := dictionaryFor(base, offset); len(dictionary) > 0 {
			options = append(options, zstd.WithEncoderLevel(zstd.SpeedBetterCompression),
				zstd.WithEncoderDictRaw(dictionaryID, dictionary))
		}
		encoder, err := zstd.NewWriter(nil, options...)
		if err != nil {
			return nil, err
		}
		frame := encoder.EncodeAll(file[offset:min(offset+segmentBytes, len(file))], nil)
		packed = append(binary.AppendUvarint(packed, uint64(len(frame))), frame...)
	}
	return packed, nil
}

var errDamagedUpload = errors.New("a stored upload is damaged")

// unpack takes the size of the file, and the base that it was packed against.
func unpack(packed, base []byte, size int) ([]byte, error) {
	file := slices.Grow([]byte{}, size)
	for len(packed) > 0 {
		length, start := binary.Uvarint(packed)
		if start <= 0 || length > uint64(len(packed)-start) {
			return nil, errDamagedUpload
		}
		decoder, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1),
			zstd.WithDecoderDictRaw(dictionaryID, dictionaryFor(base, len(file))))
		if err != nil {
			return nil, err
		}
		file, err = decoder.DecodeAll(packed[start:][:length], file)
		decoder.Close()
		if err != nil {
			return nil, errors.Join(errDamagedUpload, err)
		}
		packed = packed[start:][length:]
	}
	if len(file) != size {
		return nil, errDamagedUpload
	}
	return file, nil
}
