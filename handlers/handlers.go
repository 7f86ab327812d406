// Package handlers serves the pages and the REST API. A route's file is named noun_verb.go.
package handlers

import (
	"context"
	"log/slog"
	"net/http"
	"net/url"

	"github.com/danielgtaylor/huma/v2"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/internal/alert"
	"github.com/prequel/prequel/internal/catalog"
	"github.com/prequel/prequel/internal/demo"
	"github.com/prequel/prequel/internal/grants"
	"github.com/prequel/prequel/internal/source"
	"github.com/prequel/prequel/store"
)

// Handlers holds what every route needs.
type Handlers struct {
	Tokens  grants.Tokens
	Catalog *catalog.Catalog
	Sources source.Sources
	Alerts  alert.Alerts
	Log     *slog.Logger
	// Public is where browsers reach the server through a proxy, or nil.
	Public *url.URL
	// Demo is the demonstration that this server feeds, or nil.
	Demo *demo.Demo

	document *huma.OpenAPI // MountAPI sets it.
}

// statusClientLeft is for the log and the metrics, as nginx has it.
const statusClientLeft = 499

// explain gives the status of an error, and a message fit for the user.
func (h *Handlers) explain(ctx context.Context, err error) (int, string) {
	switch fault.KindOf(err) {
	case fault.Invalid:
		return http.StatusUnprocessableEntity, err.Error()
	case fault.TooLarge:
		return http.StatusRequestEntityTooLarge, err.Error()
	case fault.NotFound:
		return http.StatusNotFound, err.Error()
	case fault.Conflict:
		return http.StatusConflict, err.Error()
	case fault.Forbidden:
		return http.StatusForbidden, err.Error()
	case fault.Busy:
		return http.StatusTooManyRequests, err.Error()
	case fault.NoSpace:
		return http.StatusInsufficientStorage, err.Error()
	}
	if ctx.Err() != nil { // A client that leaves makes its request fail in many ways, and none is a fault.
		return statusClientLeft, "the request was abandoned"
	}
	h.Log.Error("a request failed", "error", err)
	if store.IsOutage(err) {
		return http.StatusServiceUnavailable, "the database does not answer; try again in a moment"
	}
	return http.StatusInternalServerError, "something went wrong in the server; its log has the cause"
}

// paged fetches one page of a list, and returns the id that selects the next, if there is one.
func paged[T any](
	page store.Page, fetch func(store.Page) ([]T, error), id func(T) string,
) (items []T, next string, err error) {
	items, err = fetch(store.Page{Before: page.Before, Limit: page.Limit + 1})
	if len(items) > page.Limit {
		items, next = items[:page.Limit], id(items[page.Limit-1])
	}
	return items, next, err
}
