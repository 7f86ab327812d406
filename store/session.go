package store

import (
	"context"
	"database/sql"
	"errors"
	"strings"

	"github.com/prequel/prequel/engine/fault"
)

// session runs queries for one call, in a transaction or on the read pool.
type session struct {
	ctx context.Context
	db  interface {
		ExecContext(context.Context, string, ...any) (sql.Result, error)
		QueryContext(context.Context, string, ...any) (*sql.Rows, error)
		QueryRowContext(context.Context, string, ...any) *sql.Row
	}
}

func (s *Store) read(ctx context.Context) session { return session{ctx, s.reader} }

// write commits what work does, unless it fails.
func (s *Store) write(ctx context.Context, work func(tx session) error) error {
	return transact(ctx, s.writer, work)
}

func transact(ctx context.Context, db *sql.DB, work func(tx session) error) error {
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	if err := work(session{ctx, tx}); err != nil {
		return err
	}
	return tx.Commit()
}

// numbered rewrites $2 as ?2. SQLite numbers $ parameters by where they first appear.
func numbered(query string) string { return strings.ReplaceAll(query, "$", "?") }

// exec returns the number of rows changed.
func (s session) exec(query string, args ...any) (int64, error) {
	result, err := s.db.ExecContext(s.ctx, numbered(query), args...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

type scanner interface{ Scan(...any) error }

func (s session) row(query string, args ...any) scanner {
	return s.db.QueryRowContext(s.ctx, numbered(query), args...)
}

func (s session) each(visit func(scanner) error, query string, args ...any) error {
	rows, err := s.db.QueryContext(s.ctx, numbered(query), args...)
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

// orNotFound names what a query without rows was looking for.
func orNotFound(err error, noun, id string) error {
	if errors.Is(err, sql.ErrNoRows) {
		return fault.New(fault.NotFound, "there is no %s %s", noun, fault.Quote(id))
	}
	return err
}
