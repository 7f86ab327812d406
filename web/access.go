package web

import (
	"cmp"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/a-h/templ"
	"github.com/go-chi/chi/v5"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/handlers"
	"github.com/prequel/prequel/store"
	"github.com/prequel/prequel/templates"
)

// access admits those who have the server's token: programs as a bearer token, browsers by a cookie. Other tokens
// reach only their openRoutes.
type access struct {
	token string
	// Cookies ignore ports, so the name keeps two servers on one host apart.
	cookieName, cookieValue string
	behindTLS               bool
}

func newAccess(config Config) access {
	token := config.Token
	derive := func(purpose string) string {
		sum := sha256.Sum256([]byte(purpose + token))
		return hex.EncodeToString(sum[:])
	}
	return access{
		token, "prequel_" + derive("name ")[:8], derive("cookie "),
		config.Public != nil && config.Public.Scheme == "https",
	}
}

func same(a, b string) bool { return subtle.ConstantTimeCompare([]byte(a), []byte(b)) == 1 }

func bearerToken(r *http.Request) (token string, isPresent bool) {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	return token, strings.EqualFold(scheme, "Bearer")
}

// withoutLinkedToken takes a share's token out of the query, where a link or an image has to give it.
func withoutLinkedToken(r *http.Request) (*http.Request, string) {
	query := r.URL.Query()
	token := query.Get("share")
	if token == "" {
		return r, ""
	}
	query.Del("share")
	r = r.Clone(r.Context())
	r.URL.RawQuery = query.Encode()
	return r, token
}

func (a access) isOwner(r *http.Request) bool {
	if token, isPresent := bearerToken(r); isPresent {
		return same(token, a.token)
	}
	cookie, err := r.Cookie(a.cookieName)
	return err == nil && same(cookie.Value, a.cookieValue)
}

// require guards some of a router's routes.
func (a access) require(router chi.Routes, h *handlers.Handlers) guard {
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			r, linked := withoutLinkedToken(r)
			if linked == "" && a.isOwner(r) {
				next.ServeHTTP(w, madeBy(r, store.Caller{Kind: store.OwnerCaller}))
				return
			}
			token, isPresent := bearerToken(r)
			if !isPresent && linked == "" {
				askForToken(w, r)
				return
			}
			g, err := h.Tokens.GrantOf(r.Context(), cmp.Or(linked, token))
			switch {
			case fault.KindOf(err) == fault.NotFound, err == nil && linked != "" && g.Scope != store.ShareScope:
				askForToken(w, r)
			case err != nil:
				h.Fail(w, r, err)
			case !reaches(g, router, r):
				handlers.WriteProblem(w, http.StatusForbidden, limitsInWords[g.Scope])
			default:
				next.ServeHTTP(w, madeBy(r, store.Caller{Kind: store.TokenCaller, Grant: g}))
			}
		})
	}
}

func madeBy(r *http.Request, caller store.Caller) *http.Request {
	return r.WithContext(store.WithCaller(r.Context(), caller))
}

func askForToken(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("WWW-Authenticate", "Bearer")
	if handlers.IsAPI(r) {
		handlers.WriteProblem(w, http.StatusUnauthorized,
			"send the header \"Authorization: Bearer TOKEN\", with the token that the server printed when it "+
				"started or was given with --token, or with another that has not been revoked")
		return
	}
	signIn(w, r, r.URL.RequestURI(), false)
}

func signIn(w http.ResponseWriter, r *http.Request, next string, refused bool) {
	templ.Handler(templates.SignIn(next, refused), templ.WithStatus(http.StatusUnauthorized)).ServeHTTP(w, r)
}

// ownPage matches the paths that a login may lead to. None of them can name another site.
var ownPage = regexp.MustCompile(`^(/[a-zA-Z0-9][\w.-]*)+(\?[\w.~%&=+-]*)?$`)

func (a access) login(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, 1<<16)
	token := strings.TrimSpace(r.FormValue("token"))
	next := r.FormValue("next")
	if link, err := url.Parse(token); err == nil && !same(token, a.token) && link.Query().Has("token") {
		token = link.Query().Get("token") // The whole printed link was pasted.
	}
	if !ownPage.MatchString(next) {
		next = "/"
	}
	if !same(token, a.token) {
		signIn(w, r, next, token != "")
		return
	}
	a.setCookie(w, r, a.cookieValue, 30*24*time.Hour)
	http.Redirect(w, r, next, http.StatusSeeOther)
}

// logout also has the browser forget what was typed into forms.
func (a access) logout(w http.ResponseWriter, r *http.Request) {
	a.setCookie(w, r, "", -time.Hour)
	w.Header().Set("Clear-Site-Data", `"storage"`)
	http.Redirect(w, r, "/", http.StatusSeeOther)
}

func (a access) setCookie(w http.ResponseWriter, r *http.Request, value string, life time.Duration) {
	http.SetCookie(w, &http.Cookie{
		Name: a.cookieName, Value: value, Path: "/", MaxAge: int(life.Seconds()),
		HttpOnly: true, SameSite: http.SameSiteLaxMode,
		Secure: a.behindTLS || r.Header.Get("X-Forwarded-Proto") == "https",
	})
}

// LoginURL signs a browser in and takes it to a page, or to the front page if that is empty.
func LoginURL(site *url.URL, token, page string) string {
	link := site.Scheme + "://" + site.Host + "/login?token=" + url.QueryEscape(token)
	if page != "" {
		link += "&next=" + page
	}
	return link
}
