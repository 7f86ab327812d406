package e2e

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/prequel/prequel/engine/experiment"
	. "github.com/prequel/prequel/internal/fixture"
	"github.com/prequel/prequel/store"
)

func TestAComparisonNamesItsStepsAndRanksOnlyLikeJobs(t *testing.T) {
	s := newSession(t)
	data := s.client.upload(Catchment(0, 601))
	address := "/comparison?"
	for _, setting := range []string{"episode=50", "episode=200", "episode=200", "horizon=1"} {
		values := Quick(data, "targets=flow", "model=linear", "chains=2", "baselines=climatology", setting)
		address += "&job=" + s.finish(s.start(values))
	}
	s.open(address)
	s.await(everyChartIsDrawn)
	s.awaitText("#notes", "Left out 1 job")
	s.awaitText("#notes", "differ in their horizon")
	s.awaitText("#scores > :first-child .caption", Day(600))
	s.awaitText("#scores > :first-child table", "Behind")
	s.awaitText("#scores > :last-child .verdict", "is ahead")
	rows := evaluate[[]int](s, `[...document.querySelectorAll("#scores tbody")].map((body) => body.rows.length)`)
	if len(rows) != 2 || rows[0] != 4 {
		t.Errorf("the tables have %v rows", rows)
	}
	s.do(chromedp.EmulateViewport(360, 740))
	s.await(`[...document.querySelectorAll("#scores .badge")].every((badge) =>
		badge.getBoundingClientRect().right < innerWidth)`)
}

func TestACancelledExperimentIsNotFinishedAndCanBeResumed(t *testing.T) {
	s := newSession(t)
	spec := experiment.Spec{
		Name:     "Slow",
		Settings: Quick(s.client.upload(Catchment(0, 3000)), "thin=200"),
		Grid:     map[string][]json.RawMessage{"hidden": {json.RawMessage("16"), json.RawMessage("32")}},
	}
	page := "/experiments/" + call[store.Experiment](s.client, "POST", "/experiments", spec).ID
	s.open(page)
	s.click("#cancel")
	s.await(`document.querySelectorAll('.badge[data-state="cancelled"]').length === 2`)
	s.open("/experiments")
	s.awaitText("table", "0 of 2, 2 cancelled")
	s.open(page)
	s.click("#resume")
	s.awaitText("[data-job]", "Running")
	s.await(`document.querySelector("#resume").hidden && !document.querySelector("#cancel").hidden`)
	if list := s.text("form table"); strings.Contains(list, "Cancelled") {
		t.Errorf("the jobs are %s", list)
	}
}

func TestATableKeepsItsOrderWhileItsJobsGoOn(t *testing.T) {
	s := newSession(t)
	spec := experiment.Spec{
		Settings: Quick(s.client.upload(Catchment(0, 300)), "thin=20"),
		Grid:     map[string][]json.RawMessage{"hidden": {json.RawMessage("2"), json.RawMessage("10")}},
	}
	page := "/experiments/" + call[store.Experiment](s.client, "POST", "/experiments", spec).ID
	call[store.Experiment](s.client, "POST", page+"/cancel", nil)
	s.open(page)
	for range 2 {
		s.clickOn("#scores th button", "hidden")
	}
	// Once there are scores, the standing takes the first column.
	s.click("#resume")
	s.await(`document.querySelector("#scores .badge") && document.querySelector("#cancel").hidden`)
	if sorted := s.text(`#scores [aria-sort="descending"]`); sorted != "hidden" {
		t.Errorf("the table is sorted by %s", sorted)
	}
	s.awaitText("#scores tbody td:nth-child(3)", "10")
}

func TestALineThatAnotherRunsAlongStillShows(t *testing.T) {
	s := newSession(t)
	data := s.client.upload(Catchment(0, 300))
	address := "/comparison?"
	for _, setting := range []string{"adam_steps=1", "adam_steps=2"} { // It changes no score.
		address += "&job=" + s.finish(s.start(Quick(data, "targets=flow", setting)))
	}
	s.open(address)
	s.await(everyChartIsDrawn)
	const blueAndOrange = `{
		const canvas = document.querySelector('[data-chart="crps"] canvas');
		const pixels = new Uint32Array(canvas.getContext("2d").getImageData(0, 0, canvas.width,
			canvas.height).data.buffer);
		[0xffeb6325, 0xff0677d9].map((colour) => pixels.filter((pixel) => pixel === colour).length);
	}`
	if counts := evaluate[[]int](s, blueAndOrange); min(counts[0], counts[1]) < 100 {
		t.Errorf("the two lines have %v pixels", counts)
	}
}
