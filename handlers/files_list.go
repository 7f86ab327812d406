package handlers

import (
	"context"

	"github.com/prequel/prequel/engine"
	"github.com/prequel/prequel/engine/report"
	"github.com/prequel/prequel/store"
)

type fileList struct {
	Files []report.File `json:"files"`
	Kept  []int         `json:"kept_episodes" doc:"The episodes whose posterior can be downloaded."`
}

func (h *Handlers) listFiles(ctx context.Context, in *ByID) (*reply[fileList], error) {
	var list fileList
	err := h.Catalog.Read(ctx, in.ID, func(job *engine.Job, archive store.Archive) (err error) {
		list.Files = job.Files(archive).Present()
		list.Kept, err = archive.Kept()
		return err
	})
	return answer(list, err)
}
