package web

import (
	"encoding/json"
	"math"
	"strings"
	"testing"

	webhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/prequel/prequel/alert"
	"github.com/prequel/prequel/catalog"
	"github.com/prequel/prequel/handlers"
	. "github.com/prequel/prequel/internal/fixture"
	"github.com/prequel/prequel/store"
)

// river is a job that follows 200 days, with little rain to come.
func (s server) river(overrides ...string) store.Job {
	d := call[store.Dataset](s, "POST", "/datasets", River(200, 1, 1, 1))
	return s.finish(call[store.Job](s, "POST", "/jobs", RiverSettings(d.ID, overrides...)))
}

func (s server) feed(job store.Job, file []byte) {
	call[any](s, "POST", "/datasets/"+job.Dataset+"/rows", file)
	s.finish(job)
}

type addedAlert struct {
	ID, Secret string
	path       string
}

func (s server) addAlert(job store.Job, rule fields) addedAlert {
	a := call[addedAlert](s, "POST", "/jobs/"+job.ID+"/alerts", rule)
	a.path = "/jobs/" + job.ID + "/alerts/" + a.ID
	return a
}

func (s server) awaitAlert(added addedAlert, state store.AlertState) (a store.Alert) {
	Eventually("the alert to be "+string(state), func() bool {
		a = call[store.Alert](s, "GET", added.path, nil)
		return a.State == state
	})
	return a
}

func noticeOf(v Visit) (n alert.Notice) {
	Check(json.Unmarshal(v.Body, &n))
	return n
}

type board struct {
	Forecasts       []catalog.BoardEntry
	Count, Concerns int
}

func TestAFloodIsToldOnceAndInOrderThoughTheReceiverIsDown(t *testing.T) {
	s := newServer(t)
	calm, job := s.river("name=Avon"), s.river("name=Wye <!channel>")
	a := s.addAlert(job, fields{"above": 40, "webhook": s.outside.Answer("/hooks/flood", 503)})
	s.feed(job, River(201, 1, 22, 1))
	refused := s.outside.AwaitVisits("/hooks/flood", 503, 1)[0]

	entries := call[board](s, "GET", "/forecasts", nil).Forecasts
	if len(entries) != 2 || entries[0].Job != job.ID || len(entries[0].Alerts) != 1 || entries[1].Job != calm.ID {
		t.Errorf("the board has %+v", entries)
	}
	s.feed(job, River(202, 22, 1, 1))
	s.expect(s.send("GET", "/metrics", nil), 200, "prequel_alerts_firing 1", "prequel_messages_undelivered 1")
	s.feed(job, River(202, 1, 1, 1))
	if got := s.awaitAlert(a, store.Resolved); got.Undelivered != 2 || !strings.Contains(got.DeliveryError, "503") {
		t.Errorf("got %+v", got)
	}

	s.outside.Answer("/hooks/flood", 200)
	Eventually("delivery", func() bool { return s.awaitAlert(a, store.Resolved).Undelivered == 0 })
	visits := s.outside.AwaitVisits("/hooks/flood", 200, 2)
	fired := noticeOf(visits[0])
	if len(visits) != 2 || fired.State != "firing" || *fired.Chance < 0.9 || noticeOf(visits[1]).State != "resolved" {
		t.Fatalf("%d messages, of which the first is %+v", len(visits), fired)
	}
	if !strings.Contains(fired.Text, "highest at "+Day(202)+".") || strings.Contains(fired.Text, "<!channel>") ||
		fired.URL != "https://public.example:8443/jobs/"+job.ID {
		t.Errorf("got %+v", fired)
	}
	if id := webhooks.HeaderWebhookID; refused.Header.Get(id) != visits[0].Header.Get(id) {
		t.Error("a message was sent again under another id")
	}
	if err := Must(webhooks.NewWebhook(a.Secret)).Verify(visits[0].Body, visits[0].Header); err != nil {
		t.Error(err)
	}
	if strings.Contains(s.send("GET", handlers.APIPrefix+a.path, nil).body, a.Secret) {
		t.Error("the secret is shown again")
	}
}

func TestASurprisingReadingFiresAndIsListed(t *testing.T) {
	s := newServer(t)
	job := s.river()
	a := s.addAlert(job, fields{"surprise": 0.001})
	s.feed(job, withFlow(River(201, 1, 1, 1), 200, "90"))
	if text := s.awaitAlert(a, store.Firing).Cases[0].Text; !strings.Contains(text, Day(200)+", flow was 90") {
		t.Error(text)
	}
	surprises := recordsOf(s.download(job, "surprises.csv"))
	const mostByChance = 8 // Of 200 readings, 2 are expected in the two tails.
	if last := surprises[len(surprises)-1]; last["time"] != midnight(200) || len(surprises) > mostByChance {
		t.Errorf("got %v", surprises)
	}
	s.feed(job, withFlow(River(215, 1, 1, 1), 200, "90"))
	s.feed(job, withFlow(River(216, 1, 1, 1), 200, "90"))
	s.awaitAlert(a, store.Resolved)
}

func TestSilenceAndFailureFire(t *testing.T) {
	s := newServer(t)
	job := s.river()
	stale := s.addAlert(job, fields{"stale_after": "PT3S", "webhook": s.outside.URL + "/hooks/stale"})
	failure := s.addAlert(job, fields{"failure": true})
	s.setSource(job.Dataset, fields{"location": s.outside.Answer("/open/flow.csv", 500)})
	s.fetch(job.Dataset)
	if text := s.awaitAlert(failure, store.Firing).Cases[0].Text; !strings.Contains(text, "500") {
		t.Error(text)
	}
	s.awaitAlert(stale, store.Firing)
	s.outside.Publish("/open/flow.csv", River(201, 1, 1, 1))
	s.fetch(job.Dataset)
	s.awaitAlert(failure, store.Resolved)
	if n := noticeOf(s.outside.AwaitVisits("/hooks/stale", 200, 2)[1]); n.State != "resolved" {
		t.Errorf("got %+v", n)
	}

	s.feed(job, River(201, 1, 200, 1))
	if text := s.awaitAlert(failure, store.Firing).Cases[0].Text; !strings.Contains(text, "understate") {
		t.Error(text)
	}
	s.feed(job, River(201, 1, 1, 1))
	s.awaitAlert(failure, store.Resolved)

	s.feed(job, River(204)) // It has no more rain to come.
	if text := s.awaitAlert(failure, store.Firing).Cases[0].Text; !strings.Contains(text, "no forecast") {
		t.Error(text)
	}
}

func TestARuleIsCheckedTriedAndTested(t *testing.T) {
	s := newServer(t)
	job := s.river()
	path := handlers.APIPrefix + "/jobs/" + job.ID + "/alerts"
	for says, rule := range map[string]fields{
		"exactly one": {"above": 1, "below": 0}, "chance goes with": {"failure": true, "chance": 0.2},
		"depth": {"above": 1, "target": "depth"}, "--smtp": {"above": 1, "email": "a@example.org"},
	} {
		if r := s.send("POST", path, rule); r.status/100 != 4 || !strings.Contains(r.body, says) {
			t.Errorf("%v gave %d %s", rule, r.status, r.body)
		}
	}
	s.expect(s.send("POST", path, fields{"above": 1, "webhook": s.outside.URL + "/other"}), 403, "--allow-webhook")

	// The rain is known, and explains all but a thirtieth of the flow's variance.
	r := call[alert.Rehearsal](s, "POST", "/jobs/"+job.ID+"/alerts/backtest", fields{"above": 40})
	if r.Fired < 5 || r.Fired-r.Rightly > 2 || r.Missed > 2 || !strings.Contains(r.Text, "forecast perfectly") {
		t.Errorf("got %+v", r)
	}

	a := s.addAlert(job, fields{"above": 40, "webhook": s.outside.Answer("/hooks/chat", 404)})
	s.expect(s.send("POST", handlers.APIPrefix+a.path+"/test", nil), 409, "404")
	s.outside.Answer("/hooks/chat", 200)
	s.expect(s.send("POST", handlers.APIPrefix+a.path+"/test", nil), 204)
	if n := noticeOf(s.outside.AwaitVisits("/hooks/chat", 200, 1)[0]); n.State != "test" {
		t.Errorf("got %+v", n)
	}
	s.awaitAlert(a, store.Quiet)
}

func TestAChangeIsPutDownToItsCause(t *testing.T) {
	s := newServer(t)
	job := s.river()
	path := "/jobs/" + job.ID + "/changes"
	s.expect(s.send("GET", handlers.APIPrefix+path, nil), 409, "nothing_earlier")
	meanOf := func(lead int) float64 { return numberOf(recordsOf(s.download(job, "forecast.csv"))[lead]["mean"]) }
	before := meanOf(2)
	s.feed(job, River(201, 1, 11, 1))
	c := call[catalog.Changes](s, "GET", path, nil).Changes[0]
	if len(c.Times) != 2 || c.Times[1] != midnight(202) {
		t.Fatalf("got %+v", c)
	}
	// Ten more of rain bring twenty more of flow. The tolerance is that of a slope learned from 200 days.
	if math.Abs(c.Inputs[1]-20) > 2 || c.Inputs[0] != 0 || math.Abs(c.Observations[1])+math.Abs(c.Learning[1]) > 1 {
		t.Errorf("got %+v", c)
	}
	if sum := c.Observations[1] + c.Inputs[1] + c.Learning[1]; math.Abs(before+sum-meanOf(1)) > 1e-3 {
		t.Errorf("%g and %g do not make %g", before, sum, meanOf(1))
	}
	entry := call[board](s, "GET", "/forecasts", nil).Forecasts[0]
	if !entry.UpToDate || math.Abs(float64(entry.Mean[1])-meanOf(1)) > 0.5 {
		t.Errorf("the board has %+v", entry)
	}
}
