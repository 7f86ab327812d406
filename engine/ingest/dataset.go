// Package ingest reads the files that people have into tables: text in any dialect, workbooks, JSON, Parquet and
// NetCDF. Package sheet finds the table in a file, package infer proposes its schema, and package schema applies that.
//
// A dataset is a first file and any that were appended to it. Each is read once, into a Part, and the
// schema of one binds those after it. The table is put together from the parts alone.
package ingest

import (
	"cmp"
	"crypto/sha256"
	"encoding"
	"hash"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/ingest/schema"
	"github.com/prequel/prequel/engine/ingest/sheet"
	"github.com/prequel/prequel/engine/table"
)

// MaxBytes is the limit on a file.
const MaxBytes = sheet.MaxBytes

// ErrTooManyBytes refuses a file beyond MaxBytes.
var ErrTooManyBytes = sheet.ErrTooManyBytes

// Upload is a file, and the options that were given with it.
type Upload struct {
	File    []byte
	Options Options
	// Name is the file's own, if that is known. Nothing is read from it.
	Name string
}

// ReadConfig is how all of a dataset's files are read.
type ReadConfig struct {
	// Options hold wherever an upload gives none of its own.
	Options Options `json:"options"`
	// Sets takes the rows as separate data sets, each of which becomes a series. Their times, if they have
	// any, stay a column like any other.
	Sets bool `json:"sets,omitempty"`
	// Reserved are the names that a column cannot have if it is to name the data sets.
	Reserved []string `json:"reserved,omitempty"`
	// Texts are columns whose cells are names, however many there are and however much like numbers they look.
	Texts []string `json:"texts,omitempty"`
	// IsGrouped says that a data set's rows have ids of their own, so only a column `dataset` tells data sets apart.
	IsGrouped bool `json:"grouped,omitempty"`
	// IsStored says that the files have been in use, so that Open passes over any Doubt.
	IsStored bool `json:"-"`
}

// Dataset is a table, with all that it takes to append to it. Nothing changes it.
type Dataset struct {
	*table.Table

	// recorded has only the values that were in some file.
	recorded *table.Table
	config   ReadConfig
	parts    []*Part
	steps    [][]int64 // of each part's times
	// occupied says, by series and from its Start, which steps some file had a row for.
	occupied [][]bool
	// states are like occupied, but nil unless some steps may be zeros. reach is then the step after the newest amount.
	states   [][]stepState
	reach    int
	gathered map[string]gatheredCategory
	issued   map[string]issuedValues // by column
	filled   map[filledCell]bool
	doubt    error
}

// Read returns the table in one file. An error names the place and the cure.
func Read(file []byte, options Options) (*table.Table, error) {
	return ReadConfig{Options: options}.Read(Upload{File: file})
}

// Read returns the table in a file and those appended to it.
func (config ReadConfig) Read(uploads ...Upload) (*table.Table, error) {
	d, err := config.Open(uploads...)
	if err != nil {
		return nil, err
	}
	return d.Table, nil
}

// Open is Read for a table that may be appended to.
func (config ReadConfig) Open(uploads ...Upload) (*Dataset, error) {
	var parts []*Part
	for _, upload := range uploads {
		part, err := config.Next(parts, upload)
		if err != nil {
			return nil, err
		}
		parts = append(parts, part)
	}
	d, err := config.Assemble(parts)
	if err == nil && d.doubt != nil && !config.IsStored {
		return nil, d.doubt
	}
	return d, err
}

// Doubt is a question about the first file that a user who has just brought it must answer, or nil. A dataset that has
// been in use goes on without an answer.
func (d *Dataset) Doubt() error { return d.doubt }

// Schema is that of its newest file, which binds the next.
func (d *Dataset) Schema() *schema.Schema { return d.parts[len(d.parts)-1].schema }

// Next reads the upload that comes after some parts.
func (config ReadConfig) Next(earlier []*Part, upload Upload) (*Part, error) {
	var err error
	if config.Sets {
		upload.Options, err = config.setOptions(upload, earlier)
		if err != nil {
			return nil, err
		}
	}
	given := config.givenFor(upload, earlier)
	r, err := read(upload.File, given)
	if err != nil {
		return nil, err
	}
	if len(earlier) > 0 && (r.Times.Offsets != nil) != (earlier[0].Times.Offsets != nil) {
		return nil, fault.Invalidf(
			"the rows' times must have a time zone if the dataset's do, and not otherwise; leave out timezone")
	}
	part := newPart(r, len(given.Known.Keys))
	part.gaps = upload.Options.Gaps
	part.erases = cmp.Or(upload.Options.Blanks, config.Options.Blanks) == "erase"
	part.cleared = upload.Options.Cleared
	part.hashState, err = hashAfter(earlier, upload.File)
	return part, err
}

// hashOf returns the hash of the files behind some parts, which can take in more.
func hashOf(parts []*Part) (hash.Hash, error) {
	sum := sha256.New()
	if len(parts) == 0 {
		return sum, nil
	}
	return sum, sum.(encoding.BinaryUnmarshaler).UnmarshalBinary(parts[len(parts)-1].hashState)
}

func hashAfter(earlier []*Part, file []byte) (state []byte, err error) {
	sum, err := hashOf(earlier)
	if err != nil {
		return nil, err
	}
	sum.Write(file)
	return sum.(encoding.BinaryMarshaler).MarshalBinary()
}

// Parts are those that it was assembled from.
func (d *Dataset) Parts() []*Part { return d.parts }

// Bytes is about how much memory it holds.
func (d *Dataset) Bytes() int64 {
	bytes := d.Table.Bytes()
	if d.recorded != d.Table {
		bytes += d.recorded.Bytes()
	}
	for _, part := range d.parts {
		bytes += part.bytes()
	}
	return bytes
}
