package handlers

import (
	"context"

	"github.com/prequel/prequel/engine/ingest"
	"github.com/prequel/prequel/engine/settings"
	"github.com/prequel/prequel/store"
)

func (h *Handlers) rereadDataset(ctx context.Context, in *struct {
	Raw
	ByID
	Draft bool `query:"draft" doc:"Let a draft take options under which it still cannot be read. The fault becomes its question."`
},
) (*reply[store.Dataset], error) {
	values, err := readSettings(in.request)
	if err != nil {
		return nil, err
	}
	options, err := settings.Decode[ingest.Options](values)
	if err != nil {
		return nil, err
	}
	return answer(h.Catalog.Reread(ctx, in.ID, options, in.Draft))
}
