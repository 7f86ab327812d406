package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/prequel/prequel/engine/settings"
	. "github.com/prequel/prequel/internal/fixture"
	"github.com/prequel/prequel/store"
)

// audit returns what axe-core finds.
const audit = `(async () => {
	const { violations } = await axe.run({ resultTypes: ["violations"] });
	return violations.map(({ id, nodes: [first] }) => [id, first.html, first.failureSummary].join("\n"));
})()`

// lostHelp returns the links to help that lead to no paragraph, and the charts that have no such link.
const lostHelp = `(async () => {
	const links = [...document.querySelectorAll(".help")], lost = [];
	for (const [path, same] of Map.groupBy(links, (link) => link.pathname)) {
		const page = await (await fetch(path)).text();
		lost.push(...same.filter((link) => link.hash && !page.includes('id="' + decodeURI(link.hash.slice(1)) + '"')));
	}
	const unhelped = [...document.querySelectorAll("figure:not(:has(.help))")].map((figure) => figure.innerText);
	return [...lost.map(String), ...unhelped];
})()`

// expectAccessible tries every view of the page.
func (s *session) expectAccessible() {
	s.Helper()
	s.expectViewAccessible()
	const otherViews = `[...document.querySelectorAll(".views a:not([aria-current])")].map((link) => link.dataset.name)`
	for _, name := range evaluate[[]string](s, otherViews) {
		s.view(name)
		s.expectViewAccessible()
	}
}

// expectViewAccessible tries what is on show with every section open: light on a desktop, and dark on a phone.
func (s *session) expectViewAccessible() {
	s.Helper()
	path := Must(chromedp.Run(s.tab, chromedp.Location()))
	s.await(`[...document.querySelectorAll("details:not(.save)")].every((section) => (section.open = true))`)
	for theme, width := range map[string]int64{"light": 1300, "dark": 360} {
		s.do(chromedp.EmulateViewport(width, 800))
		s.await(fmt.Sprintf(`document.documentElement.dataset.theme = %q`, theme))
		s.expectNoSidewaysScrolling()
		violations := evaluate[[]string](s, audit)
		for tries := 0; len(violations) > 0 && tries < 5; tries++ { // A part of the page may still be on its way.
			time.Sleep(time.Second)
			violations = evaluate[[]string](s, audit)
		}
		for _, violation := range violations {
			s.Errorf("%s, %s: %s", path, theme, violation)
		}
	}
}

func TestEveryPagePassesAxe(t *testing.T) {
	script, err := os.ReadFile(os.Getenv("AXE_CORE"))
	if err != nil {
		Lacking(t, "axe-core, whose axe.min.js AXE_CORE should name,")
	}
	s := newSession(t)
	s.expectInConsole("/jobs/none", "/login", "/changes?")
	Must(chromedp.Call(s.tab, page.AddScriptToEvaluateOnNewDocument,
		page.AddScriptToEvaluateOnNewDocumentParams{Source: string(script)}))
	river := s.client.upload(append(Catchment(0, 150), Day(150)+",,0\n"+Day(151)+",,0\n"...))
	job := func(values settings.Values) string { return "/jobs/" + s.finish(s.start(values)) }
	following := job(Quick(river, "follow=true"))
	shop := job(ShopSettings(s.client.upload(Shop(0, 60, 7))))
	share := call[struct{ URL string }](s.client, "POST", following+"/shares", struct{}{})
	shared := strings.TrimPrefix(share.URL, "http://"+s.link.Host)
	call[any](s.client, "POST", following+"/alerts", map[string]any{"name": "Flood", "above": 0})
	experiment := call[store.Experiment](s.client, "POST", "/experiments",
		map[string]any{"settings": Quick(river), "grid": map[string]any{"hidden": []int{2, 3}}})
	for _, run := range experiment.Jobs {
		s.finish(run.ID)
	}
	draft := call[store.Dataset](s.client, "POST", "/datasets?draft=true", []byte("d,y\n01/02/2024,1\n03/02/2024,2\n"))
	own := settings.Merge(settings.Values{"dataset": Quick(river)["dataset"]},
		settings.Encode(map[string]any{"model": "formula", "formula": wandering, "members": 8}))
	agents := settings.Encode(map[string]any{"environment": "pendulum", "episodes": 2, "thin": 2, "evaluations": 1})

	// Each page has something that shows once it has loaded.
	for _, visit := range [][2]string{
		{"/start", ".gallery"}, {"/board", ".board .card"}, {"/jobs", "table"}, {"/datasets", "table"},
		{"/datasets/" + river[len("dataset="):], ".uplot"}, {"/datasets/" + draft.ID, "#choices button"},
		{following, "#findings li"}, {shop + "/series", "#series-list tbody tr"},
		{job(own) + "?view=learning", "#states .uplot"},
		{job(Quick(s.client.upload(Drift(0, 60)), "model=unet", "horizon=1")), ".map:not([hidden])"},
		{"/inference", ".uplot"}, {job(QuickInference()), "#sets td"}, {job(agents), "#files li"},
		{"/experiments", "form"}, {"/experiments/" + experiment.ID, "#scores td"}, {"/tokens", "form"},
		{"/storage", "table"},
		{"/docs/tutorials/shop.md", "pre"}, {"/docs/search?q=flood", ".hits li"},
		{shared, ".uplot"}, {"/jobs/none", ".empty"}, {"/login", "form"},
	} {
		s.open(visit[0])
		s.await(fmt.Sprintf(`document.readyState === "complete" && document.querySelector(%q)`, visit[1]))
		s.expectAccessible()
		if lost := evaluate[[]string](s, lostHelp); len(lost) > 0 && visit[0] != shared {
			t.Errorf("%s has no help on %q", visit[0], lost)
		}
	}
}

// tabTo presses Tab until an element has the focus.
func (s *session) tabTo(selector string) {
	s.Helper()
	s.await(fmt.Sprintf(`document.readyState === "complete" && document.querySelector(%q)`, selector))
	for range 100 {
		s.do(chromedp.KeyEvent(kb.Tab))
		if evaluate[bool](s, fmt.Sprintf("document.activeElement.matches(%q)", selector)) {
			return
		}
	}
	s.Fatalf("Tab does not reach %s", selector)
}

func TestTheMainFlowNeedsNoMouse(t *testing.T) {
	s := newSession(t)
	s.tabTo("#file")
	s.upload("river.csv", append(Catchment(0, 100), Day(100)+",,0\n"+Day(101)+",,0\n"+Day(102)+",,0\n"...))
	s.await(everyChartIsDrawn)
	s.tabTo("#start .primary")
	s.do(chromedp.KeyEvent(kb.Enter))
	s.awaitText("#total-range", "This is the median")
	s.tabTo("#threshold")
	s.do(chromedp.KeyEvent("1000"))
	s.awaitText("#chance", "under 1%")
	s.tabTo("#future summary")
	s.do(chromedp.KeyEvent(kb.Enter))
	s.tabTo("[data-known]")
	s.do(chromedp.KeyEvent("9" + kb.Enter))
	s.awaitText("#forecast-state", "What if")
	s.tabTo(`.views [data-name="files"]`)
	s.do(chromedp.KeyEvent(kb.Enter))
	s.tabTo("#files a")
}
