package store

import (
	"cmp"
	"context"
	"database/sql"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"

	"github.com/prequel/prequel/engine/fault"
)

// postgres is shared by many processes. A write locks the rows that it depends on: a dataset's before its jobs'.
type postgres struct{ pools }

func openPostgres(address string) (*Store, error) {
	config, err := pgx.ParseConfig(address)
	if err != nil { // Its own message may quote the password.
		return nil, fault.Invalidf("the database's URL must be like " +
			"postgres://user:password@host:5432/name?sslmode=require, with any special characters percent-encoded")
	}
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, 10*time.Second)
	pool := func(connections int, options ...stdlib.OptionOpenDB) *sql.DB {
		db := stdlib.OpenDB(*config, options...)
		db.SetMaxOpenConns(connections)
		db.SetMaxIdleConns(connections)
		db.SetConnMaxIdleTime(time.Minute)
		return db
	}
	// A worker that freezes within a write must not keep its locks. This is a statement, since
	// poolers refuse parameters at startup.
	limitIdling := stdlib.OptionAfterConnect(func(ctx context.Context, conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, `SET idle_in_transaction_session_timeout = '20s'`)
		return err
	})
	b := postgres{pools{writer: pool(4, limitIdling), reader: pool(4), snapshots: pool(8)}}
	return &Store{backend: b, pools: b.pools}, nil
}

func (postgres) translate(query string) string {
	return strings.ReplaceAll(query, "NOW", "CAST(extract(epoch FROM statement_timestamp()) * 1000 AS BIGINT)")
}

func (postgres) dialect() goose.Dialect { return goose.DialectPostgres }

func (b postgres) riverDriver() riverdriver.Driver[*sql.Tx] { return riverdatabasesql.New(b.writer) }

// alone gives up its lock after a minute, lest a process that froze as it started hold up all others.
func (b postgres) alone(ctx context.Context, work func() error) error {
	return transact(ctx, b.reader, b, nil, func(tx session) error {
		_, err := tx.exec(
			`SELECT set_config('idle_in_transaction_session_timeout', '60s', true),
				pg_advisory_xact_lock(hashtext('prequel migrations'))`)
		if err != nil {
			return err
		}
		return work()
	})
}

func (postgres) withReserve(write func() error) error { return write() }

// shrink leaves the work to autovacuum.
func (postgres) shrink(context.Context) error { return nil }

func (b postgres) size(ctx context.Context) (int64, error) {
	return single[int64](b.reader.QueryRowContext(ctx, `SELECT pg_database_size(current_database())`))
}

func (postgres) space() (free, total float64, isKnown bool) { return 0, 0, false }

func (postgres) release() error { return nil }
