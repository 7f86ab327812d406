package web

import (
	"net/http"
	"strings"
	"testing"

	"github.com/prequel/prequel/internal/catalog"
	. "github.com/prequel/prequel/internal/fixture"
	"github.com/prequel/prequel/store"
)

func TestAJobIsEstimatedAndRefusedBeyondTheLimits(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	data := "dataset=" + call[store.Dataset](s, "POST", "/datasets", Catchment(0, 1000)).ID
	small := call[catalog.Estimate](s, "POST", "/jobs/estimate", Quick(data, "thin=100"))
	large := call[catalog.Estimate](s, "POST", "/jobs/estimate", Quick(data, "thin=100", "islands=20"))
	sweep := call[catalog.Estimate](s, "POST", "/experiments/estimate",
		object{"settings": Quick(data, "thin=100"), "seeds": []int{1, 2, 3}})
	if large.CoreSeconds < 5*small.CoreSeconds || large.MemoryBytes <= small.MemoryBytes ||
		sweep.CoreSeconds != 3*small.CoreSeconds || !strings.Contains(small.Summary, "2 threads") {
		t.Errorf("%+v, %+v and %+v", small, large, sweep)
	}
	for _, path := range []string{"/api/v1/jobs", "/api/v1/jobs/estimate"} {
		s.expect(s.send("POST", path, Quick(data, "hidden=128", "chains=20")), 422, "--max-memory")
		s.expect(s.send("POST", path, Quick(data, "thin=10000", "batch=60000")), 422, "--max-core-hours")
	}
	s.expect(s.send("GET", "/api/v1/jobs", nil), 200, `"jobs":[]`)
}

func TestMetricsCountJobsAndRequestsByRoute(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	s.finish(s.submit(Catchment(0, 150)))
	s.expect(s.send("GET", "/metrics", nil), 200, `prequel_jobs{state="succeeded"} 1`,
		`prequel_jobs{state="failed"} 0`, "prequel_episodes 3",
		`prequel_http_request_duration_seconds_count{route="/api/v1/jobs",status="202"} 1`, `route="/api/v1/jobs/{id}"`)
}

// A proxy may pass the public host on, or put its own in its place.
func TestThePublicAddressWorksThroughAProxy(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	job := s.submit(Catchment(0, 100))
	for _, host := range []string{"public.example:8443", "localhost"} {
		status, _ := s.dial("/jobs/"+job.ID+"/stream", "Host", host, "Origin", "https://public.example:8443")
		if status != 101 {
			t.Errorf("a websocket to %s gave %d", host, status)
		}
	}
	cookie := Must(http.ParseSetCookie(s.send("GET", "/login?token="+token, nil).header.Get("Set-Cookie")))
	if !cookie.Secure {
		t.Errorf("%v", cookie)
	}
}
