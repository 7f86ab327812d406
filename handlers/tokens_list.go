package handlers

import (
	"context"
	"net/http"

	"github.com/a-h/templ"

	"github.com/prequel/prequel/internal/view"
	"github.com/prequel/prequel/store"
	"github.com/prequel/prequel/templates"
)

type tokenList struct {
	Tokens []store.Grant `json:"tokens"`
}

func (h *Handlers) listTokens(ctx context.Context, _ *struct{}) (*reply[tokenList], error) {
	tokens, err := h.Tokens.Grants(ctx, "")
	return answer(tokenList{tokens}, err)
}

func (h *Handlers) tokensPage(r *http.Request) (templ.Component, error) {
	const mostOffered = 500
	datasets, err := h.Catalog.Datasets(r.Context(), store.Page{Limit: mostOffered})
	return templates.Tokens(view.Datasets(datasets)), err
}
