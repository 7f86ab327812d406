//go:build unix

package e2e

import (
	"encoding/json"
	"math/rand/v2"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prequel/prequel/internal/alert"
	. "github.com/prequel/prequel/internal/fixture"
	"github.com/prequel/prequel/store"
)

type fields = map[string]any

// allowing has the flags with which a server or a worker may fetch from a site and post to it.
func allowing(site *Site, more ...string) []string {
	return append([]string{"--allow-source", site.URL + "/open/", "--allow-webhook", site.URL + "/hooks/"}, more...)
}

// watchRiver starts a job on a source that has 200 days so far.
func (c cluster) watchRiver(site *Site, every string) store.Job {
	location := site.Publish("/open/flow.csv", River(200, 1, 1, 1))
	d := call[store.Dataset](c, "POST", "/sources", fields{"location": location, "every": every})
	return c.await(call[store.Job](c, "POST", "/jobs", RiverSettings(d.ID)).ID, 1<<30)
}

// withoutRepeats keeps the first message of each id, as a receiver should.
func withoutRepeats[Message any](all []Message, idOf func(Message) string) []Message {
	return slices.CompactFunc(all, func(a, b Message) bool { return idOf(a) == idOf(b) })
}

func TestKillsLoseNoFetchAndNoMessage(t *testing.T) {
	const days = 4
	c, site, mail := newCluster(t, Database(t)), NewSite(t), NewMailServer(t)
	moments := rand.New(rand.NewPCG(1, 2))
	flags := allowing(site, "--lease=1s", "--smtp", mail.URL, "--mail-from", "prequel@example.org")
	server := c.serve(flags...)
	job := c.watchRiver(site, "PT1S")
	added := call[store.Alert](c, "POST", "/jobs/"+job.ID+"/alerts", fields{
		"name": "Flüsse\r\nBcc: other@example.org", "above": 40, "webhook": site.Answer("/hooks/flood", 503),
		"email": "gone@example.org, duty@example.org",
	})
	current := func() store.Alert { return call[store.Alert](c, "GET", "/jobs/"+job.ID+"/alerts/"+added.ID, nil) }
	mail.IsBusy.Store(true)

	var want []string
	for day := range days {
		state, rain := store.Firing, 25.0
		if day%2 == 1 {
			state, rain = store.Resolved, 1
		}
		want = append(want, string(state))
		site.Publish("/open/flow.csv", River(201+day, 1, rain, 1))
		site.AwaitVisits("/open/flow.csv", http.StatusOK, len(site.Visits("/open/flow.csv", http.StatusOK))+1)
		time.Sleep(time.Duration(moments.Float64() * float64(100*time.Millisecond)))
		kill(server)
		server = c.serve(flags...)
		Eventually("the alert to change", func() bool { return current().State == state })
		if day == 0 { // The receivers come back while the server is down.
			site.AwaitVisits("/hooks/flood", 503, 1)
			kill(server)
			site.Answer("/hooks/flood", 200)
			mail.IsBusy.Store(false)
			server = c.serve(flags...)
		}
	}
	Eventually("delivery", func() bool { return current().Undelivered == 0 })

	var posted, mailed []string
	for _, v := range withoutRepeats(site.AwaitVisits("/hooks/flood", 200, days), webhookID) {
		var n alert.Notice
		Check(json.Unmarshal(v.Body, &n))
		posted = append(posted, n.State)
	}
	for _, m := range withoutRepeats(mail.AwaitMails(days), func(m Mail) string { return m.Header.Get("Message-ID") }) {
		state, name, _ := strings.Cut(m.Subject, " ")
		mailed = append(mailed, strings.ToLower(strings.Trim(state, "[]")))
		if name != "Flüsse Bcc: other@example.org" || !slices.Equal(m.Recipients, []string{"duty@example.org"}) ||
			!strings.Contains(m.Text, "flow goes above 40") {
			t.Errorf("got %+v", m)
		}
	}
	if !slices.Equal(posted, want) || !slices.Equal(mailed, want) {
		t.Errorf("posted %q and mailed %q", posted, mailed)
	}
	if d := call[store.Dataset](c, "GET", "/datasets/"+job.Dataset, nil); d.Version != 1+days {
		t.Errorf("%d files made version %d", 1+days, d.Version)
	}
}

func TestAnOrderlyStopLetsAMessageFinish(t *testing.T) {
	c, site := newCluster(t, Database(t)), NewSite(t)
	server := c.serve(allowing(site)...)
	arrived := make(chan struct{}, 2)
	hook := site.Handle("/hooks/slow", func(http.ResponseWriter, *http.Request) {
		arrived <- struct{}{}
		time.Sleep(4 * time.Second) // longer than the jobs are waited for
	})
	alerts := "/jobs/" + c.watchRiver(site, "P1D").ID + "/alerts"
	added := call[store.Alert](c, "POST", alerts, fields{"above": 5, "webhook": hook})
	<-arrived
	Check(server.Process.Signal(os.Interrupt))
	Check(server.Wait())
	c.serve(allowing(site)...)
	if a := call[store.Alert](c, "GET", alerts+"/"+added.ID, nil); a.Undelivered != 0 || len(arrived) > 0 {
		t.Errorf("the message is sent again: %+v", a)
	}
}

func webhookID(v Visit) string { return v.Header.Get("Webhook-Id") }

func TestThreeWorkersFetchAndSendOnce(t *testing.T) {
	c, site := newCluster(t, Postgres(t)), NewSite(t)
	c.serve(allowing(site, "--no-jobs")...)
	for range 3 {
		c.start(append([]string{"worker"}, allowing(site)...)...)
	}
	job := c.watchRiver(site, "PT1H")
	call[store.Alert](c, "POST", "/jobs/"+job.ID+"/alerts", fields{"above": 40, "webhook": site.URL + "/hooks/flood"})
	site.AwaitVisits("/open/flow.csv", http.StatusNotModified, 1)
	for day, rain := range []float64{25, 1} {
		site.Publish("/open/flow.csv", River(201+day, 1, rain, 1))
		call[any](c, "POST", "/datasets/"+job.Dataset+"/source/fetch", nil)
		site.AwaitVisits("/hooks/flood", 200, 1+day)
	}
	counts := []int{
		len(site.Visits("/open/flow.csv", http.StatusOK)), len(site.Visits("/open/flow.csv", http.StatusNotModified)),
		len(site.Visits("/hooks/flood", http.StatusOK)),
	}
	if !slices.Equal(counts, []int{3, 1, 2}) {
		t.Errorf("downloads, checks and messages: %v", counts)
	}
}

type board struct {
	Forecasts []struct {
		Times    []string
		UpToDate bool `json:"up_to_date"`
	}
}

// The first request is to a server that has just started.
func BenchmarkABoardOf500Jobs(b *testing.B) {
	const jobs = 500
	c := newCluster(b, Database(b))
	server := c.serve()
	for range jobs {
		d := call[store.Dataset](c, "POST", "/datasets", River(100, 1, 1, 1))
		c.await(call[store.Job](c, "POST", "/jobs", RiverSettings(d.ID)).ID, 1<<30)
	}
	call[board](c, "GET", "/forecasts", nil)
	kill(server)
	c.serve()
	for _, unit := range []string{"first-ms", "later-ms"} {
		start := time.Now()
		entries := call[board](c, "GET", "/forecasts", nil).Forecasts
		if len(entries) != jobs || !entries[jobs-1].UpToDate {
			b.Fatalf("the board has %d entries", len(entries))
		}
		b.ReportMetric(time.Since(start).Seconds()*1000, unit)
	}
}
