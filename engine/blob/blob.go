// Package blob encodes the values that jobs store.
//
// A blob is one byte of format version and then gob. Gob matches fields by name, so adding a
// field needs no new version; renaming one or changing its meaning does.
package blob

import (
	"bytes"
	"encoding/gob"
	"errors"
	"fmt"
)

const version = 1

// Encode returns the blob of a value.
func Encode(value any) ([]byte, error) {
	buffer := bytes.NewBuffer([]byte{version})
	err := gob.NewEncoder(buffer).Encode(value)
	return buffer.Bytes(), err
}

// Decode reads a blob.
func Decode[T any](data []byte) (value T, err error) {
	if len(data) == 0 {
		return value, errors.New("a stored value is empty")
	}
	if data[0] != version {
		return value, fmt.Errorf("a stored value has format %d, and this version of Prequel reads format %d", data[0], version)
	}
	err = gob.NewDecoder(bytes.NewReader(data[1:])).Decode(&value)
	return value, err
}
