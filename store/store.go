// Package store holds all the SQL: datasets, jobs, their events and results, and the queue.
package store

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"strconv"
	"strings"
	"time"

	"github.com/pressly/goose/v3"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/rivermigrate"

	"github.com/prequel/prequel/migrations"
	"github.com/prequel/prequel/store/upgrade"
)

// Store is an open database. It is safe for concurrent use.
type Store struct {
	backend
	pools
	queue *river.Client[*sql.Tx] // only inserts
	disk  diskWatch
}

// pools are bounded, so no call may wait for a pool that it already holds a connection of.
// Inside a write, use only its transaction; inside a snapshot, single reads may be made too.
type pools struct{ writer, reader, snapshots *sql.DB }

func (p pools) close() error {
	return errors.Join(p.snapshots.Close(), p.reader.Close(), p.writer.Close())
}

// backend is all that differs between SQLite and PostgreSQL.
type backend interface {
	// translate turns the SQL of this package into the database's own. It takes parameters $1, $2 and
	// so on, NOW for the database's clock in Unix milliseconds, and a last clause that locks rows.
	translate(query string) string
	dialect() goose.Dialect
	riverDriver() riverdriver.Driver[*sql.Tx]
	// alone runs a migration while no other process does.
	alone(ctx context.Context, work func() error) error
	// withReserve runs a small write that should succeed on a full disk too.
	withReserve(write func() error) error
	// shrink gives the space of deleted rows back.
	shrink(ctx context.Context) error
	size(ctx context.Context) (bytes int64, err error)
	// space gives the bytes of the disk, and those that are free.
	space() (free, total float64, isKnown bool)
	release() error
}

// IsShared reports whether an address names PostgreSQL, which many processes can use at once.
func IsShared(address string) bool {
	return strings.HasPrefix(address, "postgres://") || strings.HasPrefix(address, "postgresql://")
}

// IsShared reports whether other processes may be using the database too.
func (s *Store) IsShared() bool { return s.dialect() == goose.DialectPostgres }

// Open opens a SQLite file or a PostgreSQL URL, and creates or migrates its tables as needed.
func Open(ctx context.Context, address string) (s *Store, err error) {
	s, err = connect(address)
	if err != nil {
		return nil, err
	}
	err = s.alone(ctx, func() error { return s.migrate(ctx) })
	if err == nil && !IsShared(address) {
		// No other process can have the file, so whoever holds a lease or a task, or leads River, is dead.
		_, err = s.writer.ExecContext(ctx,
			`UPDATE jobs SET lease_until = 0 WHERE lease_until <> 0; DELETE FROM river_leader; `+endClaims)
	}
	if err == nil {
		s.queue, err = s.NewQueueClient(&river.Config{Logger: quiet})
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("opening the database: %w", err), s.Close())
	}
	return s, nil
}

func connect(address string) (*Store, error) {
	if IsShared(address) {
		return openPostgres(address)
	}
	return openSQLite(address)
}

var quiet = slog.New(slog.DiscardHandler)

func (s *Store) schema() (*goose.Provider, error) {
	inGo := goose.WithGoMigrations(upgrade.Migrations(s.translate)...)
	return goose.NewProvider(s.dialect(), s.writer, migrations.Files, inGo)
}

func (s *Store) migrate(ctx context.Context) error {
	schema, err := s.schema()
	if err != nil {
		return err
	}
	if _, err := schema.Up(ctx); err != nil {
		return err
	}
	if stored, known, err := schema.GetVersions(ctx); err != nil {
		return err
	} else if stored > known {
		return fmt.Errorf("a newer Prequel made it (schema %d, and this one knows %d); upgrade", stored, known)
	}
	queueSchema, err := rivermigrate.New(s.riverDriver(), &rivermigrate.Config{Logger: quiet})
	if err == nil {
		_, err = queueSchema.Migrate(ctx, rivermigrate.DirectionUp, nil)
	}
	return err
}

// Close closes the database.
func (s *Store) Close() error { return errors.Join(s.close(), s.release()) }

// Ping reports whether the database answers.
func (s *Store) Ping(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	var n int
	return s.read(ctx).row(`SELECT count(*) FROM secrets`).Scan(&n)
}

// Token returns the access token, which is made on first use and then kept.
func (s *Store) Token(ctx context.Context) (token string, err error) {
	err = s.write(ctx, func(tx session) error {
		_, err := tx.exec(`INSERT INTO secrets VALUES ('token', $1) ON CONFLICT DO NOTHING`, rand.Text())
		if err != nil {
			return err
		}
		return tx.row(`SELECT value FROM secrets WHERE name = 'token'`).Scan(&token)
	})
	return token, err
}

// ForgetToken keeps a token that has been replaced from coming back.
func (s *Store) ForgetToken(ctx context.Context) error {
	return s.urgently(ctx, func(tx session) error {
		_, err := tx.exec(`DELETE FROM secrets WHERE name = 'token'`)
		return err
	})
}

// newID returns an id that sorts by the time of its making.
func newID() string {
	return fmt.Sprintf("%09s%s", strconv.FormatInt(now(), 36), strings.ToLower(rand.Text()[:5]))
}

// timeOf is nil for 0, which stands for never.
func timeOf(millis int64) *time.Time {
	if millis == 0 {
		return nil
	}
	return new(time.UnixMilli(millis).UTC())
}

func now() int64 { return time.Now().UnixMilli() }

// Page selects part of a list that runs from newest to oldest.
type Page struct {
	Before string // an id; empty for the newest
	Limit  int
}
