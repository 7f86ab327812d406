package catalog

import (
	"cmp"
	"context"
	"slices"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/ingest"
	"github.com/prequel/prequel/engine/ingest/schema"
	"github.com/prequel/prequel/engine/note"
	"github.com/prequel/prequel/engine/table"
	"github.com/prequel/prequel/store"
)

// outcomeOf describes how a dataset's first file was read. A question leaves it a draft. With isDraft so does any other
// fault in a file that has cells to show, since the user may yet point at its table.
func outcomeOf(
	read *ingest.Dataset, err error, config ingest.ReadConfig, file []byte, isDraft bool,
) (store.Reading, error) {
	if err == nil {
		return store.Reading{Summary: read.Summary}, nil
	}
	question := fault.QuestionOf(err)
	if question == nil && isDraft && fault.KindOf(err) == fault.Invalid {
		if overlay, unopened := config.Overlay(file); unopened == nil && len(overlay.Lines) > 1 {
			question = fault.QuestionOf(fault.Ask([]fault.Choice{}, "%v", err))
		}
	}
	if question == nil {
		return store.Reading{}, err
	}
	config.Foresee(question, file)
	blank := table.Summary{Columns: []table.ColumnSummary{}, Published: note.Notes{}.Publish()}
	return store.Reading{Question: question, Summary: blank}, nil
}

// AddDataset stores a file, if it can be read. As a draft, it is stored even if it raises a question.
func (c *Catalog) AddDataset(
	ctx context.Context, name string, upload ingest.Upload, draft bool,
) (store.Dataset, error) {
	release, err := c.reserveToRead(ctx, upload)
	if err != nil {
		return store.Dataset{}, err
	}
	defer release()
	config := ingest.ReadConfig{Options: upload.Options}
	read, err := config.Open(ingest.Upload{File: upload.File})
	if err != nil && !draft {
		return store.Dataset{}, err
	}
	if err == nil {
		variables := read.Variables()
		name = cmp.Or(name, variables[slices.IndexFunc(variables, read.Summary.IsMeasured)])
	}
	outcome, err := outcomeOf(read, err, config, upload.File, draft)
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

// Reread replaces a dataset's reading options. They may leave a question open, but no other fault, unless draft is set
// and the dataset is one already.
func (c *Catalog) Reread(ctx context.Context, id string, options ingest.Options, draft bool) (store.Dataset, error) {
	d, err := c.store.Dataset(ctx, id)
	if err != nil {
		return d, err
	}
	first, err := c.store.Upload(ctx, id, 1)
	if err != nil {
		return d, err
	}
	release, err := c.reserveToRead(ctx, first)
	if err != nil {
		return d, err
	}
	defer release()
	d.Options = options
	r := ownReading(d)
	read, err := c.read(ctx, r)
	if err == nil {
		err = read.Doubt()
	}
	outcome, err := outcomeOf(read, err, r.config, first.File, draft && d.Question != nil)
	if err != nil {
		return d, err
	}
	return c.store.SetOptions(ctx, id, d.Version, options, outcome)
}

// Overlay shows a dataset's first file as it stands, with its schema.
func (c *Catalog) Overlay(ctx context.Context, id string) (*ingest.Overlay, error) {
	d, err := c.store.Dataset(ctx, id)
	if err != nil {
		return nil, err
	}
	r := ownReading(d)
	return cached(c.cache, "overlay of "+r.cacheKey(), 0, func() (*ingest.Overlay, error) {
		ctx := context.WithoutCancel(ctx)
		first, err := c.store.Upload(ctx, id, 1)
		if err != nil {
			return nil, err
		}
		release, err := c.reserveToRead(ctx, first)
		if err != nil {
			return nil, err
		}
		defer release()
		return r.config.Overlay(first.File)
	})
}

// Schema returns the one that binds the rows which are next appended to a dataset.
func (c *Catalog) Schema(ctx context.Context, id string) (*schema.Schema, error) {
	d, err := c.store.Dataset(ctx, id)
	if err != nil {
		return nil, err
	}
	read, err := c.readSettled(ctx, d)
	if err != nil {
		return nil, err
	}
	return read.Schema(), nil
}

// readSettled is the dataset's own reading, which a draft has none of.
func (c *Catalog) readSettled(ctx context.Context, d store.Dataset) (*ingest.Dataset, error) {
	if d.Question != nil {
		return nil, d.Question
	}
	return c.read(ctx, ownReading(d))
}
