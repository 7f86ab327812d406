package handlers

import (
	"context"
	"net/http"
	"os"
	"strings"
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
},
) (*huma.StreamResponse, error) {
	if err := h.awaitIfStale(ctx, in.ID, in.Name, in.Waiting, in.Partial); err != nil {
		return nil, err
	}
	spool, err := os.CreateTemp("", "prequel-download")
	if err != nil {
		return nil, err
	}
	_ = os.Remove(spool.Name())     // Where an open file can be removed, not even a crash leaves it behind.
	context.AfterFunc(ctx, func() { // The request's context ends when it has been answered.
		_ = spool.Close()
		_ = os.Remove(spool.Name())
	})
	var file report.File
	err = h.Catalog.Read(ctx, in.ID, func(job *engine.Job, archive store.Archive) error {
		selection, err := in.selection(job, archive)
		if err != nil {
			return err
		}
		if file, err = job.Files(archive).Find(in.Name); err != nil {
			return err
		}
		return file.Write(ctx, spool, selection)
	})
	return &huma.StreamResponse{Body: func(ctx huma.Context) {
		r, w := humachi.Unwrap(ctx)
		w.Header().Set("Content-Type", file.ContentType)
		w.Header().Set("Content-Disposition", `attachment; filename="`+file.Name+`"`)
		r.Header.Del("Range") // The file changes while the job runs, so parts of it may not fit together.
		http.ServeContent(w, r, "", time.Time{}, spool)
	}}, err
}

// awaitIfStale keeps a script that appends rows and then downloads the forecast from getting the one before.
func (h *Handlers) awaitIfStale(ctx context.Context, id, name string, w Waiting, partial bool) error {
	if partial || !strings.HasPrefix(name, "forecast.") && name != "paths.csv" {
		return nil
	}
	job, err := h.Store.Job(ctx, id)
	if err != nil || !job.Follow {
		return err
	}
	return h.Catalog.Await(ctx, id, w.patience())
}
