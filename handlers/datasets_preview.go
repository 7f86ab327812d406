package handlers

import (
	"bytes"
	"cmp"
	"context"
	"slices"

	"github.com/prequel/prequel/engine/dataset"
	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/report"
)

func (h *Handlers) previewDataset(ctx context.Context, in *struct {
	ByID
	Column string `query:"column" required:"true" doc:"A grid's variable gives the mean over its cells."`
	Series string `query:"series" doc:"Default: the first."`
},
) (*reply[report.Preview], error) {
	table, err := h.newestTable(ctx, in.ID)
	if err != nil {
		return nil, err
	} else if table.Grid != nil && in.Column == table.Grid.Variable {
		return answer(report.NewPreview(table.Timeline, table.FieldMeans()), nil)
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

func (h *Handlers) mapDataset(ctx context.Context, in *ByID) (*attachment, error) {
	table, err := h.newestTable(ctx, in.ID)
	if err != nil {
		return nil, err
	} else if table.Grid == nil {
		return nil, fault.Invalidf("this dataset is not a grid")
	}
	var figure bytes.Buffer
	err = report.WriteNewestField(&figure, table)
	return attach("map.svg", report.ContentType(".svg"), figure.Bytes()), err
}

func (h *Handlers) newestTable(ctx context.Context, id string) (*dataset.Table, error) {
	d, err := h.Store.Dataset(ctx, id)
	if err != nil {
		return nil, err
	}
	return h.Catalog.Table(ctx, d.ID, d.Version, d.Options)
}
