package handlers

import (
	"net/http"

	"github.com/a-h/templ"

	"github.com/prequel/prequel/store"
	"github.com/prequel/prequel/templates"
)

func (h *Handlers) inferencePage(r *http.Request) (templ.Component, error) {
	datasets, err := h.Store.Datasets(r.Context(), store.Page{Limit: pageLength})
	return templates.Inference(datasets), err
}
