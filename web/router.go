// Package web is the HTTP front: the router, the guards before it, and the websocket hub.
package web

import (
	"net/http"
	"net/url"

	"github.com/go-chi/chi/v5"
	"github.com/go-chi/chi/v5/middleware"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/handlers"
	"github.com/prequel/prequel/static"
	"github.com/prequel/prequel/store"
)

// Config says who may use the server.
type Config struct {
	Token string
	// Hosts are the names that it answers to besides localhost and its own addresses.
	Hosts []string
	// Origins are the sites besides its own whose pages may change things and open websockets.
	Origins []string
	// Public is where browsers reach it through a proxy, or nil.
	Public *url.URL
}

// NewRouter returns the server's handler.
func NewRouter(config Config, db *store.Store, h *handlers.Handlers) (chi.Router, error) {
	hosts, origins := config.Hosts, config.Origins
	if config.Public != nil {
		hosts = append(hosts, config.Public.Host)
		origins = append(origins, config.Public.Scheme+"://"+config.Public.Host)
	}
	sameOrigin, err := newOriginGuard(origins)
	if err != nil {
		return nil, err
	}
	access := newAccess(config)
	monitor := newMonitor(db, h)
	hub := &hub{store: db}

	router := chi.NewRouter()
	router.Use(monitor.observe, recoverPanics(h), securityHeaders, problemsAsPages, knownHost(hosts), sameOrigin)
	router.NotFound(func(w http.ResponseWriter, r *http.Request) {
		h.Fail(w, r, fault.New(fault.NotFound, "there is nothing at %s", fault.Quote(r.URL.Path)))
	})
	router.MethodNotAllowed(func(w http.ResponseWriter, r *http.Request) {
		handlers.Refuse(w, r, http.StatusMethodNotAllowed, "this path does not take that method")
	})

	router.Get("/healthz", health(db))
	router.With(middleware.Compress(5)).
		Get("/static/*", http.StripPrefix("/static", http.FileServerFS(static.Files)).ServeHTTP)
	router.Get("/login", access.login)
	router.Post("/login", access.login)
	router.Post("/logout", access.logout)
	h.MountShared(router)

	router.Group(func(private chi.Router) {
		private.Use(access.require(router, h))
		private.Get("/metrics", monitor.metrics)
		h.MountPages(private)
		private.Route(handlers.APIPrefix, func(api chi.Router) {
			h.MountAPI(api)
			api.Get("/jobs/{id}/stream", hub.stream(h))
		})
	})
	return router, nil
}
