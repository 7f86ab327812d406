package handlers

import (
	"context"
	"io"
	"net/http"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/settings"
	"github.com/prequel/prequel/store"
)

func (h *Handlers) createJob(ctx context.Context, in *struct {
	Raw
	IdempotencyKey string `header:"Idempotency-Key" maxLength:"200" doc:"Repeating a request with the same key makes no second job."`
},
) (*reply[store.Job], error) {
	const mostBytes = 1 << 20
	body, err := io.ReadAll(http.MaxBytesReader(nil, in.request.Body, mostBytes))
	if err != nil {
		return nil, fault.Invalidf("the settings could not be read (%v); they may take up to %d bytes", err, mostBytes)
	}
	values, err := settings.Parse(body)
	if err != nil {
		return nil, err
	}
	return answer(h.Catalog.Submit(ctx, values, in.IdempotencyKey))
}
