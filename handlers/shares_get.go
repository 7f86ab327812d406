package handlers

import (
	"context"
	"net/http"

	"github.com/a-h/templ"
	"github.com/go-chi/chi/v5"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/store"
	"github.com/prequel/prequel/templates"
)

// sharedPath is the path of the page which a share's link opens.
const sharedPath = "/shared"

type shareList struct {
	Shares []store.Grant `json:"shares"`
}

func (h *Handlers) listShares(ctx context.Context, in *ByID) (*reply[shareList], error) {
	shares, err := h.Tokens.Shares(ctx, in.ID)
	return answer(shareList{shares}, err)
}

// MountShared adds the page of a shared link, which checks the link's token itself.
func (h *Handlers) MountShared(router chi.Router) {
	router.Get(sharedPath, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Referrer-Policy", "no-referrer")
		w.Header().Set("X-Robots-Tag", "noindex")
		page, err := h.sharedPage(r)
		status := http.StatusOK
		switch {
		case fault.KindOf(err) == fault.NotFound:
			status = http.StatusUnauthorized
			page = templates.NotShared("This link has been revoked, or was not copied whole. Ask for a new one.")
		case err != nil:
			status, _ = h.explain(r.Context(), err)
			page = templates.NotShared("The forecast cannot be shown just now. Try again in a moment.")
		}
		templ.Handler(page, templ.WithStatus(status)).ServeHTTP(w, r)
	})
}

func (h *Handlers) sharedPage(r *http.Request) (templ.Component, error) {
	g, err := h.Tokens.GrantOf(r.Context(), r.URL.Query().Get("token"))
	if err != nil {
		return nil, err
	}
	page, err := h.pages().Shared(r.Context(), g.Job) // Only a share has a job.
	return templates.Shared(page), err
}
