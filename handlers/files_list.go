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
	files, kept, err := h.Catalog.Files(ctx, in.ID)
	return answer(fileList{files, kept}, err)
}
