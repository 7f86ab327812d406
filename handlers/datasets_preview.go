package handlers

import (
	"context"

	"github.com/prequel/prequel/engine/report"
)

func (h *Handlers) previewDataset(ctx context.Context, in *struct {
	ByID
	Column string `query:"column" required:"true"`
},
) (*reply[report.Preview], error) {
	d, err := h.Store.Dataset(ctx, in.ID)
	if err != nil {
		return nil, err
	}
	table, err := h.Catalog.Table(ctx, d.ID, d.Version, d.Options)
	if err != nil {
		return nil, err
	}
	column, err := table.Column(in.Column)
	return answer(report.NewPreview(table.Timeline, column.Values[0]), err)
}
