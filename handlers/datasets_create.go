package handlers

import (
	"context"
	"errors"
	"io"
	"mime"
	"net/http"
	"net/url"
	"strings"

	"github.com/prequel/prequel/engine/dataset"
	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/settings"
	"github.com/prequel/prequel/store"
)

func (h *Handlers) createDataset(ctx context.Context, in *struct {
	Raw
	Name string `query:"name" maxLength:"200" doc:"A name to show in lists. Default: the file's name, or that of its first column."`
},
) (*reply[store.Dataset], error) {
	query := in.request.URL.Query()
	query.Del("name")
	options, err := readingOptions(query)
	if err != nil {
		return nil, err
	}
	file, name, err := readUpload(in.request)
	if err != nil {
		return nil, err
	}
	if in.Name != "" {
		name = in.Name
	}
	return answer(h.Catalog.AddDataset(ctx, name, file, options))
}

// readingOptions takes a repeated parameter as a list.
func readingOptions(query url.Values) (dataset.Options, error) {
	values := settings.Encode(query)
	for name, texts := range query {
		if len(texts) == 1 {
			values[name] = settings.Literal(texts[0])
		}
	}
	return settings.Decode[dataset.Options](values)
}

// readUpload returns the request's body, or its multipart field "file" with that file's name.
func readUpload(r *http.Request) (file []byte, name string, err error) {
	const framing = 1 << 20
	if r.ContentLength > dataset.MaxBytes+framing {
		return nil, "", dataset.ErrTooManyBytes
	}
	r.Body = http.MaxBytesReader(nil, r.Body, dataset.MaxBytes+framing)
	var source io.Reader = r.Body
	if kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); kind == "multipart/form-data" {
		source, name, err = filePart(r)
	}
	if err == nil {
		file, err = io.ReadAll(source)
	}
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return nil, "", dataset.ErrTooManyBytes
	} else if err != nil {
		return nil, "", fault.Invalidf(`the upload could not be read (%v); send the file as the body, or as the multipart field "file"`, err)
	}
	return file, name, nil
}

func filePart(r *http.Request) (io.Reader, string, error) {
	parts, err := r.MultipartReader()
	if err != nil {
		return nil, "", err
	}
	for {
		part, err := parts.NextPart()
		if err != nil {
			return nil, "", err
		}
		if name := part.FileName(); part.FormName() == "file" {
			return part, strings.ToValidUTF8(name[:min(len(name), 200)], ""), nil
		}
	}
}
