package store

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
)

// session runs queries for one call, in a transaction or on the read pool.
type session struct {
	ctx context.Context
	db  interface {
		ExecContext(context.Context, string, ...any) (sql.Result, error)
		QueryContext(context.Context, string, ...any) (*sql.Rows, error)
		QueryRowContext(context.Context, string, ...any) *sql.Row
	}
	backend backend
}

// Clauses that lock the rows of a query until the transaction ends.
const (
	forShare   = " FOR SHARE"
	forUpdate  = " FOR UPDATE"
	skipLocked = " SKIP LOCKED"
)

func (s *Store) read(ctx context.Context) session { return session{ctx, s.reader, s.backend} }

// snapshot lets work read the database as of one moment.
func (s *Store) snapshot(ctx context.Context, work func(tx session) error) error {
	return transact(ctx, s.snapshots, s.backend, &sql.TxOptions{Isolation: sql.LevelRepeatableRead}, work)
}

// write commits what work does, unless it fails. It may run work again.
func (s *Store) write(ctx context.Context, work func(tx session) error) (err error) {
	for range 5 {
		err = transact(ctx, s.writer, s.backend, nil, work)
		if !lostRace(err) {
			break
		}
	}
	if isFull(err) {
		s.disk.isSuspect.Store(true)
		return fmt.Errorf("%w (%w)", ErrDiskFull, err)
	}
	return err
}

// urgently is write for what must work on a full disk too: ending a job, and deleting.
func (s *Store) urgently(ctx context.Context, work func(tx session) error) error {
	return s.withReserve(func() error { return s.write(ctx, work) })
}

// remove is write for a deletion.
func (s *Store) remove(ctx context.Context, work func(tx session) error) error {
	if err := s.urgently(ctx, work); err != nil {
		return err
	}
	// The rows are gone whatever comes of this, and their space is used again.
	_ = s.withReserve(func() error {
		if isFull(s.shrink(context.WithoutCancel(ctx))) {
			return ErrDiskFull
		}
		return nil
	})
	return nil
}

func transact(ctx context.Context, db *sql.DB, b backend, options *sql.TxOptions, work func(tx session) error) error {
	tx, err := db.BeginTx(ctx, options)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	if err := work(session{ctx, tx, b}); err != nil {
		return err
	}
	return tx.Commit()
}

// lock holds a row, if it is there, until the transaction ends.
func (s session) lock(table, id, clause string) error {
	return s.each(func(scanner) error { return nil }, `SELECT 1 FROM `+table+` WHERE id = $1`+clause, id)
}

// storable replaces what PostgreSQL refuses in text.
func storable(args []any) []any {
	for i, arg := range args {
		if text, ok := arg.(string); ok {
			args[i] = strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", "\uFFFD"), "\uFFFD")
		}
	}
	return args
}

// exec returns the number of rows changed.
func (s session) exec(query string, args ...any) (int64, error) {
	result, err := s.db.ExecContext(s.ctx, s.backend.translate(query), storable(args)...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

type scanner interface{ Scan(...any) error }

func (s session) row(query string, args ...any) scanner {
	return s.db.QueryRowContext(s.ctx, s.backend.translate(query), storable(args)...)
}

func (s session) each(visit func(scanner) error, query string, args ...any) error {
	rows, err := s.db.QueryContext(s.ctx, s.backend.translate(query), storable(args)...)
	if err != nil {
		return err
	}
	defer func() { _ = rows.Close() }()
	for rows.Next() {
		if err := visit(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

// list scans every row of a query. The result is never nil.
func list[T any](s session, scan func(scanner) (T, error), query string, args ...any) ([]T, error) {
	all := []T{}
	err := s.each(func(row scanner) error {
		item, err := scan(row)
		all = append(all, item)
		return err
	}, query, args...)
	return all, err
}

func single[T any](row scanner) (value T, err error) {
	err = row.Scan(&value)
	return value, err
}
