package handlers

import (
	"context"

	"github.com/prequel/prequel/engine/experiment"
	"github.com/prequel/prequel/store"
)

func (h *Handlers) createExperiment(
	ctx context.Context, in *struct{ Body experiment.Spec },
) (*reply[store.Experiment], error) {
	return answer(h.Catalog.SubmitExperiment(ctx, in.Body))
}
