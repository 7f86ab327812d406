package handlers

import (
	"context"

	"github.com/prequel/prequel/engine/report"
)

func (h *Handlers) getBacktest(ctx context.Context, in *struct {
	ByID
	Selecting
},
) (*reply[report.Fan], error) {
	var fan report.Fan
	err := h.Catalog.ReadResults(ctx, in.ID, func(results report.Results) error {
		selection, err := results.Select(in.Target, in.Episode)
		if err == nil {
			fan, err = results.Backtest(selection)
		}
		return err
	})
	return answer(fan, err)
}
