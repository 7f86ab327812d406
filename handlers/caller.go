package handlers

import (
	"context"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/store"
)

type grantKey struct{}

// WithGrant marks a request as made with a token other than the server's own.
func WithGrant(ctx context.Context, g store.Grant) context.Context {
	return context.WithValue(ctx, grantKey{}, g)
}

func isOwner(ctx context.Context) bool { return ctx.Value(grantKey{}) == nil }

// ownerOnly refuses an option to other tokens, on a route that they may otherwise use.
func ownerOnly(ctx context.Context, option string, isSet bool) error {
	if isSet && !isOwner(ctx) {
		return fault.New(fault.Forbidden, "%s needs the server's own token", option)
	}
	return nil
}
