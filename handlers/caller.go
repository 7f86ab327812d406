package handlers

import (
	"context"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/store"
)

func isOwner(ctx context.Context) bool { return store.CallerOf(ctx).Kind != store.TokenCaller }

// ownerOnly refuses an option to other tokens, on a route that they may otherwise use.
func ownerOnly(ctx context.Context, option string, isSet bool) error {
	if isSet && !isOwner(ctx) {
		return fault.New(fault.Forbidden, "%s needs the server's own token", option)
	}
	return nil
}
