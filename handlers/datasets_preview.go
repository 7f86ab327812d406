package handlers

import (
	"cmp"
	"context"
	"slices"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/report"
)

func (h *Handlers) previewDataset(ctx context.Context, in *struct {
	ByID
	Column string `query:"column" required:"true"`
	Series string `query:"series" doc:"Default: the first."`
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
	if err != nil {
		return nil, err
	}
	series := slices.Index(table.Series, cmp.Or(in.Series, table.Series[0]))
	if series < 0 {
		return nil, fault.Invalidf("the dataset has no series %s", fault.Quote(in.Series))
	}
	return answer(report.NewPreview(table.Timeline, column.Values[series]), nil)
}
