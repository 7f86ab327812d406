package handlers

import (
	"context"
	"net/http"
	"os"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humachi"

	"github.com/prequel/prequel/engine"
	"github.com/prequel/prequel/engine/report"
	"github.com/prequel/prequel/store"
)

// getFile builds the whole file before sending any of it, so that a failure gets its proper
// status and a slow client holds no transaction open.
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
	spool, err := os.CreateTemp("", "prequel-download")
	if err != nil {
		return nil, err
	}
	_ = os.Remove(spool.Name()) // The open file stays, and not even a crash leaves it behind.
	var file report.File
	err = h.Catalog.ReadFile(ctx, in.ID, in.Name, in.Version,
		func(job *engine.Job, archive store.Archive, found report.File) error {
			selection, err := in.selection(job, archive)
			if err != nil {
				return err
			}
			file = found
			return file.Write(ctx, spool, selection)
		})
	if err != nil {
		_ = spool.Close()
		return nil, err
	}
	return &huma.StreamResponse{Body: func(ctx huma.Context) {
		defer func() { _ = spool.Close() }()
		r, w := humachi.Unwrap(ctx)
		w.Header().Set("Content-Type", file.ContentType)
		w.Header().Set("Content-Disposition", `attachment; filename="`+file.Name+`"`)
		r.Header.Del("Range") // The file changes while the job runs, so parts of it may not fit together.
		http.ServeContent(w, r, "", time.Time{}, spool)
	}}, nil
}
