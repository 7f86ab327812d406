package handlers

import (
	"errors"
	"io"
	"mime"
	"net/http"
	"strings"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/ingest"
	"github.com/prequel/prequel/engine/settings"
)

// readUpload returns a request's file, with its name if it has one. The query gives reading
// options, apart from the parameters that are the route's own.
func readUpload(r *http.Request, own ...string) (upload ingest.Upload, err error) {
	query := r.URL.Query()
	for _, key := range own {
		query.Del(key)
	}
	values := settings.Encode(query) // A repeated parameter is a list.
	for key, texts := range query {
		if len(texts) == 1 {
			values[key] = settings.Literal(texts[0])
		}
	}
	upload.Options, err = settings.Decode[ingest.Options](values)
	if err != nil {
		return upload, err
	}

	const framing = 1 << 20
	if r.ContentLength > ingest.MaxBytes+framing {
		return upload, ingest.ErrTooManyBytes
	}
	r.Body = http.MaxBytesReader(nil, r.Body, ingest.MaxBytes+framing)
	if kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); kind == "multipart/form-data" {
		upload.File, upload.Name, err = readMultipart(r)
	} else {
		upload.File, err = io.ReadAll(r.Body)
	}
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		err = ingest.ErrTooManyBytes
	} else if err != nil {
		err = fault.Invalidf(
			`the upload could not be read (%v); send the file as the body, or as the one multipart `+
				`field "file", and any options in the query`, err)
	}
	return upload, err
}

func readMultipart(r *http.Request) (file []byte, name string, err error) {
	parts, err := r.MultipartReader()
	for err == nil {
		part, err := parts.NextPart()
		switch {
		case errors.Is(err, io.EOF) && file != nil:
			return file, strings.ToValidUTF8(name[:min(len(name), 200)], ""), nil
		case err != nil:
			return nil, "", err
		case part.FormName() != "file" || file != nil:
			return nil, "", errors.New("it has a further field " + fault.Quote(part.FormName()))
		}
		file, err = io.ReadAll(part)
		if err != nil {
			return nil, "", err
		}
		name = part.FileName()
	}
	return nil, "", err
}

func readSettings(r *http.Request) (settings.Values, error) {
	const mostBytes = 1 << 20
	body, err := io.ReadAll(http.MaxBytesReader(nil, r.Body, mostBytes))
	if err != nil {
		return nil, fault.Invalidf("the settings could not be read (%v); they may take up to %d bytes", err, mostBytes)
	}
	return settings.Parse(body)
}
