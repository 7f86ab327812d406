package web

import (
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/gorilla/websocket"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/handlers"
)

type guard = func(http.Handler) http.Handler

func recoverPanics(h *handlers.Handlers) guard {
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			defer func() {
				if cause := recover(); cause != nil {
					h.Fail(w, r, fmt.Errorf("panic: %v\n%s", cause, debug.Stack()))
				}
			}()
			next.ServeHTTP(w, r)
		})
	}
}

func securityHeaders(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy",
			"default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "+
				"connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "same-origin")
		header.Set("Cache-Control", "no-store")
		next.ServeHTTP(w, r)
	})
}

// knownHost stops a web page from reaching the server under its own name (DNS rebinding).
func knownHost(hosts []string) guard {
	hostname := func(host string) string { return strings.ToLower((&url.URL{Host: host}).Hostname()) }
	allowed := []string{"localhost"}
	for _, host := range hosts {
		allowed = append(allowed, hostname(host))
	}
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			host := hostname(r.Host)
			ip, err := netip.ParseAddr(host)
			local, _ := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
			if slices.Contains(allowed, host) ||
				err == nil && (ip.IsLoopback() || ip == local.AddrPort().Addr().Unmap()) {
				next.ServeHTTP(w, r)
				return
			}
			handlers.WriteProblem(w, http.StatusForbidden,
				fmt.Sprintf("this server does not answer to the host %s; to allow it, start the server with "+
					"--allow-host", fault.Quote(host)))
		})
	}
}

// newOriginGuard stops other sites' pages from acting with a signed-in browser's cookie.
func newOriginGuard(origins []string) (guard, error) {
	protection := http.NewCrossOriginProtection()
	for _, origin := range origins {
		if err := protection.AddTrustedOrigin(origin); err != nil {
			return nil, fault.Invalidf("--allow-origin: %v", err)
		}
	}
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			judged := *r
			if websocket.IsWebSocketUpgrade(r) {
				judged.Method = http.MethodPost // The protection lets every GET through.
			}
			if protection.Check(&judged) != nil {
				handlers.Refuse(w, r, http.StatusForbidden,
					fmt.Sprintf("requests from the origin %s are refused; to allow them, start the server with "+
						"--allow-origin", fault.Quote(r.Header.Get("Origin"))))
				return
			}
			next.ServeHTTP(w, r)
		})
	}, nil
}
