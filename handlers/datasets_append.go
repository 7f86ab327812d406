package handlers

import (
	"context"

	"github.com/prequel/prequel/engine/ingest"
	"github.com/prequel/prequel/store"
)

type appended struct {
	store.Dataset
	Change ingest.Growth `json:"change"`
}

func (h *Handlers) appendRows(ctx context.Context, in *struct {
	Raw
	ByID
	Revise bool `query:"revise" doc:"Accept changes to past values. Following jobs then replay from before them."`
},
) (*reply[appended], error) {
	upload, _, err := readUpload(in.request, "revise")
	if err != nil {
		return nil, err
	}
	d, growth, err := h.Catalog.Append(ctx, in.ID, upload, in.Revise)
	return answer(appended{d, growth}, err)
}
