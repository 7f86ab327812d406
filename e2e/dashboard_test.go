package e2e

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"image/png"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"gonum.org/v1/gonum/floats"

	. "github.com/prequel/prequel/internal/fixture"
)

func TestAFileGoesFromUploadToADownloadedPosterior(t *testing.T) {
	s := newSession(t)
	s.upload("catchment.csv", Catchment(0, 500))
	s.awaitText("main", "500 rows, 2020-01-01 to 2021-05-14, daily")
	s.await(everyChartIsDrawn)
	s.pick(`[data-column="rain"]`, "Input, known up to now")
	s.typeIn(`[name="horizon"]`, "3"+kb.Enter)

	s.awaitText(".title .badge", "Succeeded")
	s.awaitText("#episode-count", "5 of 5 episodes")
	s.do(chromedp.Reload())
	s.await(everyChartIsDrawn)
	s.view("learning")
	s.await(everyChartIsDrawn)
	posterior := Must(csv.NewReader(bytes.NewReader(s.download(`[data-file="posterior.csv"]`, "posterior.csv"))).
		ReadAll())
	if len(posterior) != 1+384 || posterior[0][0] != ".chain" {
		t.Errorf("the posterior has %d rows, and starts %q", len(posterior), posterior[0][:4])
	}
	Must(png.Decode(bytes.NewReader(s.download(`[data-file="ess.png"]`, "ess.png"))))

	s.do(chromedp.Focus(chromedp.CSS("#episode")), chromedp.KeyEvent(kb.ArrowLeft))
	s.awaitText("#episode-shown", "4")
	figure := s.download(`[data-file="backtest.svg"]`, "backtest.svg")
	if !bytes.Contains(figure, []byte("episode 4")) {
		t.Error("the figure is not of the episode on show")
	}

	s.click("#theme")
	s.do(chromedp.EmulateViewport(360, 740), chromedp.Reload())
	s.await(`document.documentElement.dataset.theme === "dark" && ` + everyChartIsDrawn)
	s.expectNoSidewaysScrolling()
	for _, link := range []string{`.title p a`, `nav [href="/datasets"]`, `nav [href="/jobs"]`} {
		s.await(`document.body.dataset.left = "yes"`)
		s.click(link)
		s.await(`!document.body.dataset.left`)
		s.awaitText("main", "catchment.csv")
		s.expectNoSidewaysScrolling()
	}
}

func TestBadInputIsExplainedAndCanBeCured(t *testing.T) {
	s := newSession(t)
	s.expectInConsole("/api/v1/datasets?", "/api/v1/jobs")
	s.upload("gauge.csv", []byte("d,y\n"))
	s.awaitText("#upload-error", "no rows of data")
	s.upload("gauge.csv", []byte("d,y\n2024-01-01,1\n2024-01-02,2,3\n2024-01-03,4\n"))
	s.awaitText(".question", "3 has 3 fields")
	s.awaitText("#sheet tbody", "2024-01-02")
	s.open("/")
	s.upload("gauge.csv", []byte("d,y\n01/02/2024,1\n03/02/2024,-999\n"))
	s.awaitText("#choices", "3 February 2024")
	s.click("#choices button")
	s.awaitText("main", "2024-02-01 to 2024-02-03")
	s.awaitText(".notes", `"-999" as missing`)
	s.await(`document.querySelector(".uplot")`)
	s.click("summary:has(+ #options)")
	s.typeIn(`#options [name="keep"]`, "-999"+kb.Enter)
	s.awaitText("#start", "-999")
	s.await(`document.querySelector(".uplot")`)
	s.click("#start .primary")
	s.awaitText("#start-error", "Too few rows")
}

func TestTheDemoUpdatesItselfAndGoesOnAfterARestart(t *testing.T) {
	s := newSession(t, "--demo")
	s.awaitText("#score-basis", "to 2024-")
	s.await(everyChartIsDrawn)
	first := s.link.Query().Get("next")

	s.crash()
	before := s.text("#score-basis")
	s.serve(s.link.Host, "--demo")
	if second := s.link.Query().Get("next"); second != first {
		t.Errorf("the demonstration was %s, and is now %s", first, second)
	}
	s.await(fmt.Sprintf(`!["", %q].includes(document.querySelector("#score-basis").innerText)`, before))
}

func TestLorenz96IsAClickFromTheDemo(t *testing.T) {
	s := newSession(t, "--demo")
	s.await(`document.querySelector("#demo button").onclick`)
	s.click("#demo button")
	s.awaitText("h1", "Lorenz-96")
	s.awaitText(".title .badge", "Running")
	s.reach(`[data-chart="tempering"] .u-over`)
}

func TestARunningJobsPageSurvivesACrash(t *testing.T) {
	s := newSession(t)
	s.open("/jobs/" + s.start(Quick(s.client.upload(Catchment(0, 30000)), "thin=100")))
	s.awaitText(".title .badge", "Running")
	s.await(everyChartIsDrawn)

	s.crash()
	s.awaitText("#offline", "connection dropped")
	s.await(`!document.querySelector("#offline").hidden`)
	s.await(`window.reached = document.querySelector("#progress").value`)
	s.serve(s.link.Host)
	s.await(`document.querySelector("#offline").hidden && document.querySelector("#progress").value > reached + 1`)

	s.click("#cancel")
	s.awaitText(".title .badge", "Cancelled")
	s.click("#resume")
	s.awaitText(".title .badge", "Running")
}

func TestAForecastAnswersWhatIfAndFollowsNewRows(t *testing.T) {
	s := newSession(t)
	s.expectInConsole("/forecast") // It lacks future inputs at first.
	s.upload("catchment.csv", Catchment(0, 300))
	s.awaitText("main", "How many days ahead?")
	s.await(everyChartIsDrawn)
	s.pick(`[data-column="rain"]`, "Input, known in advance")
	s.typeIn(`[name="horizon"]`, "2"+kb.Enter)
	s.awaitText(".title .badge", "Succeeded")
	s.awaitText(".outlook", "needs future inputs")
	s.view("record")
	s.awaitText("#findings", "beats a naive forecast")
	s.awaitText("#basis", "as forecast perfectly")
	s.view("forecast")

	s.do(chromedp.SendKeys(chromedp.CSS("#threshold"), "1000"),
		chromedp.SendKeys(chromedp.CSS("[data-known]"), "8"+kb.Enter))
	s.awaitText("#chance", "under 1%")
	s.awaitText("#forecast-state", "What if")
	if file := s.download("#save-forecast", "what-if.csv"); !bytes.Contains(file, []byte("\n2,"+Day(301))) {
		t.Errorf("the what-if file is %s", file)
	}

	job := Must(chromedp.Run(s.tab, chromedp.Location()))
	s.click(`[href$="#append"]`)
	s.upload("more.csv", append(Catchment(298, 310), Day(310)+",,0\n"+Day(311)+",,0\n"...))
	s.awaitText("#appended", "12 new rows")
	s.do(chromedp.Navigate(job))
	s.awaitText("#episode-count", "6 of 6")
	if file := s.download("#save-forecast", "forecast.csv"); !bytes.Contains(file, []byte(",310,2,"+Day(311))) {
		t.Errorf("the forecast is %s", file)
	}
}

func TestAnExperimentIsComparedAndOneOfItsJobsCloned(t *testing.T) {
	s := newSession(t)
	s.upload("catchment.csv", Catchment(0, 150))
	s.await(everyChartIsDrawn)
	s.click(`nav [href="/experiments"]`)
	s.await(`document.querySelector("#experiment").onsubmit`)
	s.pick("#data", "catchment.csv")
	s.await(`!document.querySelector("#roles").hidden`)
	s.pick(`[data-column="rain"]`, "Leave it out")
	s.fill("#seeds", "2")
	s.fill("#grid", "model = gru\nhidden = 2, 10\nthin = 1")
	s.click("#experiment button")
	s.await(`document.querySelectorAll('.badge[data-state="succeeded"]').length === 4 &&
		document.querySelector("#cancel").hidden && ` + everyChartIsDrawn)
	for range 2 {
		s.clickOn("#scores th button", "hidden")
	}
	s.awaitText("#scores tbody td:nth-child(3)", "10")
	table := s.download(`[data-file="comparison.csv"]`, "comparison.csv")
	if !bytes.HasPrefix(table, []byte("hidden,method,")) {
		t.Errorf("the table is %s", table)
	}

	s.click("[data-job] a")
	s.click(`[href*="clone="]`)
	s.await(`document.querySelector('[name="hidden"]').value === "2" &&
		document.querySelector('[data-column="rain"]').value === ""`)
	s.fill(`[name="head"]`, "5")
	s.click("#start .primary")
	s.await(`JSON.parse(document.querySelector("#job").textContent).settings.head === 5 &&
		JSON.parse(document.querySelector("#job").textContent).settings.thin === 1`)
}

func TestAModelIsMendedTrainedAndAppliedToMoreDataSets(t *testing.T) {
	s := newSession(t)
	s.expectInConsole("/api/v1/jobs")
	s.click(`nav [href="/inference"]`)
	s.awaitText("#estimate", "should take")
	s.fill("#formula", strings.Replace(Line, "slope*t", "slop*t", 1))
	s.click("#start .primary")
	s.awaitText("#start-error", `did you mean "slope"`)
	s.fill("#formula", Line)
	s.click("#advanced summary")
	s.fill(`[name="simulations"]`, "300")
	s.fill(`[name="epochs"]`, "10")
	s.click("#start .primary")
	s.await(`document.querySelector('.badge[data-state="succeeded"]') &&
		[...document.querySelectorAll(".drawn")].every((image) => image.naturalWidth) && ` + everyChartIsDrawn)
	s.awaitText("#findings", "Of 8 data sets")

	s.upload("more.csv", []byte("dataset,t,y\n<b>x,1.5,0.7\n<b>x,4,2.2\nz,1,-1\nz,2,-2\nz,3,-3\n"))
	s.awaitText("#findings", "Of 2 data sets")
	s.awaitText("#chosen", "<b>x")
	s.click("#sets tbody tr:nth-child(2) button")
	s.await(`document.querySelector('[data-figure="pairs"]').src.includes("set=2")`)
	file := s.download(`.title [data-file="posterior.csv"]`, "posterior.csv")
	if !bytes.Contains(file, []byte("\nz,1000,")) {
		t.Errorf("the posterior ends %s", file[len(file)-100:])
	}
}

func TestAGridGetsMapsThatFollowTheSlider(t *testing.T) {
	s := newSession(t)
	s.upload("drift.csv", Drift(0, 60))
	s.awaitText("main", "5 × 7 cells")
	s.await(`document.querySelector(".map").naturalWidth > 0 && ` + everyChartIsDrawn)
	s.click("#start button.primary")
	s.awaitText(".title .badge", "Succeeded")
	s.awaitText("#maps output", Day(60))
	s.do(chromedp.Focus(chromedp.CSS("#maps input")), chromedp.KeyEvent(kb.ArrowLeft))
	s.await(`document.querySelector("#maps img").src.includes("step=60") && ` + everyChartIsDrawn)
	figure := s.download(`[data-file="maps.svg"]`, "maps.svg")
	if !bytes.Contains(figure, []byte(Day(59)+", forecast from "+Day(58))) {
		t.Error("the figure is not of the day on show")
	}
	s.do(chromedp.EmulateViewport(360, 740))
	s.expectNoSidewaysScrolling()
}

func TestThePendulumIsReplayedAndCloned(t *testing.T) {
	s := newSession(t)
	s.click(`[data-preset="pendulum"]`)
	s.awaitText("#episode-count", "20 of 20 episodes")
	s.await(everyChartIsDrawn)
	s.do(chromedp.Focus(chromedp.CSS("#episode")), chromedp.KeyEvent(kb.Home))
	s.awaitText(`[data-pendulum="model-free"]`, "Fell after")
	s.click(`[href="#again"]`)
	s.fill(`[name="episodes"]`, "2")
	s.click("#again button")
	s.awaitText("#episode-count", "2 of 2 episodes")
}

// Upright, the robot's sole is 0.1 m above the ground, and runs from 0.13 m behind its ankle to 0.26 m before it.
func TestTheReplayDrawsHoppersLimbsAndDistance(t *testing.T) {
	s := newSession(t)
	drawn := evaluate[[]float64](s, `import(new URL("hopper.js", document.querySelector('[type="module"]').src))
		.then(({ drawHopper }) => {
			const box = document.body.appendChild(document.createElement("div"));
			box.innerHTML = '<svg><path class="robot"></path></svg><p></p>';
			drawHopper(box, Array(101).fill([1.25, 0, 0, 0, 0, 2.5]).flat(), Infinity);
			const { x, y, width, height } = box.querySelector("path").getBBox();
			return [x, x + width, -y, -y - height, parseFloat(box.textContent)];
		})`)
	if want := []float64{-0.13, 0.26, 1.45, 0.1, 8}; !floats.EqualApprox(drawn, want, 1e-4) {
		t.Errorf("got %v, want %v", drawn, want)
	}
}
