package handlers

import (
	"context"

	"github.com/prequel/prequel/store"
)

func (h *Handlers) cancelExperiment(ctx context.Context, in *ByID) (*reply[store.Experiment], error) {
	return answer(h.Catalog.CancelExperiment(ctx, in.ID))
}

func (h *Handlers) resumeExperiment(ctx context.Context, in *ByID) (*reply[store.Experiment], error) {
	return answer(h.Catalog.ResumeExperiment(ctx, in.ID))
}

func (h *Handlers) deleteExperiment(ctx context.Context, in *ByID) (*struct{}, error) {
	return nil, h.Catalog.DeleteExperiment(ctx, in.ID)
}
