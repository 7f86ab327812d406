package handlers

import (
	"bytes"
	"cmp"
	"context"
	"slices"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/report"
)

func (h *Handlers) previewDataset(ctx context.Context, in *struct {
	ByID
	Column string `query:"column" required:"true" doc:"A grid's variable gives the mean over its cells."`
	Series string `query:"series" doc:"Default: the first."`
},
) (*reply[report.Preview], error) {
	data, err := h.Catalog.NewestTable(ctx, in.ID)
	if err != nil {
		return nil, err
	}
	if data.Grid != nil && in.Column == data.Grid.Variable {
		return answer(report.NewPreview(data.Timeline, data.FieldMeans()), nil)
	}
	column, err := data.Column(in.Column)
	if err != nil {
		return nil, err
	}
	series := slices.Index(data.SeriesNames(), cmp.Or(in.Series, data.Series[0].Name()))
	if series < 0 {
		return nil, fault.Invalidf("the dataset has no series %s", fault.Quote(in.Series))
	}
	values := data.Series[series].Values(column).Between(0, data.Steps)
	return answer(report.NewPreview(data.Timeline, values), nil)
}

func (h *Handlers) mapDataset(ctx context.Context, in *ByID) (*attachment, error) {
	data, err := h.Catalog.NewestTable(ctx, in.ID)
	if err != nil {
		return nil, err
	}
	if data.Grid == nil {
		return nil, fault.Invalidf("this dataset is not a grid")
	}
	var figure bytes.Buffer
	err = report.WriteNewestField(&figure, data)
	return attach("map.svg", report.ContentType(".svg"), figure.Bytes()), err
}
