package handlers

import (
	"context"

	"github.com/prequel/prequel/store"
)

type versionList struct {
	Versions []store.Version `json:"versions"`
	Next     int             `json:"next,omitempty" doc:"Pass it as before to get the next page."`
}

type versionQuery struct {
	ByID
	Before int `query:"before" minimum:"0" doc:"The value of next in the page before."`
	Limit  int `query:"limit" minimum:"1" maximum:"500" default:"50"`
}

func (h *Handlers) listVersions(ctx context.Context, in *versionQuery) (*reply[versionList], error) {
	versions, next, err := h.Catalog.Versions(ctx, in.ID, in.Before, in.Limit)
	for i := 0; i < len(versions) && !isOwner(ctx); i++ {
		versions[i].TokenName = ""
	}
	return answer(versionList{versions, next}, err)
}
