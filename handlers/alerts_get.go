package handlers

import (
	"context"

	"github.com/prequel/prequel/internal/alert"
	"github.com/prequel/prequel/store"
)

// ByAlert is the input of a route that names one of a job's alerts.
type ByAlert struct {
	ByID
	Alert string `path:"alert"`
}

type alertList struct {
	Alerts []store.Alert `json:"alerts"`
	Next   string        `json:"next,omitempty" doc:"Pass it as before to get the next page."`
}

func (h *Handlers) getAlert(ctx context.Context, in *ByAlert) (*reply[store.Alert], error) {
	return answer(h.Alerts.Get(ctx, in.ID, in.Alert, isOwner(ctx)))
}

func (h *Handlers) listAllAlerts(ctx context.Context, in *Paging) (*reply[alertList], error) {
	return answer(h.pageOfAlerts(ctx, "", *in))
}

func (h *Handlers) listAlerts(ctx context.Context, in *struct {
	ByID
	Paging
},
) (*reply[alertList], error) {
	return answer(h.pageOfAlerts(ctx, in.ID, in.Paging))
}

func (h *Handlers) pageOfAlerts(ctx context.Context, job string, paging Paging) (alertList, error) {
	fetch := func(page store.Page) ([]store.Alert, error) { return h.Alerts.List(ctx, job, page, isOwner(ctx)) }
	alerts, next, err := paged(store.Page(paging), fetch, func(a store.Alert) string { return a.ID })
	return alertList{alerts, next}, err
}

func (h *Handlers) rehearseAlert(ctx context.Context, in *Ruling) (*reply[alert.Rehearsal], error) {
	return answer(h.Alerts.Rehearse(ctx, in.ID, in.Body))
}
