package handlers

import (
	"cmp"
	"context"

	"github.com/prequel/prequel/catalog"
	"github.com/prequel/prequel/engine/ingest"
	"github.com/prequel/prequel/store"
)

type appended struct {
	store.Dataset
	Change        ingest.Growth `json:"change"`
	ChangeInWords string        `json:"change_in_words"`
}

func (h *Handlers) appendRows(ctx context.Context, in *struct {
	Raw
	ByID
	Name    string `query:"name" maxLength:"200" doc:"The file's name, for the dataset's history."`
	Revise  bool   `query:"revise" doc:"Accept changes to past values. Following jobs then replay from before them."`
	Confirm bool   `query:"confirm" doc:"Accept rows that do not look like those before them."`
	DryRun  bool   `query:"dry_run" doc:"Answer as if the rows were added, but store nothing."`
},
) (*reply[appended], error) {
	if err := ownerOnly(ctx, "revise", in.Revise); err != nil {
		return nil, err
	}
	upload, err := readUpload(in.request, "name", "revise", "confirm", "dry_run")
	if err != nil {
		return nil, err
	}
	upload.Name = cmp.Or(in.Name, upload.Name)
	consent := catalog.Consent{Revise: in.Revise, Confirm: in.Confirm, DryRun: in.DryRun}
	d, growth, err := h.Catalog.Append(ctx, in.ID, upload, consent)
	return answer(appended{d, growth, growth.InWords()}, err)
}
