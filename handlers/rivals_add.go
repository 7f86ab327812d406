package handlers

import (
	"cmp"
	"context"

	"github.com/prequel/prequel/engine/rival/rivalfile"
)

func (h *Handlers) addRivals(ctx context.Context, in *struct {
	Raw
	ByID
	Name    string `query:"name" maxLength:"200" doc:"The rival's name, for a table in Prequel's own layout or for a job."`
	FromJob string `query:"from_job" doc:"A job whose backtest and newest forecast are the rival, in place of a file."`
},
) (*reply[rivalfile.Reading], error) {
	if in.FromJob != "" {
		return answer(h.Catalog.AddRivalJob(ctx, in.ID, in.FromJob, in.Name))
	}
	leave, err := h.Catalog.AwaitTurn(ctx, in.ID)
	if err != nil {
		return nil, err
	}
	defer leave()
	upload, err := readUpload(in.request, "name")
	if err != nil {
		return nil, err
	}
	upload.Name = cmp.Or(in.Name, upload.Name)
	return answer(h.Catalog.AddRivals(ctx, in.ID, upload))
}
