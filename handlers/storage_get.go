package handlers

import (
	"context"
	"net/http"

	"github.com/a-h/templ"

	"github.com/prequel/prequel/internal/view"
	"github.com/prequel/prequel/store"
	"github.com/prequel/prequel/templates"
)

func (h *Handlers) getStorage(ctx context.Context, _ *struct{}) (*reply[store.Usage], error) {
	return answer(h.Catalog.Usage(ctx))
}

func (h *Handlers) storagePage(r *http.Request) (templ.Component, error) {
	usage, err := h.Catalog.Usage(r.Context())
	return templates.Storage(view.StorageOf(usage)), err
}
