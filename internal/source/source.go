// Package source brings a dataset new rows from a URL or a folder, on a schedule. A file that is in any doubt changes
// nothing, and waits for the user.
package source

import (
	"cmp"
	"context"
	"net/url"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/ingest"
	"github.com/prequel/prequel/engine/settings"
	"github.com/prequel/prequel/internal/allow"
	"github.com/prequel/prequel/internal/catalog"
	"github.com/prequel/prequel/internal/duration"
	"github.com/prequel/prequel/store"
)

// Sources is the service for the sources of all datasets.
type Sources struct {
	Store   *store.Store
	Catalog *catalog.Catalog
	Allowed allow.List
}

// SourceRequest sets a dataset's source.
type SourceRequest struct {
	store.SourceSpec
	Header *string `json:"header,omitempty" maxLength:"8000" doc:"A secret header to send, such as \"Authorization: Bearer KEY\". It is never shown again. Default: the one that it has, if its host stays the same."`
}

// plan is a store.SourceSpec that has been read.
type plan struct {
	every, reviseWithin time.Duration
	options             ingest.Options
}

func planOf(spec store.SourceSpec) (p plan, err error) {
	p.every, err = duration.Parse("every", spec.Every)
	if err == nil && spec.ReviseWithin != "" {
		p.reviseWithin, err = duration.Parse("revise_within", spec.ReviseWithin)
	}
	if err == nil {
		p.options, err = settings.Decode[ingest.Options](spec.Options)
	}
	return p, err
}

// check returns the source that a request would make of an old one, which may be the zero value.
func (s Sources) check(r SourceRequest, old store.Source) (store.Source, error) {
	src := store.Source{SourceSpec: r.SourceSpec, Memory: store.Memory{Seen: map[string]string{}}}
	src.Location = strings.TrimSpace(src.Location)
	if src.Location == old.Location {
		src.Memory = old.Memory
	}
	if _, err := planOf(src.SourceSpec); err != nil {
		return src, err
	}
	if !allow.IsURL(src.Location) {
		_, _, err := s.Allowed.Path(src.Location)
		return src, err
	}
	u, err := s.Allowed.URL(src.Location)
	if err != nil {
		return src, err
	}
	if r.Header == nil {
		if before, err := url.Parse(old.Location); err == nil && allow.Origin(before) == allow.Origin(u) {
			src.Header = old.Header
		}
		return src, nil
	}
	src.Header = strings.TrimSpace(*r.Header)
	name, value, hasColon := strings.Cut(src.Header, ":")
	isValid := hasColon && httpguts.ValidHeaderFieldName(name) && httpguts.ValidHeaderFieldValue(value)
	if src.Header != "" && !isValid {
		return src, fault.Invalidf(`header must be one line with a name and a value, as in "X-Api-Key: KEY"`)
	}
	return src, nil
}

// Get returns a dataset's source.
func (s Sources) Get(ctx context.Context, dataset string) (store.Source, error) {
	return s.Store.Source(ctx, dataset)
}

// Delete takes a dataset's source away.
func (s Sources) Delete(ctx context.Context, dataset string) error {
	return s.Store.DeleteSource(ctx, dataset)
}

// FetchSoon has a dataset's source fetched before its time.
func (s Sources) FetchSoon(ctx context.Context, dataset string) (store.Source, error) {
	return s.Store.RequestFetch(ctx, dataset)
}

// Set gives a dataset a source in place of any that it had, and has that fetched at once.
func (s Sources) Set(ctx context.Context, dataset string, r SourceRequest) (store.Source, error) {
	d, err := s.Store.Dataset(ctx, dataset)
	if err != nil {
		return store.Source{}, err
	}
	old, err := s.Store.Source(ctx, dataset)
	if err != nil && fault.KindOf(err) != fault.NotFound {
		return old, err
	}
	src, err := s.check(r, old)
	if err != nil {
		return src, err
	}
	if d.Question == nil && d.Time == nil {
		return src, errNoTime
	}
	return s.Store.SetSource(ctx, dataset, src)
}

var errNoTime = fault.Invalidf("a source needs a dataset with a time column, to tell new rows from old ones")

// NewDataset makes a dataset of a location's first file, with the location as its source. It may be a draft. A last
// line that may have been cut off is left to the first fetch, which asks about it.
func (s Sources) NewDataset(ctx context.Context, r SourceRequest) (store.Dataset, error) {
	src, err := s.check(r, store.Source{})
	if err != nil {
		return store.Dataset{}, err
	}
	p, _ := planOf(src.SourceSpec) // It has been checked.
	for f, err := range s.files(ctx, src) {
		if err == nil {
			err = checkNoPage(f.content)
		}
		if err != nil {
			return store.Dataset{}, err
		}
		if f.content == nil {
			break
		}
		if f.encoding != utf8Name { // The reader knows that one by itself, and further files may be in another.
			p.options.Encoding = cmp.Or(p.options.Encoding, f.encoding)
		}
		upload := ingest.Upload{File: wholeLines(f.content), Name: f.name, Options: p.options}
		d, err := s.Catalog.AddDataset(asSource(ctx), f.name, upload, true)
		if err != nil {
			return d, err
		}
		src.Options = nil // They are now the dataset's own.
		if !stopsWithinLine(f.content) {
			src.Seen = f.marks
		}
		_, err = s.Store.SetSource(ctx, d.ID, src)
		return d, err
	}
	return store.Dataset{}, fault.Invalidf("the location has no file yet")
}

// asSource has a dataset's history name its source, whoever asked for the fetch.
func asSource(ctx context.Context) context.Context {
	return store.WithCaller(ctx, store.Caller{Kind: store.SourceCaller})
}
