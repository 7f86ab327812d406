package handlers

import (
	"context"

	"github.com/prequel/prequel/store"
)

// Ruling is the input of a route that takes a rule for a job.
type Ruling struct {
	ByID
	Body store.Rule
}

type newAlert struct {
	store.Alert
	SigningSecret string `json:"secret" doc:"That which its webhooks are signed with. It is never shown again."`
}

func (h *Handlers) createAlert(ctx context.Context, in *Ruling) (*reply[newAlert], error) {
	a, err := h.Alerts.Add(ctx, in.ID, in.Body)
	return answer(newAlert{a, a.Secret}, err)
}

func (h *Handlers) deleteAlert(ctx context.Context, in *ByAlert) (*struct{}, error) {
	return nil, h.Alerts.Delete(ctx, in.ID, in.Alert)
}

func (h *Handlers) testAlert(ctx context.Context, in *ByAlert) (*struct{}, error) {
	return nil, h.Alerts.Test(ctx, in.ID, in.Alert)
}
