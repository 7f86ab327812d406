package handlers

import (
	"context"

	"github.com/prequel/prequel/engine/settings"
	"github.com/prequel/prequel/internal/source"
	"github.com/prequel/prequel/store"
)

func (h *Handlers) createFromSource(
	ctx context.Context, in *struct{ Body source.SourceRequest },
) (*reply[store.Dataset], error) {
	return answer(h.Sources.NewDataset(ctx, in.Body))
}

func (h *Handlers) setSource(ctx context.Context, in *struct {
	ByID
	Body source.SourceRequest
},
) (*reply[store.Source], error) {
	return answer(h.Sources.Set(ctx, in.ID, in.Body))
}

func (h *Handlers) deleteSource(ctx context.Context, in *ByID) (*struct{}, error) {
	return nil, h.Sources.Delete(ctx, in.ID)
}

func (h *Handlers) fetchSource(ctx context.Context, in *ByID) (*reply[store.Source], error) {
	return answer(h.Sources.FetchSoon(ctx, in.ID))
}

// Answering is the input of a route that deals with the file which waits.
type Answering struct {
	ByID
	Digest string `query:"digest" doc:"That of the file which is meant. If another waits by now, the answer is a 409."`
}

type acceptance struct {
	Options settings.Values `json:"options,omitempty" doc:"Reading options that answer its question."`
}

func (h *Handlers) acceptHeld(ctx context.Context, in *struct {
	Answering
	Body *acceptance
},
) (*reply[store.Source], error) {
	if in.Body == nil {
		in.Body = &acceptance{}
	}
	return answer(h.Sources.Accept(ctx, in.ID, in.Digest, in.Body.Options))
}

func (h *Handlers) discardHeld(ctx context.Context, in *Answering) (*reply[store.Source], error) {
	return answer(h.Sources.Discard(ctx, in.ID, in.Digest))
}
