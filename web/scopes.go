package web

import (
	"net/http"
	"slices"
	"strings"

	"github.com/go-chi/chi/v5"

	"github.com/prequel/prequel/engine/forecasting/resultfile"
	"github.com/prequel/prequel/handlers"
	"github.com/prequel/prequel/store"
)

// openRoutes lists all that a token of each scope may reach. Any other route takes the server's own token.
var openRoutes = map[store.Scope][]string{
	store.AppendScope: {"POST /datasets/{id}/rows"},
	store.ShareScope: {
		"GET /jobs/{id}", "GET /jobs/{id}/forecast", "GET /jobs/{id}/files/{name}", "GET /jobs/{id}/series",
		"GET /jobs/{id}/surprises",
	},
	store.ReadScope: {
		"GET /metrics", "GET /openapi.json", "GET /openapi.yaml",
		"GET /datasets", "GET /datasets/{id}", "GET /datasets/{id}/versions", "GET /datasets/{id}/uploads/{version}",
		"GET /datasets/{id}/preview", "GET /datasets/{id}/roles", "GET /datasets/{id}/map",
		"GET /jobs", "GET /jobs/{id}", "GET /jobs/{id}/events", "GET /jobs/{id}/files", "GET /jobs/{id}/files/{name}",
		"GET /jobs/{id}/forecast", "POST /jobs/{id}/forecast", "GET /jobs/{id}/changes", "GET /jobs/{id}/surprises",
		"GET /jobs/{id}/future", "GET /jobs/{id}/why", "GET /jobs/{id}/series", "GET /jobs/{id}/backtest",
		"GET /jobs/{id}/scores", "GET /jobs/{id}/skill", "GET /jobs/{id}/coefficients", "GET /jobs/{id}/parameters",
		"GET /jobs/{id}/states", "GET /jobs/{id}/smoothed", "GET /jobs/{id}/maps",
		"GET /jobs/{id}/inference", "GET /jobs/{id}/charts",
		"GET /jobs/{id}/replay",
		"GET /forecasts", "GET /alerts", "GET /jobs/{id}/alerts", "GET /jobs/{id}/alerts/{alert}",
		"GET /experiments", "GET /experiments/{id}", "GET /comparison", "GET /comparison/files/{name}",
	},
}

// limitsInWords says what a token of each scope is for.
var limitsInWords = map[store.Scope]string{
	store.AppendScope: "this token can only append rows to its own dataset",
	store.ShareScope:  "this token can only read the forecast of its own job",
	store.ReadScope:   "this token can only read datasets, jobs and their results, through the API",
}

// reaches reports whether a grant covers a request.
func reaches(g store.Grant, router chi.Routes, r *http.Request) bool {
	path := r.URL.RawPath // As the router itself chooses.
	if path == "" {
		path = r.URL.Path
	}
	found := chi.NewRouteContext()
	pattern, isAPI := strings.CutPrefix(router.Find(found, r.Method, path), handlers.APIPrefix)
	if !isAPI && pattern != "/metrics" || !slices.Contains(openRoutes[g.Scope], r.Method+" "+pattern) {
		return false
	}
	switch g.Scope {
	case store.AppendScope:
		return found.URLParam("id") == g.Dataset
	case store.ShareScope:
		file := found.URLParam("name")
		return found.URLParam("id") == g.Job && (file == "" || resultfile.IsForecast(file))
	}
	return true
}
