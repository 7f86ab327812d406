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
	d, err := h.Store.Dataset(ctx, in.ID)
	if err != nil {
		return nil, err
	}
	return answer(h.versionsOf(ctx, d, in.Before, in.Limit))
}

func (h *Handlers) versionsOf(ctx context.Context, d store.Dataset, before, limit int) (list versionList, err error) {
	list.Versions, err = h.Store.Versions(ctx, d, before, limit)
	if n := len(list.Versions); n > 0 && list.Versions[n-1].Version > 1 {
		list.Next = list.Versions[n-1].Version
	}
	return list, err
}
