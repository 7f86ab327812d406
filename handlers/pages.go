package handlers

import (
	"net/http"
	"strings"

	"github.com/a-h/templ"
	"github.com/go-chi/chi/v5"

	"github.com/prequel/prequel/internal/view"
	"github.com/prequel/prequel/store"
	"github.com/prequel/prequel/templates"
)

func (h *Handlers) pages() view.Pages {
	return view.Pages{Catalog: h.Catalog, Sources: h.Sources, Alerts: h.Alerts}
}

// MountPages adds the dashboard. Its pages only read; their scripts make changes through the API.
func (h *Handlers) MountPages(router chi.Router) {
	router.Get("/", h.page(h.frontPage))
	router.Get("/board", templ.Handler(templates.Board()).ServeHTTP)
	router.Get("/start", h.page(h.startPage))
	router.Get("/tokens", h.page(h.tokensPage))
	router.Get("/storage", h.page(h.storagePage))
	router.Get("/datasets", h.page(h.datasetsPage))
	router.Get("/datasets/{id}", h.page(h.datasetPage))
	router.Get("/inference", h.page(h.inferencePage))
	router.Get("/jobs", h.page(h.jobsPage))
	router.Get("/jobs/{id}", h.page(h.jobPage))
	router.Get("/jobs/{id}/series", h.page(h.seriesPage))
	router.Get("/experiments", h.page(h.experimentsPage))
	router.Get("/experiments/{id}", h.page(h.experimentPage))
	router.Get("/comparison", h.page(h.comparisonPage))
	h.mountManual(router)
}

func (h *Handlers) page(build func(*http.Request) (templ.Component, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		page, err := build(r)
		if err != nil {
			h.Fail(w, r, err)
			return
		}
		templ.Handler(page).ServeHTTP(w, r)
	}
}

func (h *Handlers) startPage(r *http.Request) (templ.Component, error) {
	jobs, err := h.Catalog.Jobs(r.Context(), "", store.Page{Limit: 5})
	return templates.Home(view.Jobs(jobs), h.Sources.Allowed.Prefixes()), err
}

func pagingOf(r *http.Request) Paging {
	return Paging{Before: r.URL.Query().Get("before"), Limit: view.PageLength}
}

// Fail answers a request that ended in an error.
func (h *Handlers) Fail(w http.ResponseWriter, r *http.Request, err error) {
	status, message := h.explain(r.Context(), err)
	Refuse(w, r, status, message)
}

// IsAPI reports whether a request comes from a program, and is not a visit to a page.
func IsAPI(r *http.Request) bool { return strings.HasPrefix(r.URL.Path, "/api/") }

// Refuse answers with a problem or with an error page, whichever the request expects.
func Refuse(w http.ResponseWriter, r *http.Request, status int, message string) {
	if IsAPI(r) {
		WriteProblem(w, status, message)
		return
	}
	templ.Handler(templates.Error(http.StatusText(status), message), templ.WithStatus(status)).ServeHTTP(w, r)
}
