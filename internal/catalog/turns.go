package catalog

import (
	"context"
	"fmt"

	"github.com/prequel/prequel/engine/ingest"
	"github.com/prequel/prequel/internal/admission"
	"github.com/prequel/prequel/store"
)

// Memory is shared by this process's jobs and requests.
func (c *Catalog) Memory() *admission.Memory { return c.memory }

// awaitTurn gives each lesser token a line, and the owner one for each job or dataset, since a page asks for many
// things at once. The server's own work waits in none.
func (c *Catalog) awaitTurn(ctx context.Context, subject string) (leave func(), err error) {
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
	leave, err := c.awaitTurn(ctx, job)
	if err != nil {
		return err
	}
	defer leave()
	return c.store.ReadArchive(ctx, job, func(archive store.Archive) error {
		release, err := c.memory.ReserveBriefly(ctx, decodedSize*archive.RecentBytes, admission.Silently)
		if err != nil {
			return err
		}
		defer release()
		return use(archive)
	})
}

// admitUpload waits for the caller's turn, and for the memory to read a file.
func (c *Catalog) admitUpload(ctx context.Context, dataset string, upload ingest.Upload) (leave func(), err error) {
	const readingSize = 8 // for each of the file's bytes
	leaveLine, err := c.awaitTurn(ctx, dataset)
	if err != nil {
		return nil, err
	}
	release, err := c.memory.ReserveBriefly(ctx, readingSize*int64(len(upload.File)), admission.Silently)
	if err != nil {
		leaveLine()
		return nil, err
	}
	return func() {
		release()
		leaveLine()
	}, nil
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
