package handlers

import (
	"cmp"
	"context"
	"fmt"
)

func (h *Handlers) getUpload(ctx context.Context, in *struct {
	ByID
	Version int `path:"version"`
},
) (*attachment, error) {
	leave, err := h.Catalog.AwaitTurn(ctx, in.ID)
	if err != nil {
		return nil, err
	}
	defer leave()
	upload, err := h.Catalog.Upload(ctx, in.ID, in.Version)
	return attach(cmp.Or(upload.Name, fmt.Sprint("upload-", in.Version)), "application/octet-stream", upload.File), err
}
