package source

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"path"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/net/html/charset"

	"github.com/prequel/prequel/engine"
	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/ingest"
	"github.com/prequel/prequel/internal/allow"
	"github.com/prequel/prequel/internal/duration"
	"github.com/prequel/prequel/store"
)

// The limits on a download: until its answer begins, and in all.
const (
	answerTimeout   = 30 * time.Second
	downloadTimeout = 5 * time.Minute
	mostRedirects   = 5
)

// conditions has the header that asks whether a file has changed, by the one that described it.
var conditions = map[string]string{"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"}

const digestMark = "SHA-256"

// refusal is an answer of a publisher that says when to try again.
type refusal struct {
	error
	wait   time.Duration
	isGone bool
}

func (r refusal) Unwrap() error { return r.error }

func refusalOf(response *http.Response, asked string, isGone bool) error {
	status := response.StatusCode
	return refusal{
		fault.Invalidf("asked for %s, the publisher answered with the status %d %s", asked, status,
			http.StatusText(status)),
		duration.RetryAfter(response.Header), isGone,
	}
}

// download gives a file with no marks if it has not changed, and one with no content if the publisher has nothing.
func (s Sources) download(ctx context.Context, src store.Source) (f file, err error) {
	response, err := s.request(ctx, src, src.Location, src.Seen)
	if err != nil {
		return f, err
	}
	defer func() { _ = response.Body.Close() }()
	switch status := response.StatusCode; {
	case status == http.StatusNotModified && len(src.Seen) > 0:
		return f, nil
	case status == http.StatusNoContent:
		return file{marks: map[string]string{digestMark: "", "ETag": "", "Last-Modified": ""}}, nil
	case status != http.StatusOK:
		return f, refusalOf(response, "the file", status == http.StatusGone)
	case response.ContentLength > ingest.MaxBytes:
		return f, ingest.ErrTooManyBytes
	}
	f.content, err = readLimited(response.Body)
	if err != nil {
		return f, err
	}
	f.encoding = encodingOf(f.content, response.Header)
	first := f.content
	if f.content, err = s.addPages(ctx, src, page{response.Request.URL, response.Header, first}); err != nil {
		return f, err
	}
	f.name = path.Base(response.Request.URL.Path)
	if f.name == "/" || f.name == "." {
		f.name = response.Request.URL.Hostname()
	}
	f.marks = map[string]string{digestMark: digestOf(f.content)}
	for described := range conditions {
		f.marks[described] = ""
		if len(f.content) == len(first) { // A later page may change while the first does not.
			f.marks[described] = response.Header.Get(described)
		}
	}
	// A date has no fractions, so a file may change again within the second in which it was sent.
	if f.marks["Last-Modified"] == response.Header.Get("Date") {
		f.marks["Last-Modified"] = ""
	}
	f.isSame = f.marks[digestMark] == src.Seen[digestMark]
	return f, nil
}

const utf8Name = "utf-8"

// encodingOf returns the encoding that a reply declares. Servers give UTF-8 or Windows-1252 to every file, so the first
// is believed only of a file that is valid in it, and the second is left to the reader.
func encodingOf(content []byte, header http.Header) string {
	_, name, isDeclared := charset.DetermineEncoding(content, header.Get("Content-Type"))
	if !isDeclared || name == "windows-1252" || name == utf8Name && !utf8.Valid(content) {
		return ""
	}
	return name
}

// request asks for a source's location, or for a further page of it, unless that is still as some marks describe it.
func (s Sources) request(
	ctx context.Context, src store.Source, location string, seen map[string]string,
) (*http.Response, error) {
	first, err := s.Allowed.URL(src.Location)
	if err != nil {
		return nil, err
	}
	u, err := s.Allowed.URL(location)
	if err != nil {
		return nil, fmt.Errorf("it has a further page, and %w", err)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, u.String(), nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("User-Agent", "Prequel/"+engine.Version())
	for described, asking := range conditions {
		if value := seen[described]; value != "" {
			request.Header.Set(asking, value)
		}
	}
	secretName, secret, hasSecret := strings.Cut(src.Header, ":")
	if hasSecret && allow.Origin(u) == allow.Origin(first) {
		request.Header.Set(secretName, strings.TrimSpace(secret))
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.ResponseHeaderTimeout = answerTimeout
	transport.DisableKeepAlives = true
	client := http.Client{Transport: transport, Timeout: downloadTimeout}
	client.CheckRedirect = func(next *http.Request, earlier []*http.Request) error {
		if len(earlier) > mostRedirects {
			return fmt.Errorf("it redirects more than %d times", mostRedirects)
		}
		next.Header.Del("Referer") // It would tell the first URL's query.
		if allow.Origin(next.URL) != allow.Origin(u) {
			next.Header.Del(secretName)
		}
		if _, err := s.Allowed.URL(next.URL.String()); err != nil {
			return fmt.Errorf("it redirects, and %w", err)
		}
		return nil
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, fault.Invalidf("the file could not be fetched: %v", allow.Cause(err))
	}
	response.Body = paced(response.Body)
	return response, nil
}

// readLimited never returns nil with no error.
func readLimited(r io.Reader) ([]byte, error) {
	content, err := io.ReadAll(io.LimitReader(r, ingest.MaxBytes+1))
	switch {
	case err != nil:
		return nil, fault.Invalidf("the file broke off after %d bytes: %v", len(content), err)
	case len(content) > ingest.MaxBytes:
		return nil, ingest.ErrTooManyBytes
	}
	return content, nil
}
