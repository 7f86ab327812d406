package alert

import (
	"context"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/internal/catalog"
	"github.com/prequel/prequel/store"
)

// asSeen is an alert as a caller may see it. Only the owner, who has the server's own token, sees its secrets.
func (as Alerts) asSeen(a store.Alert, isOwner bool) store.Alert {
	if err := as.CheckChannels(a.Rule); err != nil { // The server's flags have changed.
		a.DeliveryError = err.Error()
	}
	if !isOwner {
		return a.WithoutSecrets()
	}
	return a
}

func (as Alerts) find(ctx context.Context, job, id string) (store.Alert, error) {
	a, err := as.Store.Alert(ctx, id)
	if err == nil && a.Job != job {
		err = fault.New(fault.NotFound, "the job has no alert %s", fault.Quote(id))
	}
	return a, err
}

// Get returns one of a job's alerts.
func (as Alerts) Get(ctx context.Context, job, id string, isOwner bool) (store.Alert, error) {
	a, err := as.find(ctx, job, id)
	return as.asSeen(a, isOwner), err
}

// Delete removes one of a job's alerts.
func (as Alerts) Delete(ctx context.Context, job, id string) error {
	if _, err := as.find(ctx, job, id); err != nil {
		return err
	}
	return as.Store.DeleteAlert(ctx, id)
}

// List returns a page of the alerts of a job or, if none is named, of all jobs.
func (as Alerts) List(ctx context.Context, job string, page store.Page, isOwner bool) ([]store.Alert, error) {
	if job != "" {
		if _, err := as.Store.Job(ctx, job); err != nil {
			return nil, err
		}
	}
	alerts, err := as.Store.Alerts(ctx, job, page)
	for i, a := range alerts {
		alerts[i] = as.asSeen(a, isOwner)
	}
	return alerts, err
}

// Board lists the forecasts of all following jobs, each with its alerts.
func (as Alerts) Board(ctx context.Context, isOwner bool) ([]*catalog.BoardEntry, error) {
	alerts, err := as.Store.AllAlerts(ctx)
	if err != nil {
		return nil, err
	}
	for i, a := range alerts {
		alerts[i] = as.asSeen(a, isOwner)
	}
	return as.Catalog.Board(ctx, alerts, isOwner)
}
