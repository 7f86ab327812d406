package web

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/go-chi/chi/v5"
	"github.com/gorilla/websocket"
	"go.uber.org/goleak"

	"github.com/prequel/prequel/engine"
	"github.com/prequel/prequel/engine/kind"
	"github.com/prequel/prequel/engine/parallel"
	"github.com/prequel/prequel/handlers"
	"github.com/prequel/prequel/internal/alert"
	"github.com/prequel/prequel/internal/allow"
	"github.com/prequel/prequel/internal/catalog"
	. "github.com/prequel/prequel/internal/fixture"
	"github.com/prequel/prequel/internal/grants"
	"github.com/prequel/prequel/internal/gym"
	"github.com/prequel/prequel/internal/source"
	"github.com/prequel/prequel/internal/worker"
	"github.com/prequel/prequel/store"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const token = "the-token"

// server is the whole service on a port of its own.
type server struct {
	*testing.T
	*httptest.Server
	router  chi.Router
	logPath string
	store   *store.Store
	catalog *catalog.Catalog
	// outside is where it may fetch from and post to, and inbox a folder that it may read.
	outside *Site
	inbox   string
}

var limits = engine.Limits{MemoryBytes: 1 << 30, CoreHours: 100}

func newServer(t *testing.T) server { return newMailingServer(t, nil) }

func newMailingServer(t *testing.T, mailer *alert.Mailer) server {
	logFile := Must(os.Create(filepath.Join(t.TempDir(), "log")))
	db := Must(store.Open(t.Context(), Database(t)))
	log := slog.New(slog.NewTextHandler(io.MultiWriter(t.Output(), logFile), nil))
	jobs := catalog.New(db, parallel.NewPool(2), limits,
		kind.Registered{Environments: gym.NewRegistry(nil, "", 0)})
	config := Config{
		Token: token, Hosts: []string{"Forecasts.example:443"}, Origins: []string{"https://friend.example"},
		Public: Must(url.Parse("https://public.example:8443")),
	}
	outside := NewSite(t)
	inbox := t.TempDir()
	sources := source.Sources{Store: db, Catalog: jobs}
	sources.Allowed = Must(allow.New("--allow-source", []string{outside.URL + "/open/", inbox}))
	alerts := alert.Alerts{Store: db, Catalog: jobs, Log: log, Site: config.Public, Mailer: mailer}
	alerts.Allowed = Must(allow.New("--allow-webhook", []string{outside.URL + "/hooks/"}))
	router := Must(NewRouter(config, db, &handlers.Handlers{
		Catalog: jobs, Sources: sources, Alerts: alerts, Log: log, Public: config.Public,
		Tokens: grants.Tokens{Tokens: Must(db.TokensUnder(t.Context(), token)), Catalog: jobs},
	}))
	s := server{t, httptest.NewServer(router), router, logFile.Name(), db, jobs, outside, inbox}
	s.Client().CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }

	ctx, stop := context.WithCancel(context.Background())
	var running sync.WaitGroup
	services := worker.Services{Store: db, Catalog: jobs, Sources: sources, Alerts: alerts, Log: log}
	running.Go(func() { Check(worker.Run(ctx, services, worker.DefaultConfig(2))) })
	t.Cleanup(func() {
		s.Close()
		stop()
		running.Wait()
		Check(db.Close())
		Check(logFile.Close())
	})
	return s
}

type response struct {
	status int
	header http.Header
	body   string
}

func headersOf(pairs []string) http.Header {
	header := http.Header{"Authorization": {"Bearer " + token}}
	for i := 0; i < len(pairs); i += 2 {
		header.Set(pairs[i], pairs[i+1])
	}
	return header
}

// send sends bytes as they are and any other body as JSON. The token goes too, unless a header overrides it.
func (s server) send(method, path string, body any, headers ...string) response {
	data, isBytes := body.([]byte)
	if !isBytes && body != nil {
		data = Must(json.Marshal(body))
	}
	request := Must(http.NewRequestWithContext(s.Context(), method, s.URL+path, bytes.NewReader(data)))
	request.Header = headersOf(headers)
	request.Host = request.Header.Get("Host")
	reply, err := s.Client().Do(request)
	Check(err)
	defer func() { Check(reply.Body.Close()) }()
	return response{reply.StatusCode, reply.Header, string(Must(io.ReadAll(reply.Body)))}
}

// call makes an API call that must succeed.
func call[T any](s server, method, path string, body any, headers ...string) (value T) {
	s.Helper()
	r := s.send(method, handlers.APIPrefix+path, body, headers...)
	if r.status >= 300 {
		s.Fatalf("%s %s: %d %s", method, path, r.status, r.body)
	}
	Check(json.Unmarshal([]byte(r.body), &value))
	return value
}

func (s server) submit(file []byte, overrides ...string) store.Job {
	d := call[store.Dataset](s, "POST", "/datasets", file)
	return call[store.Job](s, "POST", "/jobs", Quick(append(overrides, "dataset="+d.ID)...))
}

func (s server) finish(job store.Job) store.Job {
	s.Helper()
	Eventually("the job to end", func() bool {
		job = call[store.Job](s, "GET", "/jobs/"+job.ID, nil)
		return !job.State.Active()
	})
	if job.State != store.Succeeded {
		s.Fatalf("%+v", job)
	}
	return job
}

// dial returns the status of a websocket's handshake, and the connection if it opened.
func (s server) dial(path string, headers ...string) (int, *websocket.Conn) {
	conn, reply, err := websocket.DefaultDialer.Dial("ws"+strings.TrimPrefix(s.URL, "http")+handlers.APIPrefix+path,
		headersOf(headers))
	if err == nil {
		s.Cleanup(func() { _ = conn.Close() })
	}
	Check(reply.Body.Close())
	return reply.StatusCode, conn
}

func (s server) expect(r response, status int, says ...string) {
	s.Helper()
	for _, part := range append(says, "") {
		if r.status != status || !strings.Contains(r.body, part) {
			s.Errorf("got %d %.300s\nwant %d with %q", r.status, r.body, status, part)
			return
		}
	}
}
