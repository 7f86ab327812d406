// Package heartbeat tells a monitor elsewhere that this process is well. The monitor raises the alarm when that stops.
package heartbeat

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"time"

	"github.com/prequel/prequel/engine"
	"github.com/prequel/prequel/internal/allow"
	"github.com/prequel/prequel/store"
)

// Run gets a URL at once and then regularly, until ctx ends. It stays silent while the database does not work.
func Run(ctx context.Context, url string, every time.Duration, db *store.Store, log *slog.Logger) {
	for tick := time.Tick(every); ; {
		if err := beat(ctx, url, db); err != nil && ctx.Err() == nil {
			log.Warn("a heartbeat was missed", "error", err)
		}
		select {
		case <-tick:
		case <-ctx.Done():
			return
		}
	}
}

func beat(ctx context.Context, url string, db *store.Store) error {
	ctx, cancel := context.WithTimeout(ctx, 15*time.Second)
	defer cancel()
	if err := db.Ping(ctx); err != nil {
		return err
	}
	if db.Disk(ctx).State == store.DiskFull {
		return errors.New("the database's disk is full")
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return allow.Cause(err)
	}
	request.Close = true
	request.Header.Set("User-Agent", "Prequel/"+engine.Version())
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return allow.Cause(err) // The URL is a secret.
	}
	if response.StatusCode/100 != 2 {
		err = fmt.Errorf("the monitor answered with the status %d", response.StatusCode)
	}
	return errors.Join(err, response.Body.Close())
}
