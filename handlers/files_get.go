package handlers

import (
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humachi"

	"github.com/prequel/prequel/engine"
	"github.com/prequel/prequel/engine/report"
	"github.com/prequel/prequel/internal/admission"
	"github.com/prequel/prequel/store"
)

func (h *Handlers) getFile(ctx context.Context, in *struct {
	Selecting
	Waiting
	Name    string `path:"name"`
	Partial bool   `query:"partial" doc:"Do not wait for a following job to catch up."`
	Version int    `query:"version" minimum:"0" doc:"For a forecast: the dataset's version to start from, which may be the job's own. Default: the newest."`
},
) (*huma.StreamResponse, error) {
	if !in.Partial && in.Version == 0 {
		if err := h.Catalog.AwaitFile(ctx, in.ID, in.Name, in.patience()); err != nil {
			return nil, err
		}
	}
	request := fmt.Sprintf("%#v %q %d", in.Selecting, in.Name, in.Version)
	header := http.Header{"Content-Disposition": {`attachment; filename="` + in.Name + `"`}}
	return h.spool(ctx, in.ID, request, header, func(ctx context.Context, out *admission.Draft) error {
		return h.Catalog.ReadFile(ctx, in.ID, in.Name, in.Version,
			func(job *engine.Job, archive store.Archive, file report.File) error {
				selection, err := in.selection(job, archive)
				if err != nil {
					return err
				}
				out.Restart()
				out.ContentType = file.ContentType
				return file.Write(ctx, out, selection)
			})
	})
}

// spool builds a whole answer before sending any of it, so that a failure gets its proper status.
func (h *Handlers) spool(
	ctx context.Context, job, request string, header http.Header, build func(context.Context, *admission.Draft) error,
) (*huma.StreamResponse, error) {
	built, err := h.Catalog.Spool(ctx, job, request, build)
	if err != nil {
		return nil, err
	}
	return &huma.StreamResponse{Body: func(ctx huma.Context) {
		defer built.Release()
		_, w := humachi.Unwrap(ctx)
		maps.Copy(w.Header(), header)
		w.Header().Set("Content-Type", built.ContentType)
		w.Header().Set("Content-Length", fmt.Sprint(built.Size))
		sendSteadily(w, built)
	}}, nil
}

// sendSteadily drops a client that stops reading, which would otherwise keep its answer on the disk for ever.
func sendSteadily(w http.ResponseWriter, content io.Reader) {
	const pieceBytes, patience = 256 << 10, 2 * time.Minute
	connection := http.NewResponseController(w)
	for err := error(nil); err == nil; {
		_ = connection.SetWriteDeadline(time.Now().Add(patience)) // Only a test's writer has none.
		_, err = io.CopyN(w, content, pieceBytes)
	}
}
