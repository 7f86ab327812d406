package source

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"path"
	"regexp"
	"slices"
	"strconv"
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

// download gives a file with no marks if it has not changed, and one with no content if the publisher has nothing.
func (s Sources) download(ctx context.Context, src store.Source) (f file, err error) {
	response, err := s.request(ctx, src)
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
		return f, refusal{
			fault.Invalidf("the publisher answered with the status %d %s", status, http.StatusText(status)),
			duration.RetryAfter(response.Header), status == http.StatusGone,
		}
	case isPartial(response.Header):
		return f, fault.Invalidf("the publisher sent only one page of its rows; use a URL that gives them all at " +
			"once, as by asking for fewer days or for a larger page")
	case response.ContentLength > ingest.MaxBytes:
		return f, ingest.ErrTooManyBytes
	}
	f.content, err = readLimited(response.Body)
	if err != nil {
		return f, err
	}
	f.encoding = encodingOf(f.content, response.Header)
	f.name = path.Base(response.Request.URL.Path)
	if f.name == "/" || f.name == "." {
		f.name = response.Request.URL.Hostname()
	}
	f.marks = map[string]string{digestMark: digestOf(f.content)}
	for described := range conditions {
		f.marks[described] = response.Header.Get(described)
	}
	// A date has no fractions, so a file may change again within the second in which it was sent.
	if f.marks["Last-Modified"] == response.Header.Get("Date") {
		f.marks["Last-Modified"] = ""
	}
	f.isSame = f.marks[digestMark] == src.Seen[digestMark]
	return f, nil
}

var (
	nextPage     = regexp.MustCompile(`(?i)>[^<]*;\s*rel\s*=\s*"?([^";,]* )?next\b`)
	contentRange = regexp.MustCompile(`(\d+)-(\d+)/(\d+|\*)`)
)

// isPartial is true of a reply that says that it is one page of several. APIs count rows in Content-Range, from 0.
func isPartial(header http.Header) bool {
	if slices.ContainsFunc(header.Values("Link"), nextPage.MatchString) {
		return true
	}
	bounds := contentRange.FindStringSubmatch(header.Get("Content-Range"))
	if bounds == nil {
		return false
	}
	first, _ := strconv.Atoi(bounds[1])
	last, _ := strconv.Atoi(bounds[2])
	total, err := strconv.Atoi(bounds[3])
	if err != nil { // The publisher has not counted.
		return first > 0
	}
	return last-first+1 < total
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

func (s Sources) request(ctx context.Context, src store.Source) (*http.Response, error) {
	u, err := s.Allowed.URL(src.Location)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, u.String(), nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("User-Agent", "Prequel/"+engine.Version())
	for described, asking := range conditions {
		if value := src.Seen[described]; value != "" {
			request.Header.Set(asking, value)
		}
	}
	secretName, secret, hasSecret := strings.Cut(src.Header, ":")
	if hasSecret {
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
