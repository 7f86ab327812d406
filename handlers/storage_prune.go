package handlers

import (
	"context"

	"github.com/prequel/prequel/internal/catalog"
)

func (h *Handlers) prune(ctx context.Context, in *struct{ Body catalog.PruneRequest }) (*reply[catalog.Pruned], error) {
	return answer(h.Catalog.Prune(ctx, in.Body))
}
