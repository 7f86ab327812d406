package handlers

import (
	"context"
	"net/url"
)

type shareRequest struct {
	Name string `json:"name,omitempty" maxLength:"200" doc:"Whom it is for."`
}

type newShare struct {
	newToken
	URL string `json:"url" doc:"The link to give out. It has the token in it."`
}

func (h *Handlers) createShare(ctx context.Context, in *struct {
	Raw
	ByID
	Body *shareRequest
},
) (*reply[newShare], error) {
	if in.Body == nil {
		in.Body = &shareRequest{}
	}
	g, token, err := h.Tokens.AddShare(ctx, in.ID, in.Body.Name)
	link := url.URL{Scheme: "http", Host: in.request.Host, Path: sharedPath, RawQuery: "token=" + token}
	if h.Public != nil {
		link.Scheme = h.Public.Scheme
		link.Host = h.Public.Host
	}
	return answer(newShare{newToken{g, token}, link.String()}, err)
}

func (h *Handlers) deleteShare(ctx context.Context, in *struct {
	ByID
	Share string `path:"share"`
},
) (*struct{}, error) {
	return nil, h.Tokens.DeleteGrant(ctx, in.ID, in.Share)
}
