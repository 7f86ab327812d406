package web

import (
	"context"
	"encoding/csv"
	"fmt"
	"net/http"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/prequel/prequel/engine/forecasting/query"
	"github.com/prequel/prequel/internal/catalog"
	. "github.com/prequel/prequel/internal/fixture"
	"github.com/prequel/prequel/store"
)

type object = map[string]any

func (s server) table(job store.Job, name string) [][]string {
	return Must(csv.NewReader(strings.NewReader(s.send("GET", "/api/v1/jobs/"+job.ID+"/files/"+name, nil).body)).
		ReadAll())
}

func TestAScriptThatAppendsAndAsksNeverGetsYesterdaysForecast(t *testing.T) {
	t.Parallel()
	Slow(t)
	s := newServer(t)
	job := s.finish(s.submit(Catchment(0, 195), "follow=true", "targets=flow"))
	rows := "/datasets/" + job.Dataset + "/rows"
	for day := 195; day < 207; day++ {
		if d := call[store.Dataset](s, "POST", rows, Catchment(day-3, day+1)); d.Version != day-193 {
			t.Fatalf("version %d", d.Version)
		}
		file := s.table(job, "forecast.csv")
		f := call[catalog.Forecast](s, "POST", "/jobs/"+job.ID+"/forecast", nil)
		a := f.Forecasts[0]
		if !f.UpToDate || a.Origin != day+1 || a.Times[0] != Day(day+1)+"T00:00:00" ||
			Must(strconv.ParseFloat(file[1][5], 64)) != a.Mean[0] {
			t.Fatalf("after day %d: %+v, and the file starts %q", day, f, file[1])
		}
	}
	issued := s.table(job, "issued.csv")
	if len(issued) != 1+13*2 || issued[1][len(issued[1])-1] == "" || issued[26][len(issued[1])-1] != "" {
		t.Errorf("issued %d rows, from %q to %q", len(issued)-1, issued[1], issued[len(issued)-1])
	}
	trust := call[query.Trust](s, "GET", "/jobs/"+job.ID+"/skill?source=issued", nil)
	if trust.Leads[0].Cases != 12 || trust.Leads[1].Cases != 11 {
		t.Errorf("scored %+v", trust.Leads)
	}

	if d := call[store.Dataset](s, "POST", rows, Catchment(0, 207)); d.Version != 13 {
		t.Errorf("rows that were already there made version %d", d.Version)
	}
	correction := []byte(Header + Day(7) + ",1,\n")
	s.expect(s.send("POST", "/api/v1"+rows, correction), 409, "flow", "2020-01-08", "revise=true")
	s.expect(s.send("POST", "/api/v1"+rows+"?revise=true", correction), 200, `"revised":1`)

	s.expect(s.send("POST", "/api/v1"+rows, []byte(Header+Day(207+366)+",1,0\n")), 422, "mistyped")
	late := []byte(Header + Day(240) + ",1,0\n")
	s.expect(s.send("POST", "/api/v1"+rows, late), 409, "unlike_dataset", "confirm=true")
	call[store.Dataset](s, "POST", rows+"?confirm=true", late)
	s.finish(job)
	call[store.Dataset](s, "POST", "/datasets/"+job.Dataset+"/rollback", nil)
	file := s.table(job, "forecast.csv")
	if file[1][1] != "207" || strings.Contains(fmt.Sprint(s.table(job, "issued.csv")), Day(241)) {
		t.Errorf("after the undo the forecast starts %q, or the mistaken one is still issued", file[1][:4])
	}
}

func TestAForecastThatIsNotUpToDateSaysSo(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	job := s.finish(s.submit(Catchment(0, 150)))
	call[store.Dataset](s, "POST", "/datasets/"+job.Dataset+"/rows", Catchment(150, 160))
	f := call[catalog.Forecast](s, "POST", "/jobs/"+job.ID+"/forecast", object{})
	if f.UpToDate || f.Forecasts[0].Origin != 160 || !strings.Contains(fmt.Sprint(f.Notes), "does not follow") {
		t.Errorf("%+v", f)
	}
	slow := s.submit(Catchment(0, 150), "thin=10000")
	s.expect(s.send("POST", "/api/v1/jobs/"+slow.ID+"/forecast?wait=0", nil), 409, "still taking in")
	call[store.Job](s, "POST", "/jobs/"+slow.ID+"/cancel", nil)
	s.expect(s.send("POST", "/api/v1/jobs/"+slow.ID+"/forecast", nil), 409, "resume")
	s.expect(s.send("POST", "/api/v1/jobs", Quick("dataset="+job.Dataset, "follow=true", "holdout=10")), 422,
		"holdout", "follow")
}

func TestWhatIfQuestionsNeedNoNewJob(t *testing.T) {
	t.Parallel()
	Slow(t)
	s := newServer(t)
	job := s.finish(s.submit(Catchment(0, 400), "known=rain", "follow=true", "thin=6", "max_stages=8"))
	path := "/jobs/" + job.ID + "/forecast"
	s.expect(s.send("POST", "/api/v1"+path, nil), 422, "rain", "lacking")
	s.expect(s.send("POST", "/api/v1"+path, object{"future": object{"rain": []int{1}}}), 422, "needs 2 numbers")
	s.expect(s.send("POST", "/api/v1"+path, object{"future": object{"flow": []int{1, 1}}}), 422, "not among")
	s.expect(s.send("POST", "/api/v1"+path, object{"treshold": 1}), 422, "treshold")

	dry := call[catalog.Forecast](s, "POST", path, object{"future": object{"rain": []int{0, 0}}}, "Content-Type",
		"application/x-www-form-urlencoded").Forecasts[0]
	wet := call[catalog.Forecast](s, "POST", path, object{
		"future": object{"rain": []int{0, 6}}, "thresholds": []float64{dry.Mean[0] + 1}, "paths": 3, "keep": true,
	}).Forecasts[0]
	// Six more of rain bring three more of flow, on that day and not before.
	if gain := wet.Mean[1] - dry.Mean[1]; wet.Mean[0] != dry.Mean[0] || gain < 2 || gain > 4 {
		t.Errorf("dry %v, wet %v", dry.Mean, wet.Mean)
	}
	c := wet.Thresholds[0]
	if len(wet.Paths) != 3 || c.Above[0] > 0.2 || c.AboveAny < 0.8 || c.Above[1]+c.Below[1] != 1 {
		t.Errorf("%d paths, and chances %+v", len(wet.Paths), c)
	}
	if issued := s.table(job, "issued.csv"); len(issued) != 1+2 {
		t.Errorf("%d issued rows, want the two that were to be kept", len(issued)-1)
	}
}

func TestThePosteriorOfAKeptEpisodeCanBeDownloaded(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	job := s.finish(s.submit(Catchment(0, 400), "model=linear"))
	if fmt.Sprint(s.table(job, "posterior.csv?episode=2")) == fmt.Sprint(s.table(job, "posterior.csv")) {
		t.Error("episode 2 has the newest posterior")
	}
	s.expect(s.send("GET", "/api/v1/jobs/"+job.ID+"/files/posterior.npz?episode=3", nil), 404, "[1 2 4 6 7 8]")
	s.expect(s.send("GET", "/api/v1/jobs/"+job.ID+"/files/backtest.svg?episode=9", nil), 422, "newest is 8")
	s.expect(s.send("GET", "/api/v1/jobs/"+job.ID+"/files/coefficients.svg", nil), 200, "flow:")
}

func TestADownloadAfterAnAppendStartsFromTheNewestRow(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	job := s.finish(s.submit(Catchment(0, 150), "targets=flow"))
	before := s.table(job, "forecast.csv")
	call[store.Dataset](s, "POST", "/datasets/"+job.Dataset+"/rows", Catchment(150, 160))
	shown := call[catalog.Forecast](s, "POST", "/jobs/"+job.ID+"/forecast", nil).Forecasts[0]
	for _, name := range []string{"forecast.csv", "forecast.csv?partial=true"} {
		if first := s.table(job, name)[1]; first[3] != shown.Times[0] || first[5] != fmt.Sprint(shown.Mean[0]) {
			t.Errorf("%s starts %q, and the page shows %s", name, first[:6], shown.Times[0])
		}
	}
	if first := s.table(job, "paths.csv")[1]; first[2] != shown.Times[0] {
		t.Errorf("the paths start %q", first)
	}
	if fmt.Sprint(s.table(job, "forecast.csv?version=1")) != fmt.Sprint(before) {
		t.Error("the old version's forecast has changed")
	}
	s.expect(s.send("GET", "/api/v1/jobs/"+job.ID+"/files/forecast.csv?version=3", nil), 422, "version must be 1")

	ahead := s.finish(s.submit(append(Catchment(0, 150), Day(150)+",,0\n"+Day(151)+",,0\n"...)))
	call[store.Dataset](s, "POST", "/datasets/"+ahead.Dataset+"/rows", Catchment(150, 160))
	s.expect(s.send("GET", "/api/v1/jobs/"+ahead.ID+"/files/forecast.csv", nil), 409, "rain", "?version=1")
	if list := s.send("GET", "/api/v1/jobs/"+ahead.ID+"/files", nil).body; strings.Contains(list, "forecast.csv") {
		t.Error("a forecast that cannot be had is listed")
	}
}

func TestAnAbandonedDownloadIsNoErrorInTheLog(t *testing.T) {
	t.Parallel()
	Slow(t)
	s := newServer(t)
	job := s.finish(s.submit(Catchment(0, 400), "paths=4000", "forecast_draws=4000", "horizon=10",
		"backtest_every=100"))
	for wait := time.Millisecond; wait < 100*time.Millisecond; wait *= 2 {
		ctx, cancel := context.WithTimeout(t.Context(), wait)
		request := Must(http.NewRequestWithContext(ctx, "GET", s.URL+"/api/v1/jobs/"+job.ID+"/files/paths.csv", nil))
		request.Header = headersOf(nil)
		if reply, err := s.Client().Do(request); err == nil {
			Check(reply.Body.Close())
		}
		cancel()
	}
	s.Close() // It waits for the requests to end.
	log := string(Must(os.ReadFile(s.logPath)))
	if strings.Contains(log, "level=ERROR") || strings.Contains(log, "status=500") {
		t.Error(log)
	}
}
