package handlers

import (
	"context"
	"net/http"
	"os"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humachi"

	"github.com/prequel/prequel/engine/report"
)

// Selecting is the input that chooses what a chart shows.
type Selecting struct {
	Target  string `query:"target" doc:"For a chart: the target to show. Default: the first."`
	Episode int    `query:"episode" minimum:"0" doc:"For a chart: the episode to show. Default: the newest."`
}

// getFile builds the whole file before sending any of it, so that a failure gets its proper
// status and a slow client holds no transaction open.
func (h *Handlers) getFile(ctx context.Context, in *struct {
	ByID
	Selecting
	Name string `path:"name"`
},
) (*huma.StreamResponse, error) {
	spool, err := os.CreateTemp("", "prequel-download")
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { // The request's context ends when it has been answered.
		_ = spool.Close()
		_ = os.Remove(spool.Name())
	})
	var file report.File
	err = h.Catalog.ReadResults(ctx, in.ID, func(results report.Results) (err error) {
		selection, err := results.Select(in.Target, in.Episode)
		if err != nil {
			return err
		}
		if file, err = results.File(in.Name); err != nil {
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
