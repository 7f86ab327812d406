package handlers

import (
	"net/http"
	"path"

	"github.com/a-h/templ"
	"github.com/go-chi/chi/v5"

	"github.com/prequel/prequel/docs"
	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/examples"
	"github.com/prequel/prequel/internal/manual"
	"github.com/prequel/prequel/templates"
)

func (h *Handlers) mountManual(router chi.Router) {
	toFront := http.RedirectHandler(manual.Front, http.StatusSeeOther).ServeHTTP
	router.Get("/docs", toFront)
	router.Get(manual.Root, toFront)
	router.Get(manual.Root+"search", h.page(searchPage))
	router.Get(manual.Root+"api", h.page(h.apiPage))
	router.Get(manual.Root+"figures/{name}", func(w http.ResponseWriter, r *http.Request) {
		http.ServeFileFS(w, r, docs.Files, path.Join("figures", r.PathValue("name")))
	})
	router.Get(manual.Root+"*", h.page(manualPage))
	router.Get("/examples/{name}", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		http.ServeFileFS(w, r, examples.Files, r.PathValue("name"))
	})
}

func manualPage(r *http.Request) (templ.Component, error) {
	page, isFound := manual.Find(r.URL.Path)
	if !isFound {
		return nil, fault.New(fault.NotFound, "the manual has no page %s", fault.Quote(r.URL.Path))
	}
	return templates.ManualPage(page), nil
}

func searchPage(r *http.Request) (templ.Component, error) {
	query := r.URL.Query().Get("q")
	return templates.ManualSearch(query, manual.Search(query)), nil
}

func (h *Handlers) apiPage(*http.Request) (templ.Component, error) {
	return templates.API(h.document), nil
}
