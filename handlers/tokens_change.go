package handlers

import (
	"context"

	"github.com/prequel/prequel/store"
)

type tokenRequest struct {
	Name    string      `json:"name" maxLength:"200" doc:"Who or what uses it."`
	Scope   store.Scope `json:"scope" enum:"read,append"`
	Dataset string      `json:"dataset,omitempty" doc:"The one that it may append to."`
}

type newToken struct {
	store.Grant
	Token string `json:"token" doc:"It is never shown again."`
}

func (h *Handlers) createToken(ctx context.Context, in *struct{ Body tokenRequest }) (*reply[newToken], error) {
	g, token, err := h.Tokens.AddNamed(ctx, in.Body.Name, in.Body.Scope, in.Body.Dataset)
	return answer(newToken{g, token}, err)
}

func (h *Handlers) deleteToken(ctx context.Context, in *ByID) (*struct{}, error) {
	return nil, h.Tokens.DeleteGrant(ctx, "", in.ID)
}
