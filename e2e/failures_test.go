package e2e

import (
	"strings"
	"testing"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	. "github.com/prequel/prequel/internal/fixture"
	"github.com/prequel/prequel/store"
)

// block makes the browser's requests to some paths fail, and lets all others through.
func (s *session) block(paths ...string) {
	s.expectInConsole("net::ERR_BLOCKED")
	patterns := []*network.BlockPattern{{URLPattern: "*://*:*/nothing", Block: true}}
	for _, path := range paths {
		patterns = append(patterns, &network.BlockPattern{URLPattern: "*://*:*" + path, Block: true})
	}
	Must(chromedp.Call(s.tab, network.SetBlockedURLs, network.SetBlockedURLsParams{URLPatterns: patterns}))
}

func TestAPageShowsWhatHasFailedUntilItIsMended(t *testing.T) {
	s := newSession(t)
	job := s.finish(s.start(Quick(s.client.upload(Catchment(0, 300)))))
	s.block("/api/v1/jobs/*/skill")
	s.open("/jobs/" + job)
	s.awaitText("#page-failure", "does not answer")
	s.awaitText(`[data-chart="pit"]`, "does not answer")
	s.block()
	s.await(`document.querySelector("#page-failure").hidden && ` + everyChartIsDrawn)

	s.expectInConsole("TypeError")
	evaluate[bool](s, `document.querySelector("#findings").replaceChildren = null, true`)
	s.pick("#target", "rain")
	s.awaitText("#page-failure", "This page has a fault (TypeError")

	s.block("/static/js/lists.js")
	s.open("/jobs")
	s.awaitText("#page-failure", "could not be loaded")
}

func TestAPageThatIsLoadingSaysSo(t *testing.T) {
	s := newSession(t)
	job := s.finish(s.start(Quick(s.client.upload(Catchment(0, 300)))))
	const watch = `window.said = ""; new MutationObserver(() => (said += document.body?.textContent ?? ""))
		.observe(document, { childList: true, subtree: true })`
	Must(chromedp.Call(s.tab, page.AddScriptToEvaluateOnNewDocument,
		page.AddScriptToEvaluateOnNewDocumentParams{Source: watch}))
	s.open("/jobs/" + job)
	s.await(everyChartIsDrawn)
	if !evaluate[bool](s, `said.includes("Loading…") && !said.includes("nothing to show")`) {
		t.Error("before its charts were drawn, the page did not just say that they were loading")
	}
}

func TestADataSetWithNoDrawsLeavesTheOthersOnThePage(t *testing.T) {
	s := newSession(t)
	file := []byte("dataset,y\nzero,0\nfine,1.2\nblank,\n")
	data := call[store.Dataset](s.client, "POST", "/datasets?time=none&series=none", file)
	formula := "formula=m ~ normal(0, 1)\nobserve y ~ lognormal(m, 1)"
	s.open("/jobs/" + s.finish(s.start(QuickInference("dataset="+data.ID, formula, "method=smc"))))
	s.awaitText("#sets tbody tr:first-child", "Unreliable")
	s.awaitText("#sets tbody tr:nth-child(2)", "±")
	s.awaitText("#files", "summary.csv")
	s.await(`[...document.querySelectorAll(".drawn")].every((image) => image.naturalWidth)`)
	s.expectLinksToWork()
}

func TestThePageOfADeletedJobStopsTrying(t *testing.T) {
	s := newSession(t)
	data := s.client.upload(Catchment(0, 100))
	for _, whileAway := range []bool{false, true} {
		job := s.finish(s.start(Quick(data)))
		s.open("/jobs/" + job)
		s.await(everyChartIsDrawn)
		s.expectInConsole(job)
		if whileAway {
			host := s.link.Host
			s.crash()
			s.serve("127.0.0.1:0")
			Must(s.client.try("DELETE", "/api/v1/jobs/"+job, nil))
			s.crash()
			s.serve(host)
		} else {
			Must(s.client.try("DELETE", "/api/v1/jobs/"+job, nil))
		}
		s.await(`location.pathname === "/jobs"`)
		s.awaitText("main", "That job has been deleted")
	}
	s.open("/jobs")
	if strings.Contains(s.text("main"), "deleted") {
		t.Error("the list of jobs always speaks of a deleted one")
	}
}

func TestSigningOutAndInWithThePrintedLink(t *testing.T) {
	s := newSession(t)
	s.expectInConsole("status of 401", "Clear-Site-Data", "[DOM] Password forms")
	s.open("/inference")
	s.awaitText("#estimate", "should take")
	s.typeIn("#formula", "# private")
	s.click("#sign-out")
	s.awaitText("h1", "Sign in")
	s.open("/inference")
	s.awaitText("h1", "Sign in")
	s.fill(`[name="token"]`, s.link.String())
	s.click("main button")
	s.awaitText("#estimate", "should take")
	if strings.Contains(s.text("#template"), "Your formula") {
		t.Error("a formula has outlasted the signing out")
	}
}
