package handlers

import (
	"net/http"

	"github.com/a-h/templ"

	"github.com/prequel/prequel/internal/view"
	"github.com/prequel/prequel/store"
	"github.com/prequel/prequel/templates"
)

func (h *Handlers) inferencePage(r *http.Request) (templ.Component, error) {
	datasets, err := h.Catalog.Datasets(r.Context(), store.Page{Limit: view.PageLength})
	return templates.Inference(view.Datasets(datasets)), err
}
