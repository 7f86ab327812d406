package store

import "context"

// CallerKind says on whose behalf some work is done. It is empty for the server's own work.
type CallerKind string

// The kinds of caller.
const (
	OwnerCaller  CallerKind = "owner"
	TokenCaller  CallerKind = "token"
	SourceCaller CallerKind = "source"
)

// Caller is recorded with each version of a dataset, and has a line of its own for heavy requests.
type Caller struct {
	Kind CallerKind
	// Grant is that of a TokenCaller.
	Grant Grant
}

type callerKey struct{}

// WithCaller marks all that is done under a context as one caller's.
func WithCaller(ctx context.Context, c Caller) context.Context {
	return context.WithValue(ctx, callerKey{}, c)
}

// CallerOf is the zero value for the server's own work.
func CallerOf(ctx context.Context) Caller {
	c, _ := ctx.Value(callerKey{}).(Caller)
	return c
}
