package web

import (
	"fmt"
	"net/http"

	"github.com/prequel/prequel/handlers"
	"github.com/prequel/prequel/store"
)

// health takes no token, so it gives no figures.
func health(db *store.Store) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if err := db.Ping(r.Context()); err != nil {
			handlers.WriteProblem(w, http.StatusServiceUnavailable, "the database does not answer")
			return
		}
		switch db.Disk(r.Context()).State {
		case store.DiskFull:
			handlers.WriteProblem(w, http.StatusServiceUnavailable, "the database's disk is full")
		case store.DiskLow:
			_, _ = fmt.Fprintln(w, "ok, but the database's disk is nearly full")
		default:
			_, _ = fmt.Fprintln(w, "ok")
		}
	}
}
