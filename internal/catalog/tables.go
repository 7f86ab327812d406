package catalog

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"

	"github.com/prequel/prequel/engine/ingest"
	"github.com/prequel/prequel/engine/table"
	"github.com/prequel/prequel/store"
)

// reading is one version of a stored dataset, under one read configuration.
type reading struct {
	id      string
	version int
	config  ingest.ReadConfig
	// trial says that nothing rests on this configuration yet, so the parts that it lacks are read and not stored.
	trial bool
	// isEarlier puts it in the cache of earlier versions.
	isEarlier bool
}

// ownReading is the reading that a dataset's page shows.
func ownReading(d store.Dataset) reading {
	return reading{id: d.ID, version: d.Version, config: ingest.ReadConfig{Options: d.Options}}
}

// configKey is what its parts are stored under.
func (r reading) configKey() string {
	encoded, _ := json.Marshal(r.config) // It has only text and finite numbers.
	return fmt.Sprintf("%x", sha256.Sum256(encoded))
}

func (r reading) cacheKey() string {
	return fmt.Sprint("dataset ", r.id, " ", r.configKey(), " ", r.trial)
}

// newestPart encodes the part that made the reading's version.
func (r reading) newestPart(d *ingest.Dataset) (store.Part, error) {
	content, err := d.Parts()[len(d.Parts())-1].Encode()
	return store.Part{ReadConfig: r.configKey(), Version: r.version, Content: content}, err
}

// Table returns a dataset's newest version, under its own reading options.
func (c *Catalog) Table(ctx context.Context, d store.Dataset) (*table.Table, error) {
	read, err := c.readSettled(ctx, d)
	if err != nil {
		return nil, err
	}
	return read.Table, nil
}

func (c *Catalog) read(ctx context.Context, r reading) (*ingest.Dataset, error) {
	return cached(c.cacheFor(r.isEarlier), r.cacheKey(), r.version, func() (*ingest.Dataset, error) {
		return c.assemble(context.WithoutCancel(ctx), r)
	})
}

// assemble reads only those uploads whose parts are not stored.
func (c *Catalog) assemble(ctx context.Context, r reading) (*ingest.Dataset, error) {
	stored, err := c.store.Parts(ctx, r.id, r.version, r.configKey())
	if err != nil {
		return nil, err
	}
	parts := make([]*ingest.Part, len(stored))
	for i, s := range stored {
		if s.Content != nil {
			parts[i], err = ingest.DecodePart(s.Content)
		} else {
			parts[i], err = c.readUpload(ctx, r, s.Version, parts[:i])
		}
		if err != nil {
			return nil, err
		}
	}
	d, err := r.config.Assemble(parts)
	if err != nil || r.trial || d.Doubt() != nil { // A stored part is taken to have had its doubts answered.
		return d, err
	}
	for i, s := range stored {
		if s.Content != nil {
			continue
		}
		s.Content, err = parts[i].Encode()
		if err != nil {
			return nil, err
		}
		if c.store.AddParts(ctx, r.id, s) != nil {
			break // Results can be read even while the disk is full. The next reading tries again.
		}
	}
	return d, nil
}

func (c *Catalog) readUpload(
	ctx context.Context, r reading, version int, earlier []*ingest.Part,
) (*ingest.Part, error) {
	upload, err := c.store.Upload(ctx, r.id, version)
	if err != nil {
		return nil, err
	}
	return r.config.Next(earlier, upload)
}
