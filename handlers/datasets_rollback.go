package handlers

import (
	"context"

	"github.com/prequel/prequel/store"
)

func (h *Handlers) rollBack(ctx context.Context, in *struct {
	ByID
	Version int `query:"version" minimum:"0" doc:"The version to go back to. Default: the one before the newest upload."`
},
) (*reply[store.Dataset], error) {
	return answer(h.Catalog.RollBack(ctx, in.ID, in.Version))
}
