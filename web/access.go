package web

import (
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/a-h/templ"

	"github.com/prequel/prequel/handlers"
	"github.com/prequel/prequel/templates"
)

// access admits those who have the token: programs as a bearer token, browsers by a cookie.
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

func (a access) admits(r *http.Request) bool {
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return same(token, a.token)
	}
	cookie, err := r.Cookie(a.cookieName)
	return err == nil && same(cookie.Value, a.cookieValue)
}

func (a access) require(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if a.admits(r) {
			next.ServeHTTP(w, r)
			return
		}
		w.Header().Set("WWW-Authenticate", "Bearer")
		if handlers.IsAPI(r) {
			handlers.WriteProblem(w, http.StatusUnauthorized,
				"send the header \"Authorization: Bearer TOKEN\", with the token that the server printed when it "+
					"started or was given with --token")
			return
		}
		signIn(w, r, r.URL.Path, false)
	})
}

func signIn(w http.ResponseWriter, r *http.Request, next string, refused bool) {
	templ.Handler(templates.SignIn(next, refused), templ.WithStatus(http.StatusUnauthorized)).ServeHTTP(w, r)
}

// ownPage matches the paths that a login may lead to. None of them can name another site.
var ownPage = regexp.MustCompile(`^(/[a-z0-9]+)+$`)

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
