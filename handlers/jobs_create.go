package handlers

import (
	"context"

	"github.com/prequel/prequel/store"
)

func (h *Handlers) createJob(ctx context.Context, in *struct {
	Raw
	IdempotencyKey string `header:"Idempotency-Key" maxLength:"200" doc:"Repeating a request with the same key makes no second job."`
},
) (*reply[store.Job], error) {
	values, err := readSettings(in.request)
	if err != nil {
		return nil, err
	}
	return answer(h.Catalog.Submit(ctx, values, in.IdempotencyKey))
}
