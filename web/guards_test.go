package web

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/go-chi/chi/v5"

	. "github.com/prequel/prequel/internal/fixture"
)

// publicRoutes need no token, or check one themselves.
var publicRoutes = []string{"/healthz", "/static/*", "/login", "/logout", "/shared"}

func TestEveryRouteButAFewNeedsTheToken(t *testing.T) {
	t.Parallel()
	s, routes := newServer(t), 0
	Check(chi.Walk(s.router, func(method, route string, _ http.Handler, _ ...func(http.Handler) http.Handler) error {
		if !slices.Contains(publicRoutes, route) {
			routes++
			for _, credential := range []string{"", "Bearer ", "Bearer wrong", "Basic " + token} {
				s.expect(s.send(method, route, nil, "Authorization", credential), 401)
			}
		}
		return nil
	}))
	if routes < 20 {
		t.Errorf("walked only %d routes", routes)
	}
	s.expect(s.send("GET", "/healthz", nil, "Authorization", ""), 200)
}

func TestLoginSetsACookieAndStaysOnTheSite(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	s.expect(s.send("GET", "/login?token=wrong", nil), 401, "not this server")
	var cookie *http.Cookie
	for next, want := range map[string]string{
		"/jobs/abc": "/jobs/abc", "": "/", "//other.example": "/", `/\other.example`: "/", "https://other.example": "/",
		"/docs/search?q=a+b": "/docs/search?q=a+b",
	} {
		r := s.send("GET", "/login?token="+token+"&next="+url.QueryEscape(next), nil)
		cookie = Must(http.ParseSetCookie(r.header.Get("Set-Cookie")))
		if r.header.Get("Location") != want || !cookie.HttpOnly || cookie.SameSite != http.SameSiteLaxMode ||
			strings.Contains(cookie.Value, token) {
			t.Errorf("next=%s gave %v", next, r.header)
		}
	}
	page := s.send("GET", "/jobs", nil, "Authorization", "", "Cookie", cookie.Name+"="+cookie.Value)
	s.expect(page, 200, "No jobs yet")
	if policy := page.header.Get("Content-Security-Policy"); !strings.Contains(policy, "script-src 'self';") {
		t.Errorf("policy %q", policy)
	}
	s.expect(s.send("GET", "/jobs", nil, "Authorization", "", "Cookie", cookie.Name+"=guess"), 401, "Sign in")
}

func TestOnlyKnownHostsAreAnswered(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	for _, host := range []string{"localhost:1", "[::1]:1", "forecasts.example"} {
		s.expect(s.send("GET", "/api/v1/jobs", nil, "Host", host), 200)
	}
	for _, host := range []string{"other.example", "localhost.other.example", "192.0.2.1"} {
		s.expect(s.send("GET", "/api/v1/jobs", nil, "Host", host), 403, "--allow-host")
	}
}

func TestOtherSitesCannotActOrListen(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	job := s.submit(Catchment(0, 100))
	for origin, allowed := range map[string]bool{
		s.URL: true, "https://friend.example": true, "https://other.example": false, "null": false,
	} {
		posted := s.send("POST", "/api/v1/datasets", Catchment(0, 30), "Origin", origin)
		dialled, _ := s.dial("/jobs/"+job.ID+"/stream", "Origin", origin)
		if allowed && (posted.status != 201 || dialled != 101) ||
			!allowed && (posted.status != 403 || dialled != 403 || !strings.Contains(posted.body, "--allow-origin")) {
			t.Errorf("from %s: a post gave %d and a websocket %d", origin, posted.status, dialled)
		}
	}
}
