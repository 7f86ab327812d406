package source

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"path"
	"strings"
	"time"

	"github.com/prequel/prequel/allow"
	"github.com/prequel/prequel/engine"
	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/ingest"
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

// download gives a file with no marks if the publisher says that it has not changed, and one with no content if its
// bytes are the same.
func (s Sources) download(ctx context.Context, src store.Source) (f file, err error) {
	response, err := s.request(ctx, src)
	if err != nil {
		return f, err
	}
	defer func() { _ = response.Body.Close() }()
	switch {
	case response.StatusCode == http.StatusNotModified && len(src.Seen) > 0:
		return f, nil
	case response.StatusCode != http.StatusOK:
		return f, fault.Invalidf("the publisher answered with the status %d %s",
			response.StatusCode, http.StatusText(response.StatusCode))
	case response.ContentLength > ingest.MaxBytes:
		return f, ingest.ErrTooManyBytes
	}
	f.content, err = readLimited(response.Body)
	if err != nil {
		return f, err
	}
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
	if f.marks[digestMark] == src.Seen[digestMark] {
		f.content = nil
	}
	return f, nil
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
