package store

import (
	"database/sql"
	"database/sql/driver"
	"errors"
	"io"
	"net"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/mattn/go-sqlite3"

	"github.com/prequel/prequel/engine/fault"
)

// ErrDiskFull is the error of a write that found no room. Nothing of that write is kept.
var ErrDiskFull = fault.New(fault.NoSpace, "the database's disk is full, or cannot be written; "+
	"free some space, for instance by deleting jobs, and try again")

// hasCode reports whether err comes from PostgreSQL, with a code that starts with one of some prefixes.
func hasCode(err error, prefixes ...string) bool {
	e, ok := errors.AsType[*pgconn.PgError](err)
	for _, prefix := range prefixes {
		if ok && strings.HasPrefix(e.Code, prefix) {
			return true
		}
	}
	return false
}

func isFull(err error) bool {
	e, _ := errors.AsType[sqlite3.Error](err)
	return e.Code == sqlite3.ErrFull || e.Code == sqlite3.ErrIoErr || hasCode(err, "53100")
}

// lostRace is true of a deadlock and of a key that another transaction has just taken.
func lostRace(err error) bool { return hasCode(err, "40P01", "23505") }

// IsOutage reports whether err says only that the database could not be reached just then.
func IsOutage(err error) bool {
	_, network := errors.AsType[*net.OpError](err)
	_, connecting := errors.AsType[*pgconn.ConnectError](err)
	e, _ := errors.AsType[sqlite3.Error](err)
	return network || connecting || e.Code == sqlite3.ErrBusy || hasCode(err, "08", "57P", "25P03", "25006") ||
		errors.Is(err, driver.ErrBadConn) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, pgconn.ErrConnClosed)
}

// orNotFound names what a query without rows was looking for.
func orNotFound(err error, noun, id string) error {
	if errors.Is(err, sql.ErrNoRows) {
		return fault.New(fault.NotFound, "there is no %s %s", noun, fault.Quote(id))
	}
	return err
}
