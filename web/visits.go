package web

import (
	"bytes"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/a-h/templ"

	"github.com/prequel/prequel/templates"
)

// problemsAsPages words the API's problems for a person who has followed a link to it, as to a file that a job lacks.
func problemsAsPages(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet || !strings.HasPrefix(r.Header.Get("Accept"), "text/html") {
			next.ServeHTTP(w, r)
			return
		}
		catcher := &problemCatcher{ResponseWriter: w}
		next.ServeHTTP(catcher, r)
		if catcher.status == 0 {
			return
		}
		var problem struct{ Detail string }
		_ = json.Unmarshal(catcher.body.Bytes(), &problem) // This server wrote it.
		templ.Handler(templates.NoDownload(problem.Detail), templ.WithStatus(catcher.status)).ServeHTTP(w, r)
	})
}

// problemCatcher holds back an answer that is a problem, and passes any other on.
type problemCatcher struct {
	http.ResponseWriter
	status int // 0 unless it is a problem
	body   bytes.Buffer
}

func (c *problemCatcher) WriteHeader(status int) {
	if strings.HasPrefix(c.Header().Get("Content-Type"), "application/problem+json") {
		c.status = status
		return
	}
	c.ResponseWriter.WriteHeader(status)
}

func (c *problemCatcher) Write(data []byte) (int, error) {
	if c.status != 0 {
		return c.body.Write(data)
	}
	return c.ResponseWriter.Write(data)
}

// Unwrap serves http.ResponseController.
func (c *problemCatcher) Unwrap() http.ResponseWriter { return c.ResponseWriter }
