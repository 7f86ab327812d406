package e2e

import (
	"fmt"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	. "github.com/prequel/prequel/internal/fixture"
)

func TestTheFirstScreenHasTheForecastAndTheSamplerAtWork(t *testing.T) {
	s := newSession(t)
	s.open("/jobs/" + s.start(Quick(s.client.upload(Catchment(0, 30000)), "thin=100", "known=[]")))
	s.awaitText(".title .badge", "Running")
	s.await(everyChartIsDrawn)
	for _, name := range []string{"forecast", "tempering", "ess", "crps"} {
		chart := first(fmt.Sprintf(`[data-chart=%q] canvas`, name))
		if !evaluate[bool](s, chart+".getBoundingClientRect().bottom <= innerHeight") {
			t.Errorf("the chart %s is not on the first screen", name)
		}
		before := evaluate[string](s, chart+".toDataURL()")
		s.await(fmt.Sprintf("%s.toDataURL() !== %q", chart, before))
	}
	s.awaitText("#notes", "This posterior is approximate")
}

func TestEachViewHasAnAddressAndLosesNothing(t *testing.T) {
	s := newSession(t)
	s.openRiver("follow=true")
	s.typeIn("#threshold", "1000")
	parts := map[string]string{
		"forecast": "#total", "learning": "#episode", "record": "#findings", "alerts": "#grant", "files": "#files a",
	}
	expectOnly := func(view string) {
		t.Helper()
		s.reach(parts[view])
		for other, part := range parts {
			if other != view && evaluate[bool](s, "Boolean("+first(part)+"?.checkVisibility())") {
				t.Errorf("the view %s shows %s", view, part)
			}
		}
	}
	for _, view := range []string{"learning", "record", "alerts", "files"} {
		s.view(view)
		expectOnly(view)
	}
	s.await(`history.back() ?? true`)
	expectOnly("alerts")
	s.do(chromedp.Reload())
	expectOnly("alerts")
	s.view("forecast")
	expectOnly("forecast")
	s.awaitText("#chance", "under 1%")
	if evaluate[bool](s, first("#order")+".checkVisibility()") {
		t.Error("the page asks how much of a river to order")
	}
}

func TestAChartsDownloadsAreBehindOneControl(t *testing.T) {
	s := newSession(t)
	s.openRiver()
	const menu, isClosed = `[data-chart="ess"] .save `, `!document.querySelector(".save[open]")`
	s.click(menu + "summary")
	s.reach(menu + `[data-file="ess.pdf"]`)
	s.do(chromedp.KeyEvent(kb.Escape))
	s.await(isClosed)
	s.do(chromedp.KeyEvent(kb.Enter))
	s.reach(menu + `[data-file="ess.pdf"]`)
	s.click("h1")
	s.await(isClosed)
	s.download(menu+`[data-file="ess.svg"]`, "ess.svg")
	s.await(isClosed)
}

const essChart = `[data-chart="ess"] `

// plotBox is the left, the middle height and the width of the ESS chart's plot.
func (s *session) plotBox() (x, y, width float64) {
	middle := s.locate(first(essChart + ".u-over"))
	width = evaluate[float64](s, first(essChart+".u-over")+".clientWidth")
	return middle.X - width/2, middle.Y, width
}

// episodesOnShow reads those at the edges of the ESS chart off its tooltip.
func (s *session) episodesOnShow() (ends [2]int) {
	x, y, width := s.plotBox()
	for i, inset := range []float64{3, width - 3} {
		for _, nudge := range []float64{-1, 1} {
			s.do(chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, x+inset+nudge, y))
		}
		s.awaitText(essChart+".chart-tip", "Episode")
		Must(fmt.Sscanf(s.text(essChart+".chart-tip"), "Episode %d", &ends[i]))
	}
	return ends
}

func TestAZoomOutlastsNewResults(t *testing.T) {
	s := newSession(t)
	data := s.openRiver("follow=true")
	s.view("learning")
	s.await(everyChartIsDrawn)
	x, y, width := s.plotBox()
	s.do(chromedp.DragAndDropXY(x+5, y, x+width/2, y))
	zoomed := s.episodesOnShow()

	call[any](s.client, "POST", "/datasets/"+data+"/rows",
		append(Catchment(300, 500), Day(500)+",,0\n"+Day(501)+",,0\n"...))
	s.awaitText("#episode-count", "10 of 10")
	s.awaitText("#score-basis", Day(499))
	if after := s.episodesOnShow(); after != zoomed || zoomed[1] > 4 {
		t.Errorf("the zoom was of episodes %d, and is now of %d", zoomed, after)
	}
	x, y, _ = s.plotBox()
	s.do(chromedp.MouseClickXY(x+50, y, chromedp.ClickCount(2)))
	if whole := s.episodesOnShow(); whole[1] != 10 {
		t.Errorf("after a double click, the chart ends at episode %d", whole[1])
	}
}

func TestTheKeyboardZoomsAndPans(t *testing.T) {
	s := newSession(t)
	s.openRiver("episode=15")
	s.tabTo(essChart + ".chart")
	whole := s.episodesOnShow()
	for _, step := range []struct {
		key      string
		from, to int // give or take an episode
	}{{"+", 10, 20}, {kb.ArrowLeft + kb.ArrowLeft, 5, 15}, {"-", whole[0], 20}, {"++", 15, 20}, {"0", whole[0], 20}} {
		s.do(chromedp.KeyEvent(step.key))
		shown := s.episodesOnShow()
		if max(shown[0]-step.from, step.from-shown[0], shown[1]-step.to, step.to-shown[1]) > 1 {
			t.Errorf("after %q the chart has episodes %d, not %d to %d", step.key, shown, step.from, step.to)
		}
	}
}
