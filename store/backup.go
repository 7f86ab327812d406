package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/prequel/prequel/engine/fault"
)

// tables come after those that they refer to. River's are left out, since jobs get new tickets by themselves,
// and so are the helpers and subtasks.
var tables = []string{
	"secrets", "datasets", "uploads", "parts", "jobs", "attachments", "events", "checkpoints", "results", "issues",
	"overviews", "experiments", "experiment_jobs", "background_tasks", "sources", "alerts", "messages", "refusals",
	"tokens",
}

// Backup copies a database, as of one moment, to a new SQLite file. The database may be in use, and
// is not changed. The file appears only once it is whole.
func Backup(ctx context.Context, address, out string) error {
	if _, err := os.Lstat(out); err == nil {
		return fault.Invalidf("%s is already there; choose a new name", out)
	}
	folder, err := os.MkdirTemp(filepath.Dir(out), ".prequel-backup")
	if err != nil {
		return fault.Invalidf("%v", err)
	}
	defer func() { _ = os.RemoveAll(folder) }()
	partial := filepath.Join(folder, "partial.db")
	if IsShared(address) {
		err = cmp.Or(copyPostgres(ctx, address, partial), leaveWAL(ctx, partial))
	} else {
		err = copySQLite(ctx, address, "mode=ro", partial)
	}
	if err != nil {
		return err
	}
	file, err := os.OpenFile(partial, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	if err := errors.Join(file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(partial, out)
}

// leaveWAL makes a file stand alone. In WAL mode even a reader has to make files beside it.
func leaveWAL(ctx context.Context, path string) error {
	db, _ := sql.Open("sqlite3", sqliteAddress(path, "_journal_mode=DELETE")) // It fails only on an unknown driver.
	return errors.Join(db.PingContext(ctx), db.Close())
}

// copySQLite opens the source with some options.
func copySQLite(ctx context.Context, path, options, out string) error {
	if err := refuseURL(path); err != nil {
		return err
	}
	if _, err := os.Stat(path); err != nil {
		return fault.Invalidf("there is no database to copy: %v", err)
	}
	if err := createPrivate(out, 0); err != nil {
		return err
	}
	db, _ := sql.Open("sqlite3", sqliteAddress(path, options))
	defer func() { _ = db.Close() }()
	if _, err := single[int](db.QueryRowContext(ctx, `SELECT count(*) FROM secrets`)); err != nil {
		return fault.Invalidf("%s cannot be read as a Prequel database: %v", path, err)
	}
	_, err := db.ExecContext(ctx, `VACUUM INTO ?`, out)
	return err
}

func copyPostgres(ctx context.Context, address, out string) (err error) {
	from, err := openPostgres(address)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, from.Close()) }()
	to, err := Open(ctx, out)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, to.Close()) }()
	const version = `SELECT max(version_id) FROM goose_db_version`
	theirs, err := single[int](from.read(ctx).row(version))
	if err != nil {
		return fmt.Errorf("reading the database: %w", err)
	}
	if ours, err := single[int](to.read(ctx).row(version)); err != nil {
		return err
	} else if ours != theirs {
		return fmt.Errorf("the database has schema %d, and this Prequel has %d; back it up with the version "+
			"that runs it", theirs, ours)
	}
	return to.fillFrom(ctx, from)
}

// Restore copies a SQLite file, which may be a backup by an earlier version, into an empty database.
func Restore(ctx context.Context, path, address string) (err error) {
	folder, err := os.MkdirTemp("", "prequel-restore")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(folder) }()
	migrated := filepath.Join(folder, "migrated.db")
	options := "mode=ro"
	// With no log, even a file in WAL mode is whole, and needs no writing.
	if _, err := os.Stat(path + "-wal"); err != nil {
		options += "&immutable=1"
	}
	if err := copySQLite(ctx, path, options, migrated); err != nil {
		return err
	}
	from, err := Open(ctx, migrated)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, from.Close()) }()
	to, err := Open(ctx, address)
	if err != nil {
		return err
	}
	return errors.Join(to.fillFrom(ctx, from), to.Close())
}

// fillFrom copies everything or nothing.
func (s *Store) fillFrom(ctx context.Context, from *Store) error {
	return from.snapshot(ctx, func(source session) error {
		return s.write(ctx, func(tx session) error {
			used, err := single[bool](tx.row(`SELECT EXISTS (SELECT 1 FROM datasets) OR EXISTS (SELECT 1 FROM jobs)`))
			if err != nil {
				return err
			} else if used {
				return fault.Invalidf("the database already has datasets or jobs; restore into an empty one")
			}
			_, err = tx.exec(`DELETE FROM secrets; DELETE FROM tokens; DELETE FROM background_tasks`)
			for i := 0; i < len(tables) && err == nil; i++ {
				err = copyTable(tx, source, tables[i])
			}
			if err == nil {
				_, err = tx.exec(`UPDATE jobs SET ticket = 0, lease_until = 0, attempts = 0`)
			}
			if err == nil {
				_, err = tx.exec(endClaims)
			}
			return err
		})
	})
}

func copyTable(to, from session, table string) error {
	return from.each(func(row scanner) error {
		columns, err := row.(*sql.Rows).Columns()
		if err != nil {
			return err
		}
		values := make([]any, len(columns))
		pointers := make([]any, len(columns))
		places := make([]string, len(columns))
		for i := range columns {
			pointers[i] = &values[i]
			places[i] = fmt.Sprint("$", i+1)
		}
		if err := row.Scan(pointers...); err != nil {
			return err
		}
		_, err = to.exec(fmt.Sprintf(`INSERT INTO %s (%s) VALUES (%s)`,
			table, strings.Join(columns, ", "), strings.Join(places, ", ")), values...)
		return err
	}, `SELECT * FROM `+table)
}
