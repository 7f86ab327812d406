package handlers

import (
	"context"

	"github.com/prequel/prequel/engine/ingest"
	"github.com/prequel/prequel/engine/ingest/schema"
)

func (h *Handlers) getSchema(ctx context.Context, in *ByID) (*reply[*schema.Schema], error) {
	return answer(h.Catalog.Schema(ctx, in.ID))
}

func (h *Handlers) getSheet(ctx context.Context, in *ByID) (*reply[*ingest.Overlay], error) {
	return answer(h.Catalog.Overlay(ctx, in.ID))
}
