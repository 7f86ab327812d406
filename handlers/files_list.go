package handlers

import (
	"context"

	"github.com/prequel/prequel/engine/report"
)

type fileList struct {
	Files []report.File `json:"files"`
}

func (h *Handlers) listFiles(ctx context.Context, in *ByID) (*reply[fileList], error) {
	var list fileList
	err := h.Catalog.ReadResults(ctx, in.ID, func(results report.Results) error {
		list.Files = results.Files()
		return nil
	})
	return answer(list, err)
}
