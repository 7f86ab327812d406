package handlers

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/a-h/templ"

	"github.com/prequel/prequel/engine/overview"
	"github.com/prequel/prequel/internal/catalog"
	"github.com/prequel/prequel/templates"
)

type board struct {
	Forecasts []*catalog.BoardEntry `json:"forecasts"`
	Count     int                   `json:"count" doc:"Of those on all pages."`
	Concerns  int                   `json:"concerns" doc:"How many of those need attention."`
	Trouble   string                `json:"trouble,omitempty" doc:"What stops all the watching, or soon will: a disk that is full or nearly so."`
}

func (h *Handlers) listForecasts(ctx context.Context, in *struct {
	Search string `query:"search" maxLength:"200" doc:"Words that the names of the job, series and target must all have between them."`
	Offset int    `query:"offset" minimum:"0"`
	Limit  int    `query:"limit" minimum:"1" maximum:"2000" default:"500"`
},
) (*reply[board], error) {
	entries, err := h.Alerts.Board(ctx, isOwner(ctx))
	matches := overview.Matcher(in.Search)
	entries = slices.DeleteFunc(entries, func(e *catalog.BoardEntry) bool {
		return !matches(strings.Join([]string{e.JobName, e.Series, e.Target}, " "))
	})
	page := board{Forecasts: []*catalog.BoardEntry{}, Count: len(entries), Trouble: h.Catalog.Disk(ctx).Trouble()}
	for i, e := range entries {
		if e.NeedsAttention() {
			page.Concerns++
		}
		if i >= in.Offset && len(page.Forecasts) < in.Limit {
			page.Forecasts = append(page.Forecasts, e)
		}
	}
	return answer(page, err)
}

// frontPage is the board once any job follows its dataset.
func (h *Handlers) frontPage(r *http.Request) (templ.Component, error) {
	isWatching, err := h.Catalog.AnyFollower(r.Context())
	if err != nil || isWatching {
		return templates.Board(), err
	}
	return h.startPage(r)
}
