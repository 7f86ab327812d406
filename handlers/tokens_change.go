package handlers

import (
	"context"
	"strings"

	"github.com/prequel/prequel/engine/fault"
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
	g := store.Grant{Name: strings.TrimSpace(in.Body.Name), Scope: in.Body.Scope, Dataset: in.Body.Dataset}
	switch {
	case g.Name == "":
		return nil, fault.Invalidf("a token needs a name, by which you will know it later")
	case (g.Scope == store.AppendScope) != (g.Dataset != ""):
		return nil, fault.Invalidf("a token that appends needs a dataset, and one that reads takes none")
	case g.Dataset != "":
		if _, err := h.Store.Dataset(ctx, g.Dataset); err != nil {
			return nil, err
		}
	}
	g, token, err := h.Tokens.AddGrant(ctx, g)
	return answer(newToken{g, token}, err)
}

func (h *Handlers) deleteToken(ctx context.Context, in *ByID) (*struct{}, error) {
	return nil, h.Tokens.DeleteGrant(ctx, "", in.ID)
}
