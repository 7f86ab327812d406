package web

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/go-chi/chi/v5"

	"github.com/prequel/prequel/handlers"
	. "github.com/prequel/prequel/internal/fixture"
	"github.com/prequel/prequel/store"
)

type granted struct{ ID, Token, URL string }

func (s server) sendAs(g granted, method, path string, body any) response {
	return s.send(method, handlers.APIPrefix+path, body, "Authorization", "Bearer "+g.Token)
}

func TestOtherTokensReachOnlyTheRoutesOnTheirList(t *testing.T) {
	t.Parallel()
	Slow(t)
	s := newServer(t)
	job := s.river()
	grants := map[store.Scope]granted{
		store.ReadScope: call[granted](s, "POST", "/tokens", fields{"name": "R", "scope": "read"}),
		store.AppendScope: call[granted](s, "POST", "/tokens",
			fields{"name": "A", "scope": "append", "dataset": job.Dataset}),
		store.ShareScope: call[granted](s, "POST", "/jobs/"+job.ID+"/shares", nil),
	}
	filled := strings.NewReplacer("/datasets/{id}", "/datasets/"+job.Dataset, "{id}", job.ID, "{name}", "forecast.csv")
	for scope, g := range grants {
		var opened []string
		visit := func(method, route string, _ http.Handler, _ ...func(http.Handler) http.Handler) error {
			if slices.Contains(publicRoutes, route) {
				return nil
			}
			r := s.send(method, filled.Replace(route), nil, "Authorization", "Bearer "+g.Token)
			if r.status != http.StatusForbidden {
				opened = append(opened, method+" "+strings.TrimPrefix(route, handlers.APIPrefix))
			}
			return nil
		}
		Check(chi.Walk(s.router, visit))
		slices.Sort(opened)
		if !slices.Equal(opened, slices.Sorted(slices.Values(openRoutes[scope]))) {
			t.Errorf("%s opens %q", scope, opened)
		}
	}
}

func TestANamedTokenIsKeptToItsPurposeUntilItIsRevoked(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	job := s.river()
	other := call[store.Dataset](s, "POST", "/datasets", River(50)).ID
	logger := call[granted](s, "POST", "/tokens", fields{"name": "Logger", "scope": "append", "dataset": job.Dataset})
	s.expect(s.sendAs(logger, "POST", "/datasets/"+job.Dataset+"/rows", River(201, 1, 1, 1)), 200)
	s.expect(s.sendAs(logger, "POST", "/datasets/"+other+"/rows", River(51)), 403, "its own dataset")
	s.expect(s.sendAs(logger, "POST", "/datasets/"+job.Dataset+"/rows?revise=true", withFlow(River(201), 5, "1")), 403)

	reader := call[granted](s, "POST", "/tokens", fields{"name": "Report", "scope": "read"})
	s.addAlert(job, fields{"above": 40, "webhook": s.outside.URL + "/hooks/SECRET"})
	if r := s.sendAs(reader, "GET", "/alerts", nil); r.status != 200 || strings.Contains(r.body, "SECRET") {
		t.Errorf("got %d %s", r.status, r.body)
	}
	s.expect(s.sendAs(reader, "POST", "/jobs/"+job.ID+"/forecast", fields{"keep": true}), 403, "keep")
	s.expect(s.send("GET", handlers.APIPrefix+"/jobs?share="+reader.Token, nil, "Authorization", ""), 401)
	s.expect(s.send("GET", "/login?token="+reader.Token, nil), 401)
	if listed := s.send("GET", handlers.APIPrefix+"/tokens", nil); strings.Contains(listed.body, reader.Token) {
		t.Error("a token is shown again")
	}
	s.expect(s.send("DELETE", handlers.APIPrefix+"/tokens/"+reader.ID, nil), 204)
	s.expect(s.sendAs(reader, "GET", "/alerts", nil), 401)
}

func TestASharedLinkShowsOneForecastUntilItIsRevoked(t *testing.T) {
	t.Parallel()
	Slow(t)
	s := newServer(t)
	job, other := s.river(), s.river()
	share := call[granted](s, "POST", "/jobs/"+job.ID+"/shares", fields{"name": "County"})
	link := Must(url.Parse(share.URL))
	visit := func(path string) response { return s.send("GET", path, nil, "Authorization", "") }
	files := handlers.APIPrefix + "/jobs/" + job.ID + "/files/"
	if link.Host != "public.example:8443" {
		t.Errorf("the link is %s", link)
	}
	s.expect(visit(link.RequestURI()), 200, "Download forecast")
	s.expect(visit(files+"forecast.csv?share="+share.Token), 200, midnight(200))
	for _, name := range []string{"bundle.zip", "backtest.csv", "posterior.csv", "forecast.csv%2F..%2Fbundle.zip"} {
		s.expect(visit(files+name+"?share="+share.Token), 403)
	}
	s.expect(s.sendAs(share, "GET", "/jobs/"+other.ID+"/forecast", nil), 403, "its own job")
	s.expect(s.send("DELETE", handlers.APIPrefix+"/jobs/"+other.ID+"/shares/"+share.ID, nil), 404)
	s.expect(s.send("DELETE", handlers.APIPrefix+"/jobs/"+job.ID+"/shares/"+share.ID, nil), 204)
	s.expect(visit(link.RequestURI()), 401, "revoked")
	s.expect(visit(files+"forecast.csv?share="+share.Token), 401)
}

func TestLesserTokensLearnNothingFromAnswersAndErrors(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	job := s.follow(append(gauges(100, 0), Day(100)+",Avon,77.25\n"+Day(100)+",Severn,1\n"...))
	logger := call[granted](s, "POST", "/tokens", fields{"name": "Logger", "scope": "append", "dataset": job.Dataset})
	for _, c := range []struct {
		query, row string
		status     int
	}{
		{"?dry_run=true", Day(100) + ",Avon,1", 403}, {"", Day(100) + ",Avon,1", 409},
		{"", Day(101) + ",Sevren,1", 409}, {"", Day(101) + ",SEVERN,x", 422}, {"", Day(101) + ",Avon,1", 200},
	} {
		r := s.sendAs(logger, "POST", "/datasets/"+job.Dataset+"/rows"+c.query, []byte("date,gauge,level\n"+c.row+"\n"))
		if r.status != c.status || strings.Contains(r.body, "77.25") || strings.Contains(r.body, "Severn") {
			t.Errorf("%+v gave %d %s", c, r.status, r.body)
		}
	}

	reader := call[granted](s, "POST", "/tokens", fields{"name": "Report", "scope": "read"})
	failure := s.addAlert(job, fields{"failure": true, "webhook": s.outside.Answer("/hooks/chat", 418)})
	threshold := s.addAlert(job, fields{"above": 500})
	s.setSource(job.Dataset, fields{"location": s.outside.Publish("/open/SECRET.csv", []byte("<html></html>"))})
	s.fetch(job.Dataset)
	s.awaitProblem(threshold, "SECRET")
	s.awaitDelivery(failure, func(a store.Alert) bool { return a.DeliveryError != "" })
	for _, path := range []string{"/forecasts", "/alerts", failure.path, threshold.path} {
		r := s.sendAs(reader, "GET", path, nil)
		if !strings.Contains(r.body, store.SourceFailed) || strings.Contains(r.body, "SECRET") ||
			strings.Contains(r.body, "teapot") {
			t.Errorf("%s gave %s", path, r.body)
		}
	}
}
