package cli

import (
	"context"

	"github.com/prequel/prequel/store"
)

type backupCommand struct {
	File     string `arg:"" help:"The SQLite file to make."`
	Database string `default:"prequel.db" help:"A SQLite file or a postgres:// URL."`
}

func (cmd backupCommand) Run(ctx context.Context, c console) error {
	if err := store.Backup(ctx, cmd.Database, cmd.File); err != nil {
		return err
	}
	c.sayf("The backup is in %s. It holds the token, so keep it private.", cmd.File)
	return nil
}

type restoreCommand struct {
	File     string `arg:"" help:"A backup, or any Prequel SQLite file."`
	Database string `default:"prequel.db" help:"A SQLite file or a postgres:// URL that has no datasets yet."`
}

func (cmd restoreCommand) Run(ctx context.Context, c console) error {
	if err := store.Restore(ctx, cmd.File, cmd.Database); err != nil {
		return err
	}
	c.sayf("The database now holds all of %s, with its token.", cmd.File)
	return nil
}
