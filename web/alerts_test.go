package web

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	webhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/prequel/prequel/engine/overview"
	"github.com/prequel/prequel/handlers"
	"github.com/prequel/prequel/internal/alert"
	"github.com/prequel/prequel/internal/catalog"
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
	t.Parallel()
	Slow(t)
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
	t.Parallel()
	Slow(t)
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
	t.Parallel()
	Slow(t)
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

	s.feed(job, River(204)) // It has no more rain to come.
	if text := s.awaitAlert(failure, store.Firing).Cases[0].Text; !strings.Contains(text, "no forecast") {
		t.Error(text)
	}
}

func TestAnUndoIsNoNewReading(t *testing.T) {
	t.Parallel()
	Slow(t)
	s := newServer(t)
	job := s.follow(gauges(200, 0))
	s.feed(job, []byte("date,gauge,level\n"+Day(200)+",Avon,10\n"+Day(200)+",Wye,10\n"))
	arrival := func() time.Time {
		call[any](s, "GET", "/jobs/"+job.ID+"/series", nil)
		return *Must(s.store.OverviewStamp(t.Context(), job.ID)).ArrivedAt
	}
	before := arrival()
	call[any](s, "POST", "/datasets/"+job.Dataset+"/rollback", nil)
	s.finish(job)
	if after := arrival(); !after.Equal(before) {
		t.Errorf("the newest reading came at %v, and after an undo at %v", before, after)
	}
	s.feed(job, []byte("date,gauge,level\n"+Day(200)+",Avon,11\n"))
	if after := arrival(); !after.After(before) {
		t.Errorf("the reading that took its place came at %v", after)
	}
}

func TestEachCauseOfAFailureIsToldAndAnUnusualInputIsNone(t *testing.T) {
	t.Parallel()
	Slow(t)
	s := newServer(t)
	job := s.river()
	s.feed(job, River(201, 1, 200, 1))
	hook := s.outside.URL + "/hooks/all"
	s.addAlert(job, fields{"failure": true, "webhook": hook})
	covered := s.addAlert(job, fields{"above": 4000, "webhook": hook})
	s.feed(job, River(204))
	s.outside.AwaitVisits("/hooks/all", 200, 1)
	s.setSource(job.Dataset, fields{"location": s.outside.Answer("/open/flow.csv", 500)})
	s.fetch(job.Dataset)
	s.awaitProblem(covered, "source failed")
	var causes []store.Cause
	for _, v := range s.outside.AwaitVisits("/hooks/all", 200, 2) {
		causes = append(causes, noticeOf(v).Cause)
	}
	if !slices.Equal(causes, []store.Cause{store.ForecastCause, store.SourceCause}) {
		t.Errorf("the messages are of %q", causes)
	}
}

func (s server) awaitProblem(added addedAlert, says string) {
	Eventually("the problem "+says, func() bool {
		return strings.Contains(call[store.Alert](s, "GET", added.path, nil).Problem, says)
	})
}

func TestARuleThatCannotBeJudgedSaysSo(t *testing.T) {
	t.Parallel()
	Slow(t)
	s := newServer(t)
	job := s.river()
	a := s.addAlert(job, fields{"above": 60, "webhook": s.outside.URL + "/hooks/flood"})
	s.feed(job, River(203))
	n := noticeOf(s.outside.AwaitVisits("/hooks/flood", 200, 1)[0])
	if n.State != "unjudged" || !strings.HasPrefix(n.Text, "[CANNOT BE JUDGED]") || !strings.Contains(n.Text, "rain") {
		t.Errorf("got %+v", n)
	}
	s.awaitProblem(a, "no forecast")
	s.expect(s.send("GET", "/metrics", nil), 200, "prequel_alerts_unjudged 1", "prequel_reading_age_seconds{")
	s.feed(job, River(203, 1, 1, 1))
	if n := noticeOf(s.outside.AwaitVisits("/hooks/flood", 200, 2)[1]); n.State != "judged" {
		t.Errorf("got %+v", n)
	}
	s.awaitAlert(a, store.Quiet)
}

func TestAFloodDoesNotResolveBecauseTheForecastStopsShortOfIt(t *testing.T) {
	t.Parallel()
	Slow(t)
	s := newServer(t)
	job := s.river("horizon=7")
	s.feed(job, River(200, 1, 1, 1, 1, 1, 25, 1))
	a := s.addAlert(job, fields{"above": 45, "chance": 0.3})
	s.awaitAlert(a, store.Firing)
	withdrawn := []byte(Header)
	for day := 202; day < 207; day++ {
		withdrawn = fmt.Appendf(withdrawn, "%s,,\n", Day(day))
	}
	call[any](s, "POST", "/datasets/"+job.Dataset+"/rows?blanks=erase&revise=true", withdrawn)
	s.awaitProblem(a, "only 2 of its 7 time steps")
	if held := call[store.Alert](s, "GET", a.path, nil); held.State != store.Firing {
		t.Errorf("without the storm's day it is %+v", held)
	}
	s.feed(job, River(200, 1, 1, 1, 1, 1, 1))
	s.awaitAlert(a, store.Resolved)
}

// gauges has two series of levels near 10, of which the second ends some days before the first.
func gauges(days, silent int) []byte {
	r := rand.New(rand.NewPCG(5, 6))
	file := []byte("date,gauge,level\n")
	for day := range days {
		file = fmt.Appendf(file, "%s,Avon,%.2f\n", Day(day), 10+r.NormFloat64())
		if level := 10 + r.NormFloat64(); day < days-silent {
			file = fmt.Appendf(file, "%s,Wye,%.2f\n", Day(day), level)
		}
	}
	return file
}

func (s server) follow(file []byte) store.Job {
	d := call[store.Dataset](s, "POST", "/datasets", file)
	return s.finish(call[store.Job](s, "POST", "/jobs", fields{"dataset": d.ID, "horizon": 3, "follow": true}))
}

func TestAReadingFiresThoughItIsDoubtedAndNoDoubtedOneResolves(t *testing.T) {
	t.Parallel()
	Slow(t)
	s := newServer(t)
	job := s.follow(gauges(200, 0))
	a := s.addAlert(job, fields{"above": 35, "series": "Avon", "webhook": s.outside.URL + "/hooks/flood"})
	read := func(day int, level string) {
		s.feed(job, []byte("date,gauge,level\n"+Day(day)+",Avon,"+level+"\n"))
	}
	read(200, "80")
	fired := noticeOf(s.outside.AwaitVisits("/hooks/flood", 200, 1)[0])
	if fired.State != "firing" || *fired.Reading != 80 || !strings.Contains(fired.Text, "was 80, which is above 35") {
		t.Errorf("got %+v", fired)
	}
	for i, step := range [][2]string{{"38", "was 38, which is above"}, {"-900", "was -900, and is in doubt"}} {
		read(201+i, step[0])
		Eventually("the reading "+step[0], func() bool {
			return strings.Contains(s.awaitAlert(a, store.Firing).Cases[0].Text, step[1])
		})
	}
	if visits := s.outside.Visits("/hooks/flood", 200); len(visits) != 1 {
		t.Errorf("%d messages", len(visits))
	}
}

func TestTheZerosOfAGaugeThatFailsInAFloodDoNotResolve(t *testing.T) {
	t.Parallel()
	Slow(t)
	s := newServer(t)
	r := rand.New(rand.NewPCG(5, 6))
	file := []byte("date,level\n")
	for day := range 200 { // Whole numbers often repeat, so a few zeros are not yet a stuck feed.
		file = fmt.Appendf(file, "%s,%.0f\n", Day(day), 10+r.NormFloat64()/2)
	}
	job := s.follow(file)
	a := s.addAlert(job, fields{"above": 15})
	for i, level := range []string{"17", "0", "0", "0", "0"} {
		s.feed(job, []byte("date,level\n"+Day(200+i)+","+level+"\n"))
		Eventually("the reading to be judged", func() bool {
			return Must(s.store.Alert(t.Context(), a.ID)).SeenVersion == s.finish(job).NewestVersion
		})
		if judged := Must(s.store.Alert(t.Context(), a.ID)); judged.State != store.Firing {
			t.Fatalf("reading %d leaves it %s", i, judged.State)
		}
	}
	for day := 205; day < 209; day++ {
		s.feed(job, []byte("date,level\n"+Day(day)+",10\n"))
	}
	s.awaitAlert(a, store.Resolved)
}

func TestALateOrCorrectedReadingFiresAndTheWorstIsNamed(t *testing.T) {
	t.Parallel()
	Slow(t)
	s := newServer(t)
	job := s.follow(gauges(200, 0))
	threshold := s.addAlert(job, fields{"above": 35, "chance": 0.9, "webhook": s.outside.URL + "/hooks/flood"})
	s.addAlert(job, fields{"surprise": 0.0001, "series": "Wye", "webhook": s.outside.URL + "/hooks/odd"})
	send := func(query string, rows ...string) {
		Eventually("the rules to be judged", func() bool {
			job = s.finish(job)
			return !slices.ContainsFunc(Must(s.store.AllAlerts(t.Context())), func(a store.Alert) bool {
				return a.SeenVersion < job.NewestVersion
			})
		})
		file := "date,gauge,level\n" + strings.Join(rows, "\n") + "\n"
		call[any](s, "POST", "/datasets/"+job.Dataset+"/rows"+query, []byte(file))
	}
	send("", Day(202)+",Avon,10", Day(202)+",Wye,10", Day(203)+",Avon,10", Day(203)+",Wye,10")
	send("", Day(200)+",Wye,80", Day(201)+",Wye,36")
	send("?revise=true", Day(190)+",Avon,70")
	send("", Day(204)+",Avon,10", Day(204)+",Wye,10")
	s.awaitAlert(threshold, store.Resolved)
	var told []string
	for _, visit := range s.outside.AwaitVisits("/hooks/flood", 200, 4) {
		if n := noticeOf(visit); n.State == "firing" {
			told = append(told, fmt.Sprint(n.Series, " ", *n.Reading))
		}
	}
	if !slices.Equal(told, []string{"Wye 80", "Avon 70"}) {
		t.Errorf("it told of %q", told)
	}
	if n := noticeOf(s.outside.AwaitVisits("/hooks/odd", 200, 1)[0]); !strings.Contains(n.Text, "was 80") {
		t.Errorf("the surprise is %+v", n)
	}
}

func TestAGroupsAlarmOutlastsTheSilenceOfTheMemberInFlood(t *testing.T) {
	t.Parallel()
	Slow(t)
	s := newServer(t)
	r := rand.New(rand.NewPCG(7, 8))
	rows := func(from, to int, last string) []byte {
		file := []byte("date,gauge,flow\n")
		for day := from; day < to; day++ {
			for _, gauge := range "abcdefg" {
				file = fmt.Appendf(file, "%s,%c,%.2f\n", Day(day), gauge, 20+r.NormFloat64())
			}
			if last != "" {
				file = fmt.Appendf(file, "%s,h,%s\n", Day(day), last)
			}
		}
		return file
	}
	d := call[store.Dataset](s, "POST", "/datasets", rows(0, 100, "20"))
	settings := fields{"dataset": d.ID, "horizon": 3, "follow": true, "groups": [][]string{{}}}
	job := s.finish(call[store.Job](s, "POST", "/jobs", settings))
	a := s.addAlert(job, fields{"above": 250, "chance": 0.9, "series": "total"})
	s.feed(job, rows(100, 102, "200"))
	s.awaitAlert(a, store.Firing)
	s.feed(job, rows(102, 114, ""))
	Eventually("the alert to tell of the silent member", func() bool {
		now := s.awaitAlert(a, store.Firing)
		isNamed := strings.Contains(now.Cases[0].Text, `lacks the reading of "h"`)
		return isNamed && strings.Contains(now.Problem, " in h ")
	})
}

func TestASilentGaugeNeedsAttentionAndItsRuleSaysSo(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	job := s.follow(gauges(200, 30))
	b := call[board](s, "GET", "/forecasts", nil)
	first := b.Forecasts[0]
	if b.Concerns != 1 || first.Series != "Wye" || !strings.Contains(first.Trouble, "30 days") {
		t.Errorf("the board has %+v", b)
	}
	if all := call[overview.SeriesPage](s, "GET", "/jobs/"+job.ID+"/series", nil); all.Concerns != 1 {
		t.Errorf("the list of series has %+v", all)
	}
	s.addAlert(job, fields{"above": 35, "webhook": s.outside.URL + "/hooks/flood"})
	if n := noticeOf(s.outside.AwaitVisits("/hooks/flood", 200, 1)[0]); n.State != "unjudged" || n.Series != "Wye" {
		t.Errorf("got %+v", n)
	}
	s.addAlert(job, fields{"stale_after": "P60D"})
	if b := call[board](s, "GET", "/forecasts", nil); b.Forecasts[0].Trouble != "" {
		t.Errorf("though two months are allowed, the board has %+v", b)
	}
}

func TestARuleIsCheckedTriedAndTested(t *testing.T) {
	t.Parallel()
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
