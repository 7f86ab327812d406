package handlers

import (
	"context"

	"github.com/prequel/prequel/store"
)

func (h *Handlers) getSource(ctx context.Context, in *ByID) (*reply[store.Source], error) {
	return answer(h.Store.Source(ctx, in.ID))
}

func (h *Handlers) getHeld(ctx context.Context, in *ByID) (*attachment, error) {
	src, err := h.Store.Source(ctx, in.ID)
	if err != nil {
		return nil, err
	}
	name := "held"
	if src.Held != nil {
		name = src.Held.Name
	}
	content, err := h.Store.HeldContent(ctx, in.ID)
	return attach(name, "application/octet-stream", content), err
}
