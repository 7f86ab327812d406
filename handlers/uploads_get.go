package handlers

import (
	"context"
	"fmt"
)

type uploadedFile struct {
	Type        string `header:"Content-Type"`
	Disposition string `header:"Content-Disposition"`
	Body        []byte
}

func (h *Handlers) getUpload(ctx context.Context, in *struct {
	ByID
	Version int `path:"version"`
},
) (*uploadedFile, error) {
	file, err := h.Store.Upload(ctx, in.ID, in.Version)
	return &uploadedFile{"application/octet-stream", fmt.Sprintf(`attachment; filename="upload-%d"`, in.Version), file}, err
}
