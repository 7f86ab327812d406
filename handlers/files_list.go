package handlers

import (
	"context"

	"github.com/prequel/prequel/engine/report"
)

type fileList struct {
	Files []report.File `json:"files"`
	Kept  []int         `json:"kept_episodes" doc:"The episodes whose posterior can be downloaded."`
}

func (h *Handlers) listFiles(ctx context.Context, in *ByID) (*reply[fileList], error) {
	var list fileList
	err := h.Catalog.ReadResults(ctx, in.ID, func(results report.Results) (err error) {
		list.Files = results.Files()
		list.Kept, err = results.Archive.Kept()
		return err
	})
	return answer(list, err)
}
