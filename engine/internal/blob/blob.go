// Package blob encodes the values that jobs and datasets store.
//
// A blob is one byte of version and then gob. Each stored value has a type of its own, whose name starts
// with "stored" and which nothing computes with. Gob matches fields by name, so a field may be added under the
// same version if its zero value means what its absence did. Any other change takes a new version, and
// a migration that rewrites the stored values.
package blob

import (
	"bytes"
	"encoding/gob"
	"errors"
	"fmt"
)

// Format is one version of a stored type.
type Format[T any] struct{ Version byte }

// Encode returns the blob of a value.
func (f Format[T]) Encode(value T) ([]byte, error) {
	buffer := bytes.NewBuffer([]byte{f.Version})
	err := gob.NewEncoder(buffer).Encode(value)
	return buffer.Bytes(), err
}

// Decode reads a blob of this version.
func (f Format[T]) Decode(data []byte) (value T, err error) {
	if len(data) == 0 {
		return value, errors.New("a stored value is empty")
	}
	if data[0] != f.Version {
		return value, fmt.Errorf("a stored value has format %d, and this version of Prequel reads format %d",
			data[0], f.Version)
	}
	err = gob.NewDecoder(bytes.NewReader(data[1:])).Decode(&value)
	return value, err
}

// Each converts every item of a list to its stored form, or back. It keeps nil as nil.
func Each[From, To any](items []From, convert func(From) To) []To {
	if items == nil {
		return nil
	}
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}
