package handlers

import (
	"cmp"
	"context"

	"github.com/prequel/prequel/store"
)

func (h *Handlers) createDataset(ctx context.Context, in *struct {
	Raw
	Name  string `query:"name" maxLength:"200" doc:"A name to show in lists. Default: the file's name, or that of its first column."`
	Draft bool   `query:"draft" doc:"Store an ambiguous file too, with its question, to be answered by setting its options."`
},
) (*reply[store.Dataset], error) {
	upload, err := readUpload(in.request, "name", "draft")
	if err != nil {
		return nil, err
	}
	upload.Name = cmp.Or(upload.Name, in.Name)
	return answer(h.Catalog.AddDataset(ctx, cmp.Or(in.Name, upload.Name), upload, in.Draft))
}
