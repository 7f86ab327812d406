package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/gofrs/flock"
	"github.com/pressly/goose/v3"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riversqlite"
	"golang.org/x/sys/unix"

	"github.com/prequel/prequel/engine/fault"
)

// sqlite is a file that one process has to itself. It has one writing connection, so no row needs a lock.
type sqlite struct {
	pools
	path      string
	lock      *flock.Flock
	reserving sync.Mutex
}

func sqliteAddress(path, options string) string {
	return "file:" + (&url.URL{Path: filepath.ToSlash(path)}).EscapedPath() + "?_busy_timeout=10000&" + options
}

// createPrivate makes a file that only its owner may read, since a database holds the token.
func createPrivate(path string, flag int) error {
	f, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR|flag, 0o600)
	if err != nil {
		return err
	}
	return f.Close()
}

// refuseURL keeps a password out of the messages about a path.
func refuseURL(path string) error {
	if scheme, _, isURL := strings.Cut(path, "://"); isURL {
		return fault.Invalidf("the database must be a SQLite file or a postgres:// URL, not a %s URL",
			fault.Quote(scheme))
	}
	return nil
}

func openSQLite(path string) (*Store, error) {
	if err := refuseURL(path); err != nil {
		return nil, err
	}
	// Closing any descriptor of a file drops SQLite's own locks on it, so one that exists is left alone.
	if err := createPrivate(path, os.O_EXCL); err != nil && !errors.Is(err, os.ErrExist) {
		return nil, err
	}
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return nil, err
	}
	path, err = filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	b := &sqlite{path: path, lock: flock.New(path + "-lock")}
	if held, err := b.lock.TryLock(); err != nil {
		return nil, err
	} else if !held {
		return nil, fmt.Errorf("another server is using %s; stop it, or choose another --database. "+
			"Servers can share only PostgreSQL", path)
	}
	pool := func(connections int, options string) *sql.DB {
		db, _ := sql.Open("sqlite3", sqliteAddress(path, options)) // It fails only on an unknown driver.
		db.SetMaxOpenConns(connections)
		db.SetMaxIdleConns(connections)
		return db
	}
	b.pools = pools{
		writer: pool(1, "_auto_vacuum=incremental&_journal_mode=WAL&_synchronous=FULL"+
			"&_foreign_keys=on&_txlock=immediate"),
		reader: pool(8, "_query_only=on"), snapshots: pool(16, "_query_only=on"),
	}
	return &Store{backend: b, pools: b.pools}, nil
}

// SQLite would number $ parameters by where they first appear.
var toSQLite = strings.NewReplacer("$", "?", "NOW", "CAST(unixepoch('subsec') * 1000 AS INTEGER)", forShare, "",
	forUpdate+skipLocked, "", forUpdate, "")

func (*sqlite) translate(query string) string { return toSQLite.Replace(query) }

func (*sqlite) dialect() goose.Dialect { return goose.DialectSQLite3 }

func (b *sqlite) riverDriver() riverdriver.Driver[*sql.Tx] { return riversqlite.New(b.writer) }

// alone lends the reserve to the start. On a full disk it takes only half of it back, which lets the rest of the
// server start too.
func (b *sqlite) alone(_ context.Context, work func() error) error {
	_ = os.Truncate(b.reservePath(), 0)
	err := work()
	_ = os.WriteFile(b.reservePath(), make([]byte, 2*reserveBytes), 0o600)
	if info, err := os.Stat(b.reservePath()); err == nil {
		_ = os.Truncate(b.reservePath(), info.Size()/2)
	}
	return err
}

const reserveBytes = 4 << 20

func (b *sqlite) reservePath() string { return b.path + "-reserve" }

// fillReserve takes as much of the reserve as the disk allows.
func (b *sqlite) fillReserve() { _ = os.WriteFile(b.reservePath(), make([]byte, reserveBytes), 0o600) }

func (b *sqlite) withReserve(write func() error) error {
	b.reserving.Lock()
	defer b.reserving.Unlock()
	if err := write(); !errors.Is(err, ErrDiskFull) {
		return err
	}
	_ = os.Truncate(b.reservePath(), 0)
	defer b.fillReserve()
	return write()
}

// shrink works in small pieces, so that jobs can write in between.
func (b *sqlite) shrink(ctx context.Context) error {
	db := session{ctx, b.writer, b}
	for {
		// The log is emptied first, lest it grow by all that the file shrinks.
		if _, err := db.exec(`PRAGMA wal_checkpoint(PASSIVE)`); err != nil {
			return err
		}
		if free, err := single[int](db.row(`PRAGMA freelist_count`)); err != nil {
			return err
		} else if free == 0 {
			break
		}
		var freed int // It yields a row for each page.
		err := db.each(func(scanner) error { freed++; return nil }, `PRAGMA incremental_vacuum(500)`)
		if err != nil || freed == 0 {
			return err
		}
	}
	_, err := db.exec(`PRAGMA busy_timeout = 200; PRAGMA wal_checkpoint(TRUNCATE); PRAGMA busy_timeout = 10000`)
	return err
}

func (b *sqlite) size(context.Context) (bytes int64, _ error) {
	for _, suffix := range []string{"", "-wal"} {
		if info, err := os.Stat(b.path + suffix); err == nil {
			bytes += info.Size()
		}
	}
	return bytes, nil
}

func (b *sqlite) space() (free, total float64, isKnown bool) {
	var disk unix.Statfs_t
	err := unix.Statfs(b.path, &disk)
	return float64(disk.Bavail) * float64(disk.Bsize), float64(disk.Blocks) * float64(disk.Bsize),
		err == nil && disk.Blocks > 0
}

func (b *sqlite) release() error { return b.lock.Unlock() }
