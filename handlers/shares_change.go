package handlers

import (
	"context"
	"net/url"

	"github.com/prequel/prequel/internal/catalog"
	"github.com/prequel/prequel/store"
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
	job, err := h.Store.Job(ctx, in.ID)
	if err == nil {
		_, err = catalog.ForecastSettings(job)
	}
	if err != nil {
		return nil, err
	}
	g := store.Grant{Scope: store.ShareScope, Job: job.ID}
	if in.Body != nil {
		g.Name = in.Body.Name
	}
	g, token, err := h.Tokens.AddGrant(ctx, g)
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
