package handlers

import (
	"context"

	"github.com/prequel/prequel/store"
)

func (h *Handlers) cancelJob(ctx context.Context, in *ByID) (*reply[store.Job], error) {
	return answer(h.Catalog.Cancel(ctx, in.ID))
}

func (h *Handlers) resumeJob(ctx context.Context, in *ByID) (*reply[store.Job], error) {
	return answer(h.Catalog.Resume(ctx, in.ID))
}

func (h *Handlers) deleteJob(ctx context.Context, in *ByID) (*struct{}, error) {
	return nil, h.Catalog.DeleteJob(ctx, in.ID)
}
