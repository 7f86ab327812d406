package catalog

import (
	"context"
	"fmt"
	"time"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/ingest"
	"github.com/prequel/prequel/internal/admission"
	"github.com/prequel/prequel/store"
)

// Memory is shared by this process's jobs and requests.
func (c *Catalog) Memory() *admission.Memory { return c.memory }

// AwaitTurn gives each lesser token a line, and the owner one for each job or dataset, since a page asks for many
// things at once. The server's own work waits in none.
func (c *Catalog) AwaitTurn(ctx context.Context, subject string) (leave func(), err error) {
	const ownerAtOnce, tokenAtOnce = 8, 2
	switch caller := store.CallerOf(ctx); caller.Kind {
	case store.OwnerCaller:
		return c.lines.Enter(ctx, "subject "+subject, ownerAtOnce)
	case store.TokenCaller:
		return c.lines.Enter(ctx, "token "+caller.Grant.ID, tokenAtOnce)
	}
	return func() {}, nil
}

// readArchive is the store's ReadArchive, in the caller's turn and once there is memory. So use may be called again,
// and must not read another archive.
func (c *Catalog) readArchive(ctx context.Context, job string, use func(store.Archive) error) error {
	const decodedSize = 4 // for each stored byte, with the garbage
	leave, err := c.AwaitTurn(ctx, job)
	if err != nil {
		return err
	}
	defer leave()
	return c.store.ReadArchive(ctx, job, func(archive store.Archive) error {
		if store.CallerOf(ctx).Kind == "" { // An alert must not wait, and few are judged at once.
			return use(archive)
		}
		release, err := c.reserve(ctx, decodedSize*archive.RecentBytes)
		if err != nil {
			return err
		}
		defer release()
		return use(archive)
	})
}

var errNoMemory = fault.Coded("busy", fault.New(fault.Busy, "other work is using the server's memory; ask again later"))

// reserve gives up after a while, since a job may keep its memory until a long episode ends. A source goes on waiting.
func (c *Catalog) reserve(ctx context.Context, bytes int64) (release func(), err error) {
	if store.CallerOf(ctx).Kind != store.SourceCaller {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, time.Minute, errNoMemory)
		defer cancel()
	}
	release, err = c.memory.ReserveBriefly(ctx, bytes, admission.Silently)
	if err != nil {
		return nil, context.Cause(ctx)
	}
	return release, nil
}

// reserveToRead waits for the memory to read some files.
func (c *Catalog) reserveToRead(ctx context.Context, uploads ...ingest.Upload) (release func(), err error) {
	const readingSize = 8 // for each of a file's bytes
	var bytes int64
	for _, upload := range uploads {
		bytes += readingSize * int64(len(upload.File))
	}
	return c.reserve(ctx, bytes)
}

// Spool builds an answer about a job. One caller's requests share it, if they are equal and the job has not moved on.
func (c *Catalog) Spool(
	ctx context.Context, id, request string, build func(context.Context, *admission.Draft) error,
) (admission.Answer, error) {
	job, err := c.store.Job(ctx, id)
	if err != nil {
		return admission.Answer{}, err
	}
	key := fmt.Sprintln(store.CallerOf(ctx).Grant.ID, id, job.Revision, job.State, job.Progress.Episode,
		job.DatasetVersion, job.NewestVersion, request)
	return c.spools.Get(ctx, key, build)
}
