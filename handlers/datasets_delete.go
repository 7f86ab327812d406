package handlers

import "context"

func (h *Handlers) deleteDataset(ctx context.Context, in *ByID) (*struct{}, error) {
	return nil, h.Catalog.DeleteDataset(ctx, in.ID)
}
