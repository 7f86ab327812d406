package handlers

import (
	"context"

	"github.com/prequel/prequel/engine/fault"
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

// asSeen is an alert as the caller may see it.
func (h *Handlers) asSeen(ctx context.Context, a store.Alert) store.Alert {
	if err := h.Alerts.CheckChannels(a.Rule); err != nil { // The server's flags have changed.
		a.DeliveryError = err.Error()
	}
	if !isOwner(ctx) {
		return a.WithoutSecrets()
	}
	return a
}

func (h *Handlers) findAlert(ctx context.Context, in *ByAlert) (store.Alert, error) {
	a, err := h.Store.Alert(ctx, in.Alert)
	if err == nil && a.Job != in.ID {
		err = fault.New(fault.NotFound, "the job has no alert %s", fault.Quote(in.Alert))
	}
	return a, err
}

func (h *Handlers) getAlert(ctx context.Context, in *ByAlert) (*reply[store.Alert], error) {
	a, err := h.findAlert(ctx, in)
	return answer(h.asSeen(ctx, a), err)
}

func (h *Handlers) listAllAlerts(ctx context.Context, in *Paging) (*reply[alertList], error) {
	return answer(h.pageOfAlerts(ctx, "", *in))
}

func (h *Handlers) listAlerts(ctx context.Context, in *struct {
	ByID
	Paging
},
) (*reply[alertList], error) {
	if _, err := h.Store.Job(ctx, in.ID); err != nil {
		return nil, err
	}
	return answer(h.pageOfAlerts(ctx, in.ID, in.Paging))
}

func (h *Handlers) pageOfAlerts(ctx context.Context, job string, paging Paging) (alertList, error) {
	fetch := func(page store.Page) ([]store.Alert, error) { return h.Store.Alerts(ctx, job, page) }
	alerts, next, err := paged(store.Page(paging), fetch, func(a store.Alert) string { return a.ID })
	for i, a := range alerts {
		alerts[i] = h.asSeen(ctx, a)
	}
	return alertList{alerts, next}, err
}

func (h *Handlers) rehearseAlert(ctx context.Context, in *Ruling) (*reply[alert.Rehearsal], error) {
	return answer(h.Alerts.Rehearse(ctx, in.ID, in.Body))
}
