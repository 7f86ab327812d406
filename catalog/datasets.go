package catalog

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/prequel/prequel/engine/dataset"
	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/store"
)

// readingOf gives a question as a reading, and any other fault as an error.
func readingOf(table *dataset.Table, err error) (store.Reading, error) {
	if question := fault.QuestionOf(err); question != nil {
		return store.Reading{Question: question, Summary: dataset.Summary{Columns: []dataset.ColumnSummary{}, Notes: []string{}}}, nil
	} else if err != nil {
		return store.Reading{}, err
	}
	return store.Reading{Summary: table.Summary}, nil
}

// AddDataset stores a file, if it can be read. As a draft, it is stored even if it raises a question.
func (c *Catalog) AddDataset(ctx context.Context, name string, upload dataset.Upload, draft bool) (store.Dataset, error) {
	table, err := dataset.Read(upload.File, upload.Options)
	if err != nil && !draft {
		return store.Dataset{}, err
	} else if err == nil {
		name = cmp.Or(name, table.Variables()[slices.IndexFunc(table.Variables(), table.Summary.IsMeasured)])
	}
	reading, err := readingOf(table, err)
	if err != nil {
		return store.Dataset{}, err
	}
	return c.store.AddDataset(ctx, cmp.Or(name, "Untitled"), upload.File, upload.Options, reading)
}

// Reread replaces a dataset's reading options. They may leave a question open, but no other fault.
func (c *Catalog) Reread(ctx context.Context, id string, options dataset.Options) (store.Dataset, error) {
	d, err := c.store.Dataset(ctx, id)
	if err != nil {
		return d, err
	}
	reading, err := readingOf(c.Table(ctx, id, d.Version, options))
	if err != nil {
		return d, err
	}
	return c.store.SetOptions(ctx, id, d.Version, options, reading)
}

func tableKey(id string, version int, options dataset.Options) string {
	return fmt.Sprintf("%s %d %#v", id, version, options)
}

// Table reads one version of a dataset.
func (c *Catalog) Table(ctx context.Context, id string, version int, options dataset.Options) (*dataset.Table, error) {
	return cached(c.tables, tableKey(id, version, options), func() (*dataset.Table, error) {
		uploads, _, err := c.store.Uploads(ctx, id, version)
		if err != nil {
			return nil, err
		}
		return dataset.ReadAll(uploads, options)
	})
}
