// Package store holds all the SQL: datasets, jobs, their events and results, and the queue.
package store

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	_ "github.com/mattn/go-sqlite3" // the "sqlite3" driver
	"github.com/pressly/goose/v3"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riversqlite"
	"github.com/riverqueue/river/rivermigrate"

	"github.com/prequel/prequel/migrations"
)

// Store is an open database. It is safe for concurrent use.
type Store struct {
	// The writer is one connection: inside a transaction, use only that transaction.
	writer, reader *sql.DB
	queue          *river.Client[*sql.Tx] // only inserts
}

// Open opens the SQLite file at path, and creates or migrates it as needed.
func Open(ctx context.Context, path string) (*Store, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	// The file holds the token, so only its owner may read it.
	f, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	if err := f.Close(); err != nil {
		return nil, err
	}
	dsn := "file:" + (&url.URL{Path: filepath.ToSlash(path)}).EscapedPath() + "?_busy_timeout=10000&"
	s := &Store{}
	// sql.Open fails only on an unknown driver.
	s.writer, _ = sql.Open("sqlite3", dsn+"_auto_vacuum=incremental&_journal_mode=WAL&_synchronous=FULL&_foreign_keys=on&_txlock=immediate")
	s.reader, _ = sql.Open("sqlite3", dsn+"_query_only=on")
	s.writer.SetMaxOpenConns(1)
	s.reader.SetMaxIdleConns(8)
	if err := s.prepare(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("opening %s: %w", path, err), s.Close())
	}
	return s, nil
}

func (s *Store) prepare(ctx context.Context) error {
	schema, err := goose.NewProvider(goose.DialectSQLite3, s.writer, migrations.Files)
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
	quiet := slog.New(slog.DiscardHandler)
	queueSchema, err := rivermigrate.New(riversqlite.New(s.writer), &rivermigrate.Config{Logger: quiet})
	if err != nil {
		return err
	}
	if _, err := queueSchema.Migrate(ctx, rivermigrate.DirectionUp, nil); err != nil {
		return err
	}
	s.queue, err = s.NewQueueClient(&river.Config{Logger: quiet})
	return err
}

// Close closes the database.
func (s *Store) Close() error { return errors.Join(s.reader.Close(), s.writer.Close()) }

// Ping reports whether the database answers.
func (s *Store) Ping(ctx context.Context) error {
	var n int
	return s.read(ctx).row(`SELECT count(*) FROM secrets`).Scan(&n)
}

// Token returns the access token, which is made on first use and then kept.
func (s *Store) Token(ctx context.Context) (token string, err error) {
	err = s.write(ctx, func(tx session) error {
		if _, err := tx.exec(`INSERT INTO secrets VALUES ('token', $1) ON CONFLICT DO NOTHING`, rand.Text()); err != nil {
			return err
		}
		return tx.row(`SELECT value FROM secrets WHERE name = 'token'`).Scan(&token)
	})
	return token, err
}

// newID returns an id that sorts by the time of its making.
func newID() string {
	return fmt.Sprintf("%09s%s", strconv.FormatInt(now(), 36), strings.ToLower(rand.Text()[:5]))
}

func now() int64 { return time.Now().UnixMilli() }

// Page selects part of a list that runs from newest to oldest.
type Page struct {
	Before string // an id; empty for the newest
	Limit  int
}
