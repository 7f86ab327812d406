package web

import (
	"cmp"
	"log/slog"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/go-chi/chi/v5"
	"github.com/go-chi/chi/v5/middleware"
	"github.com/gorilla/websocket"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	dto "github.com/prometheus/client_model/go"

	"github.com/prequel/prequel/engine"
	"github.com/prequel/prequel/handlers"
	"github.com/prequel/prequel/store"
)

// monitor logs requests and keeps the Prometheus metrics.
type monitor struct {
	*handlers.Handlers
	store    *store.Store
	registry *prometheus.Registry

	requests                          *prometheus.HistogramVec
	jobs                              *prometheus.GaugeVec
	streams, leased, episodes, stored prometheus.Gauge
	firing, unjudged                  prometheus.Gauge
	undelivered, refusing             prometheus.Gauge
	disk, diskFree                    *prometheus.GaugeVec

	// scraping keeps one scrape from seeing the gauges of sources and readings while another fills them.
	scraping                              sync.Mutex
	sourceAge, sourceFailures, readingAge *prometheus.GaugeVec
}

func newMonitor(db *store.Store, h *handlers.Handlers) *monitor {
	m := &monitor{Handlers: h, store: db, registry: prometheus.NewRegistry()}
	m.registry.MustRegister(collectors.NewGoCollector(),
		collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	add := promauto.With(prometheus.WrapRegistererWithPrefix("prequel_", m.registry))
	gauge := func(name, help string) prometheus.Gauge {
		return add.NewGauge(prometheus.GaugeOpts{Name: name, Help: help})
	}
	m.requests = add.NewHistogramVec(prometheus.HistogramOpts{
		Name: "http_request_duration_seconds", Help: "Requests to this server, but for websockets.",
	}, []string{"route", "status"})
	m.jobs = add.NewGaugeVec(prometheus.GaugeOpts{Name: "jobs", Help: "Jobs in the database."}, []string{"state"})
	m.streams, m.leased = gauge("websockets", "Open on this server."), gauge("jobs_leased", "Jobs that a worker is at.")
	m.episodes, m.stored = gauge("episodes", "Finished episodes of the jobs in the database."),
		gauge("database_bytes", "The size of the database.")
	m.disk = add.NewGaugeVec(prometheus.GaugeOpts{
		Name: "disk_state", Help: "1 for the state that the database's disk is in.",
	}, []string{"state"})
	m.diskFree = add.NewGaugeVec(prometheus.GaugeOpts{
		Name: "disk_free_bytes", Help: "The room on a SQLite file's disk.",
	}, nil)
	m.firing = gauge("alerts_firing", "Alerts that fire for some series.")
	m.unjudged = gauge("alerts_unjudged", "Alerts that cannot be judged, in whole or in part.")
	m.refusing = gauge("receivers_refusing", "Webhooks and addresses that did not get their last message.")
	m.readingAge = add.NewGaugeVec(prometheus.GaugeOpts{
		Name: "reading_age_seconds", Help: "The time since a following job last took in a new reading.",
	}, []string{"job_id"})
	m.undelivered = gauge("messages_undelivered", "Messages of alerts that are still to be delivered.")
	m.sourceAge = add.NewGaugeVec(prometheus.GaugeOpts{
		Name: "source_age_seconds", Help: "The time since a source was last fetched with success, or else was set.",
	}, []string{"dataset"})
	m.sourceFailures = add.NewGaugeVec(prometheus.GaugeOpts{
		Name: "source_failures", Help: "The fetches of a source that have failed in a row.",
	}, []string{"dataset"})
	add.NewGauge(prometheus.GaugeOpts{
		Name: "build_info", Help: "Always 1.", ConstLabels: prometheus.Labels{"version": engine.Version()},
	}).Set(1)
	return m
}

// observe logs no query, since that of a login holds the token. Reads that succeed are logged only for debugging.
func (m *monitor) observe(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		start := time.Now()
		recorder := middleware.NewWrapResponseWriter(w, r.ProtoMajor)
		streaming := websocket.IsWebSocketUpgrade(r)
		if streaming {
			m.streams.Inc()
			defer m.streams.Dec()
		}
		next.ServeHTTP(recorder, r)
		status := recorder.Status()
		took := time.Since(start)
		level := slog.LevelInfo
		if streaming && status == 0 {
			return
		}
		status = cmp.Or(status, http.StatusOK)
		if r.Method == http.MethodGet && status < 400 {
			level = slog.LevelDebug
		}
		m.requests.WithLabelValues(chi.RouteContext(r.Context()).RoutePattern(), strconv.Itoa(status)).
			Observe(took.Seconds())
		m.Log.Log(r.Context(), level, "request", "method", r.Method, "path", r.URL.Path, "status", status, "seconds",
			took.Round(time.Millisecond).Seconds())
	})
}

func (m *monitor) metrics(w http.ResponseWriter, r *http.Request) {
	census, err := m.store.Census(r.Context())
	if err != nil {
		m.Fail(w, r, err)
		return
	}
	gather := prometheus.GathererFunc(func() ([]*dto.MetricFamily, error) {
		m.scraping.Lock()
		defer m.scraping.Unlock()
		m.record(census)
		return m.registry.Gather()
	})
	promhttp.HandlerFor(gather, promhttp.HandlerOpts{}).ServeHTTP(w, r)
}

func (m *monitor) record(census store.Census) {
	for state, n := range census.Jobs {
		m.jobs.WithLabelValues(string(state)).Set(float64(n))
	}
	m.leased.Set(float64(census.Leased))
	m.episodes.Set(float64(census.Episodes))
	m.stored.Set(float64(census.Bytes))
	for _, state := range []store.DiskState{store.DiskOK, store.DiskLow, store.DiskFull} {
		m.disk.WithLabelValues(string(state)).Set(0)
	}
	m.disk.WithLabelValues(string(census.Disk.State)).Set(1)
	if free := census.Disk.FreeBytes; free != nil {
		m.diskFree.WithLabelValues().Set(float64(*free))
	}
	m.firing.Set(float64(census.Firing))
	m.undelivered.Set(float64(census.Undelivered))
	m.unjudged.Set(float64(census.Unjudged))
	m.refusing.Set(float64(census.Refusing))
	m.readingAge.Reset()
	for _, age := range census.Readings {
		m.readingAge.WithLabelValues(age.Job).Set(float64(age.Millis) / 1000)
	}
	m.sourceAge.Reset()
	m.sourceFailures.Reset()
	for _, src := range census.Sources {
		m.sourceAge.WithLabelValues(src.Dataset).Set(float64(src.AgeMillis) / 1000)
		m.sourceFailures.WithLabelValues(src.Dataset).Set(float64(src.Failures))
	}
}
