package handlers

import (
	"context"

	"github.com/prequel/prequel/store"
)

func (h *Handlers) getSource(ctx context.Context, in *ByID) (*reply[store.Source], error) {
	return answer(h.Sources.Get(ctx, in.ID))
}

func (h *Handlers) getHeld(ctx context.Context, in *ByID) (*attachment, error) {
	name, content, err := h.Sources.HeldFile(ctx, in.ID)
	return attach(name, "application/octet-stream", content), err
}
