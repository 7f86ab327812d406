package handlers

import (
	"context"

	"github.com/prequel/prequel/store"
)

func (h *Handlers) rollBack(ctx context.Context, in *struct {
	ByID
	Version int `query:"version" minimum:"0" doc:"The version to go back to. Default: the one before the newest upload."`
	From    int `query:"from" minimum:"0" doc:"The version that you take to be the newest. If another is, the answer is a 409."`
},
) (*reply[store.Dataset], error) {
	return answer(h.Catalog.RollBack(ctx, in.ID, in.Version, in.From))
}
