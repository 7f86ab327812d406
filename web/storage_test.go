package web

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/prequel/prequel/engine"
	"github.com/prequel/prequel/handlers"
	"github.com/prequel/prequel/internal/admission"
	"github.com/prequel/prequel/internal/catalog"
	. "github.com/prequel/prequel/internal/fixture"
	"github.com/prequel/prequel/store"
)

func TestAHistorySaysWhoMadeEachVersion(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	id := call[store.Dataset](s, "POST", "/datasets", River(50)).ID
	logger := call[granted](s, "POST", "/tokens", fields{"name": "Logger", "scope": "append", "dataset": id})
	s.expect(s.sendAs(logger, "POST", "/datasets/"+id+"/rows", River(51)), 200)
	s.setSource(id, fields{"location": s.outside.Publish("/open/flow.csv", River(52))})
	call[any](s, "POST", "/datasets/"+id+"/rollback", nil)
	var makers string
	for _, v := range call[struct{ Versions []store.Version }](s, "GET", "/datasets/"+id+"/versions", nil).Versions {
		makers += fmt.Sprint(v.MadeBy, v.TokenName, " ")
	}
	if makers != "owner source tokenLogger owner " {
		t.Errorf("the makers are %s", makers)
	}
	s.expect(s.send("GET", "/datasets/"+id, nil), 200, "The token “Logger”", "Its source")
	reader := call[granted](s, "POST", "/tokens", fields{"name": "Report", "scope": "read"})
	r := s.sendAs(reader, "GET", "/datasets/"+id+"/versions", nil)
	if r.status != 200 || strings.Contains(r.body, "Logger") {
		t.Errorf("a lesser token gets %d %s", r.status, r.body)
	}
}

func TestAJobGoesOnAsBeforeOnceItsPastIsPruned(t *testing.T) {
	t.Parallel()
	Slow(t)
	s := newServer(t)
	job := s.river("episode=20")
	for day := 201; day <= 203; day++ {
		s.feed(job, River(day, 1, 1, 1))
	}
	time.Sleep(1100 * time.Millisecond)
	before := call[store.Usage](s, "GET", "/storage", nil)
	request := catalog.PruneRequest{OlderThan: "PT1S", Drop: []string{"uploads", "checkpoints", "issued"}, DryRun: true}
	foreseen := call[catalog.Pruned](s, "POST", "/storage/prune", request)
	request.DryRun = false
	pruned := call[catalog.Pruned](s, "POST", "/storage/prune", request)
	after := call[store.Usage](s, "GET", "/storage", nil)
	if pruned.Uploads != foreseen.Uploads || pruned.Uploads.Count != 3 || pruned.Issued.Count != 3 ||
		before.Jobs[0].Checkpoints-after.Jobs[0].Checkpoints != foreseen.Checkpoints.Bytes {
		t.Errorf("foresaw %+v, dropped %+v, and went from %+v to %+v", foreseen, pruned, before, after)
	}
	s.expect(s.send("GET", handlers.APIPrefix+"/datasets/"+job.Dataset+"/uploads/2", nil), 409, "pruned")
	request.OlderThan = "old"
	s.expect(s.send("POST", handlers.APIPrefix+"/storage/prune", request), 422, "older_than")

	call[any](s, "POST", "/datasets/"+job.Dataset+"/rollback", nil)
	corrected := withFlow(River(204, 1, 1, 1), 50, "12")
	call[any](s, "POST", "/datasets/"+job.Dataset+"/rows?revise=true", corrected)
	s.finish(job)
	same := call[fields](s, "GET", "/jobs/"+job.ID, nil)["settings"].(map[string]any)
	same["dataset"] = call[store.Dataset](s, "POST", "/datasets", corrected).ID
	fresh := s.finish(call[store.Job](s, "POST", "/jobs", same))
	if s.download(job, "forecast.csv") != s.download(fresh, "forecast.csv") {
		t.Error("the forecast is not that of a fresh job")
	}
	s.download(job, "bundle.zip")
}

func TestACrowdedLinkIsTurnedAwayAndHoldsUpNoOneElse(t *testing.T) {
	t.Parallel()
	Slow(t)
	const crowd, served = 50, 2 + admission.MostWaiting
	s := newServer(t)
	job := s.river()
	share := call[granted](s, "POST", "/jobs/"+job.ID+"/shares", fields{})
	// The link's first readers keep their places until the test lets them go.
	linked := store.WithCaller(t.Context(), store.Caller{Kind: store.TokenCaller, Grant: store.Grant{ID: share.ID}})
	release := s.occupy(linked, job, 2)
	replies := make(chan response, crowd)
	for i := range crowd - 2 {
		go func() {
			path := fmt.Sprintf("/jobs/%s/files/totals.csv?quantile=0.%03d", job.ID, 10+i)
			replies <- s.sendAs(share, "GET", path, nil)
		}()
	}
	for range crowd - served {
		if r := <-replies; r.status != http.StatusTooManyRequests || r.header.Get("Retry-After") == "" {
			t.Errorf("got %d %s", r.status, r.body)
		}
	}
	call[catalog.Forecast](s, "POST", "/jobs/"+job.ID+"/forecast", nil)
	release()
	for range admission.MostWaiting {
		s.expect(<-replies, 200, "q0.5")
	}
}

// occupy holds some of a caller's places, as slow requests would.
func (s server) occupy(caller context.Context, job store.Job, places int) (release func()) {
	released := make(chan struct{})
	var entered, left sync.WaitGroup
	entered.Add(places)
	for range places {
		left.Go(func() {
			Check(s.catalog.Read(caller, job.ID, func(*engine.Job, store.Archive) error {
				entered.Done()
				<-released
				return nil
			}))
		})
	}
	entered.Wait()
	return func() {
		close(released)
		left.Wait()
	}
}
