package cli

import (
	"context"
	"errors"

	"golang.org/x/sync/errgroup"

	"github.com/prequel/prequel/engine"
	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/internal/catalog"
	"github.com/prequel/prequel/internal/worker"
	"github.com/prequel/prequel/store"
)

type workerCommand struct {
	Database string `required:"" placeholder:"postgres://..." help:"The database that the servers use."`
	memoryFlag
	serviceFlags
}

func (cmd workerCommand) Run(ctx context.Context, c console) error {
	if !store.IsShared(cmd.Database) {
		return fault.Invalidf("--database must be a postgres:// URL; a SQLite file has one process, prequel serve, " +
			"which runs its jobs itself")
	}
	outside, err := cmd.outside()
	if err != nil {
		return err
	}
	db, err := store.Open(ctx, cmd.Database)
	if err != nil {
		return err
	}
	log, pool := cmd.logger(c), cmd.pool()
	log.Info("the worker has started", "version", engine.Version(), "code_path", engine.CodePath(),
		"threads", pool.Size())
	jobs := catalog.New(db, pool, engine.Limits{MemoryBytes: int64(cmd.MaxMemory)}, cmd.registered())
	group, running := errgroup.WithContext(ctx)
	group.Go(func() error { return cmd.beat(running, db, log) })
	group.Go(func() error { return worker.Run(running, outside.services(db, jobs, log), cmd.turns(pool)) })
	return errors.Join(group.Wait(), db.Close())
}
