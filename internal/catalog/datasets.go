package catalog

import (
	"cmp"
	"context"
	"slices"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/ingest"
	"github.com/prequel/prequel/engine/note"
	"github.com/prequel/prequel/engine/table"
	"github.com/prequel/prequel/store"
)

// readingOf gives a question as a reading, and any other fault as an error.
func readingOf(read *ingest.Dataset, err error) (store.Reading, error) {
	if question := fault.QuestionOf(err); question != nil {
		blank := table.Summary{Columns: []table.ColumnSummary{}, Published: note.Notes{}.Publish()}
		return store.Reading{Question: question, Summary: blank}, nil
	}
	if err != nil {
		return store.Reading{}, err
	}
	return store.Reading{Summary: read.Summary}, nil
}

// AddDataset stores a file, if it can be read. As a draft, it is stored even if it raises a question.
func (c *Catalog) AddDataset(
	ctx context.Context, name string, upload ingest.Upload, draft bool,
) (store.Dataset, error) {
	read, err := ingest.ReadConfig{Options: upload.Options}.Open(ingest.Upload{File: upload.File})
	if err != nil && !draft {
		return store.Dataset{}, err
	}
	if err == nil {
		variables := read.Variables()
		name = cmp.Or(name, variables[slices.IndexFunc(variables, read.Summary.IsMeasured)])
	}
	outcome, err := readingOf(read, err)
	if err != nil {
		return store.Dataset{}, err
	}
	d, err := c.store.AddDataset(ctx, cmp.Or(name, "Untitled"), upload, outcome)
	if err != nil || read == nil {
		return d, err
	}
	r := ownReading(d)
	c.cache.put(r.cacheKey(), r.version, read)
	part, err := r.newestPart(read)
	if err != nil {
		return d, err
	}
	return d, c.store.AddParts(ctx, d.ID, part)
}

// Reread replaces a dataset's reading options. They may leave a question open, but no other fault.
func (c *Catalog) Reread(ctx context.Context, id string, options ingest.Options) (store.Dataset, error) {
	d, err := c.store.Dataset(ctx, id)
	if err != nil {
		return d, err
	}
	d.Options = options
	outcome, err := readingOf(c.read(ctx, ownReading(d)))
	if err != nil {
		return d, err
	}
	return c.store.SetOptions(ctx, id, d.Version, options, outcome)
}
