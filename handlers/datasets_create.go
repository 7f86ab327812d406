package handlers

import (
	"cmp"
	"context"

	"github.com/prequel/prequel/store"
)

func (h *Handlers) createDataset(ctx context.Context, in *struct {
	Raw
	Name  string `query:"name" maxLength:"200" doc:"A name to show in lists. Default: the file's name, or that of its first column."`
	Draft bool   `query:"draft" doc:"Store a file that is ambiguous, or whose table is not found, with its question. Setting its options answers that."`
},
) (*reply[store.Dataset], error) {
	leave, err := h.Catalog.AwaitTurn(ctx, "")
	if err != nil {
		return nil, err
	}
	defer leave()
	upload, err := readUpload(in.request, "name", "draft")
	if err != nil {
		return nil, err
	}
	upload.Name = cmp.Or(upload.Name, in.Name)
	return answer(h.Catalog.AddDataset(ctx, cmp.Or(in.Name, upload.Name), upload, in.Draft))
}
