package source

import (
	"bytes"
	"context"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/ingest"
	"github.com/prequel/prequel/store"
)

const mostPages = 500

// page is one answer of a publisher.
type page struct {
	address *url.URL
	header  http.Header
	content []byte
}

// addPages follows an answer's pages, and returns them one after another. The reader takes that for JSON lines, or for
// a table whose header is repeated.
func (s Sources) addPages(ctx context.Context, src store.Source, last page) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, downloadTimeout)
	defer cancel()
	all := last.content
	for count := 1; ; count++ {
		next, err := last.next(count == 1)
		switch {
		case err != nil || next == nil:
			return all, err
		case count == mostPages:
			return nil, fault.Invalidf("it has over %d pages; use a URL that asks for fewer days, or for larger pages",
				mostPages)
		case !isText(last.content):
			return nil, errOnePage
		}
		if last, err = s.fetchPage(ctx, src, next); err != nil {
			return nil, err
		}
		if !bytes.HasSuffix(all, []byte("\n")) {
			all = append(all, '\n')
		}
		if all = append(all, last.content...); len(all) > ingest.MaxBytes {
			return nil, ingest.ErrTooManyBytes
		}
	}
}

func (s Sources) fetchPage(ctx context.Context, src store.Source, address *url.URL) (page, error) {
	response, err := s.request(ctx, src, address.String(), nil)
	if err != nil {
		return page{}, err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return page{}, refusalOf(response, "a further page", false)
	}
	content, err := readLimited(response.Body)
	return page{response.Request.URL, response.Header, content}, err
}

var errOnePage = fault.Invalidf("the publisher sent only one page of its rows, and no way to the next; " +
	"use a URL that gives them all at once, as by asking for fewer days or for a larger page")

var (
	nextLink     = regexp.MustCompile(`(?i)<([^>]*)>[^<]*;\s*rel\s*=\s*"?([^";,]* )?next\b`)
	contentRange = regexp.MustCompile(`(\d+)-(\d+)/(\d+|\*)`)
)

// Where JSON gives the address of its next page, and where it counts its pages.
var (
	nextAddresses = []string{
		"next", "next_url", "next_page", "next_page_url", "nextLink", `\@odata\.nextLink`, "links.next",
		"links.next.href",
		"_links.next.href", `links.#(rel=="next").href`, "meta.next", "paging.next", "pagination.next", "info.next",
	}
	pageCounts = [][2]string{
		{"page", "pages"}, {"page", "total_pages"}, {"0.page", "0.pages"}, {"meta.page", "meta.total_pages"},
		{"meta.current_page", "meta.last_page"}, {"pagination.page", "pagination.pages"},
	}
	// nextTokens has the query's parameter for each.
	nextTokens = [][2]string{
		{"nextPageToken", "pageToken"}, {"next_page_token", "page_token"}, {"next_cursor", "cursor"},
	}
)

// next returns nil after the last page, and an error for one that says that there are more but not where.
func (p page) next(isFirst bool) (*url.URL, error) {
	for _, link := range p.header.Values("Link") {
		if match := nextLink.FindStringSubmatch(link); match != nil {
			return resolve(p.address, match[1])
		}
	}
	if isFirst && isPartial(p.header) {
		return nil, errOnePage
	}
	if !isJSON(p.content) {
		return nil, nil
	}
	for _, path := range nextAddresses {
		if address := gjson.GetBytes(p.content, path).Str; strings.ContainsAny(address, "/?") {
			return resolve(p.address, address)
		}
	}
	for _, paths := range pageCounts {
		number := gjson.GetBytes(p.content, paths[0]).Int()
		if number > 0 && number < gjson.GetBytes(p.content, paths[1]).Int() {
			return withParameter(p.address, "page", strconv.FormatInt(number+1, 10)), nil
		}
	}
	for _, names := range nextTokens {
		if token := gjson.GetBytes(p.content, names[0]).Str; token != "" {
			return withParameter(p.address, names[1], token), nil
		}
	}
	if gjson.GetBytes(p.content, "has_more").Bool() || gjson.GetBytes(p.content, "exceededTransferLimit").Bool() {
		return nil, errOnePage
	}
	return nil, nil
}

func resolve(here *url.URL, address string) (*url.URL, error) {
	next, err := here.Parse(address)
	if err != nil {
		return nil, errOnePage
	}
	return next, nil
}

func withParameter(here *url.URL, name, value string) *url.URL {
	next, query := *here, here.Query()
	query.Set(name, value)
	next.RawQuery = query.Encode()
	return &next
}

// isPartial is true of a reply that has only some of the rows. APIs count them in Content-Range, from 0.
func isPartial(header http.Header) bool {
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
