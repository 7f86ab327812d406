//go:build unix

package e2e

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	. "github.com/prequel/prequel/internal/fixture"
)

func (s *session) confirmAll() { evaluate[bool](s, "Boolean(window.confirm = () => true)") }

func (s *session) value(selector string) string {
	return evaluate[string](s, fmt.Sprintf("document.querySelector(%q).value", selector))
}

func TestFromAnAgencysURLToAFloodAlert(t *testing.T) {
	site := NewSite(t)
	s := newSession(t, allowing(site)...)
	s.click("#from-source summary")
	s.typeIn("#location", site.Publish("/open/wye.csv", River(200, 1, 1, 1)))
	s.fill("#every-count", "1")
	s.pick("#every select", "seconds")
	s.click("#source-form button")

	s.awaitText("#source-state", "wye.csv, every second")
	s.awaitValue(`[data-column="rain"]`, "known")
	s.awaitValue(`[name="horizon"]`, "3")
	dataset := evaluate[string](s, "location.pathname")
	s.click("#start .start button")
	s.awaitText(".title .badge", "Succeeded")
	job := evaluate[string](s, "location.pathname")

	s.view("alerts")
	s.click("#new-alert summary")
	s.typeIn("#level", "40")
	s.awaitText("#rehearsal", "of them rightly")
	s.typeIn("#rule-name", "<b>Flood</b>")
	s.typeIn("#webhook", site.URL+"/hooks/chat")
	s.click("#rule button")
	s.awaitText("#secrets", "whsec_")
	s.awaitText("#rules", "<b>Flood</b>: A reading is above 40, or the forecast goes there with a chance of 50%")
	s.awaitText("#rules", "The job or its source fails")
	s.click("#rules button")
	s.awaitText("#alerts-news", "The test was delivered")
	s.reach("#secrets code")
	if body := site.AwaitVisits("/hooks/chat", 200, 1)[0].Body; !bytes.HasPrefix(body, []byte(`{"text":"[TEST]`)) {
		t.Errorf("a chat tool is sent %s", body)
	}

	s.open("/")
	s.awaitText("#count", "1 forecast.")
	odd := bytes.Replace(River(201, 1, 25, 1), []byte(Day(200)+","), []byte(Day(200)+",1"), 1) // a digit too many
	site.Publish("/open/wye.csv", odd)
	s.awaitText("#board .firing", "goes above 40")
	if text := string(site.AwaitVisits("/hooks/chat", 200, 2)[1].Body); !strings.Contains(text, "[FIRING]") {
		t.Error(text)
	}
	s.do(chromedp.EmulateViewport(360, 700))
	s.expectNoSidewaysScrolling()

	s.open(job)
	s.awaitText("#firing", "goes above 40")
	s.awaitText(`[data-chart="forecast"] .chart-key`, "Surprising")
	s.click("#changes summary")
	s.awaitText("#changes", "moved most for "+Day(202))
	s.awaitText("#changes", "the main cause is revised inputs")
	s.expectNoSidewaysScrolling()

	site.Publish("/open/wye.csv", River(210, 1, 1, 1)) // The agency corrects that reading.
	s.open(dataset)
	s.awaitText("#source-trouble", "past values")
	s.awaitText("#held button", "Accept its corrections")
	s.expectNoSidewaysScrolling()
	s.click("#held button")
	s.await(`!document.querySelector("#source-news").hidden && !document.querySelector("#held button")?.offsetParent`)
	s.open(job)
	s.await(`document.querySelector("#rules li:last-child .badge")?.dataset.state === "resolved"`)
}

func TestASharedLinkIsLiveUntilItIsRevoked(t *testing.T) {
	s := newSession(t)
	dataset := strings.TrimPrefix(s.client.upload(River(200, 1, 1, 1)), "dataset=")
	job := s.finish(s.start(RiverSettings(dataset)))

	s.open("/tokens")
	s.typeIn("#grant-name", "Logger")
	s.pick("#reach", "append rows to flow")
	s.click("#grant button")
	s.awaitText("#grants", "It appends rows to")
	s.confirmAll()
	s.click("#grants button")
	s.await(`!document.querySelector("#grants li")`)

	s.open("/jobs/" + job)
	s.view("alerts")
	s.click("#grant button")
	s.awaitText("#grants", "A link")
	link, share := s.value("#granted input"), s.value("#grants button")
	s.expectInConsole("401", "Clear-Site-Data", "Password forms")
	s.click("#sign-out")
	s.awaitText("h1", "Sign in")

	s.do(chromedp.Navigate(link))
	s.awaitText("#leads", Day(202))
	s.await(everyChartIsDrawn)
	call[any](s.client, "POST", "/datasets/"+dataset+"/rows", River(201, 1, 1, 1))
	s.awaitText("#leads", Day(203))
	if file := s.download("[data-file]", "forecast.csv"); !bytes.Contains(file, []byte(Day(203))) {
		t.Errorf("got %s", file)
	}
	Must(s.client.try("DELETE", "/api/v1/jobs/"+job+"/shares/"+share, nil))
	s.awaitText("main", "revoked")
}

func TestASharedLinkShowsAGridsMaps(t *testing.T) {
	s := newSession(t)
	job := s.finish(s.start(Quick(s.client.upload(Drift(0, 60)), "model=unet", "episode=30", "horizon=1")))
	s.do(chromedp.Navigate(call[struct{ URL string }](s.client, "POST", "/jobs/"+job+"/shares", nil).URL))
	s.await(`document.querySelector("#maps img").naturalWidth > 0`)

	// A reader's own fonts may be far wider than the one that the figure was laid out with.
	cut := evaluate[[]string](s, `(async () => {
		const drawn = await (await fetch(document.querySelector("#maps img").src)).text();
		const file = drawn.replaceAll(/style="[^"]*?font-size:(\w+).*?"/g, 'font-family="monospace" font-size="$1"')
			.replaceAll(/<image [^>]*>|style="[^"]*"/g, ""); // The page may load neither.
		const figure = new DOMParser().parseFromString(file, "image/svg+xml").documentElement;
		document.body.replaceChildren(figure);
		const { right } = figure.getBoundingClientRect();
		return [...figure.querySelectorAll("text")].filter((text) => text.getBoundingClientRect().right > right)
			.map((text) => text.textContent);
	})()`)
	if len(cut) > 0 {
		t.Errorf("%q are cut off", cut)
	}
}

func TestASharedPageKeepsItsSeriesOverAReload(t *testing.T) {
	s := newSession(t)
	job := s.finish(s.start(ShopSettings(s.client.upload(Shop(0, 60, 7)))))
	s.do(chromedp.Navigate(call[struct{ URL string }](s.client, "POST", "/jobs/"+job+"/shares", nil).URL))
	s.pick("#series", "total")
	s.do(chromedp.Reload())
	s.awaitValue("#series", "total")
	s.await(`Number(document.querySelector("#leads td").innerText) > 200`)
}
