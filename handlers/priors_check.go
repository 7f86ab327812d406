package handlers

import (
	"context"

	"github.com/prequel/prequel/engine/amortize"
)

func (h *Handlers) checkPriors(ctx context.Context, in *struct{ Raw }) (*reply[[]amortize.Bands], error) {
	values, err := readSettings(in.request)
	if err != nil {
		return nil, err
	}
	job, err := h.Catalog.Try(ctx, values)
	if err != nil {
		return nil, err
	}
	work, err := job.Inference()
	if err != nil {
		return nil, err
	}
	return answer(work.PriorCheck(ctx))
}
