package handlers

import (
	"context"

	"github.com/prequel/prequel/engine/experiment"
	"github.com/prequel/prequel/internal/catalog"
)

func (h *Handlers) estimateJob(ctx context.Context, in *struct{ Raw }) (*reply[catalog.Estimate], error) {
	values, err := readSettings(in.request)
	if err != nil {
		return nil, err
	}
	return answer(h.Catalog.Estimate(ctx, []experiment.Run{{Values: values}}))
}

func (h *Handlers) estimateExperiment(
	ctx context.Context, in *struct{ Body experiment.Spec },
) (*reply[catalog.Estimate], error) {
	runs, err := in.Body.Runs()
	if err != nil {
		return nil, err
	}
	return answer(h.Catalog.Estimate(ctx, runs))
}
