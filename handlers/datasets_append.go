package handlers

import (
	"cmp"
	"context"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/ingest"
	"github.com/prequel/prequel/internal/catalog"
	"github.com/prequel/prequel/store"
)

// appended has the whole dataset only for the owner.
type appended struct {
	*store.Dataset
	ID            string        `json:"id"`
	Version       int           `json:"version"`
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
	if err := cmp.Or(ownerOnly(ctx, "revise", in.Revise), ownerOnly(ctx, "dry_run", in.DryRun)); err != nil {
		return nil, err
	}
	leave, err := h.Catalog.AwaitTurn(ctx, in.ID)
	if err != nil {
		return nil, err
	}
	defer leave()
	upload, err := readUpload(in.request, "name", "revise", "confirm", "dry_run")
	if err != nil {
		return nil, err
	}
	upload.Name = cmp.Or(in.Name, upload.Name)
	consent := catalog.Consent{Revise: in.Revise, Confirm: in.Confirm, DryRun: in.DryRun}
	d, growth, err := h.Catalog.Append(ctx, in.ID, upload, consent)
	body := appended{ID: d.ID, Version: d.Version, Change: growth, ChangeInWords: growth.InWords()}
	if !isOwner(ctx) {
		return answer(body, h.withoutData(err))
	}
	body.Dataset = &d
	return answer(body, err)
}

// withoutData keeps the kind and the code of a refused append. Its words may quote the dataset's values and names, so
// they go to the log.
func (h *Handlers) withoutData(refusal error) error {
	kind, code := fault.KindOf(refusal), fault.CodeOf(refusal)
	if kind != fault.Invalid && kind != fault.Conflict {
		return refusal
	}
	h.Log.Warn("a named token's rows were refused", "error", refusal)
	reason := map[string]string{
		"revises_past":   "the rows would change past values",
		"unlike_dataset": "the rows do not look like those before them, and need confirm=true",
	}[code]
	reason = cmp.Or(reason, "the file cannot be read as further rows of the dataset")
	return fault.Coded(code, fault.New(kind, "%s; the server's log has the details", reason))
}
