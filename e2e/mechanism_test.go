package e2e

import (
	"bytes"
	"encoding/csv"
	"net/url"
	"slices"
	"testing"

	"github.com/prequel/prequel/engine/settings"
	. "github.com/prequel/prequel/internal/fixture"
	"github.com/prequel/prequel/store"
)

// wandering is a formula for Catchment.
const wandering = "s ~ halfnormal(3)\nstate x = 5\nnext x ~ normal(x, s)\nobserve flow ~ normal(x, 1)"

func TestAFormulaIsCheckedAsItIsTypedAndThenShowsItsParameters(t *testing.T) {
	s := newSession(t)
	s.expectInConsole("status of 422")
	s.upload("catchment.csv", Catchment(0, 60))
	s.awaitText("main", "60 rows")
	s.click("#own-model")
	s.await(`document.querySelector("#prior canvas") && document.querySelector("#roles").hidden`)

	s.typeIn("#formula", "report ratio = drift / eror")
	s.awaitText("#formula-error", `line 9, column 24: "eror" is not defined above`)
	s.await(`!document.querySelector("#prior canvas")`)
	s.typeIn("#formula", "\b\bror")
	s.await(`document.querySelector("#prior canvas") && document.querySelector("#formula-error").hidden`)
	s.click("#start .primary")

	s.awaitText(".title .badge", "Succeeded")
	s.view("learning")
	s.await(`document.querySelectorAll("#parameters canvas").length === 3 && document.querySelector("#states canvas")`)
	s.await(`document.querySelector('[data-figure="pairs"]').naturalWidth > 0`)
	rows := Must(csv.NewReader(bytes.NewReader(s.download(`[data-file="posterior.csv"]`, "posterior.csv"))).ReadAll())
	if !slices.Equal(rows[0][3:], []string{"drift", "error", "ratio"}) {
		t.Errorf("the posterior has %q", rows[0])
	}

	job := "/jobs/" + call[struct{ Jobs []store.Job }](s.client, "GET", "/jobs", nil).Jobs[0].ID
	s.click(`.title a[href*="clone"]`)
	s.await(`document.querySelector("#prior canvas") && document.querySelector("#formula").value.includes("ratio")`)

	s.open(job + "?view=learning")
	s.await(`document.querySelector("#parameters canvas")`)
	s.click("#challenge")
	s.awaitText("main", "model=learned")
	s.awaitText("main", "model=formula")
}

func TestTheExampleOfRegionsShowsItsNowcastAndEachRegionInHindsight(t *testing.T) {
	s := newSession(t)
	s.open("/start")
	s.click(`[data-preset="regions"]`)
	s.awaitText(".title .badge", "Succeeded")
	s.awaitText("main", "says what they will become")
	s.view("learning")
	s.awaitText("#parameters", "start[north]")
	s.await(`document.querySelectorAll("#smoothed canvas").length === 3`)
	s.pick("#series", "south")
	s.awaitText("#parameters", "start[south]")
	s.view("files")
	nowcast := s.download(`[data-file="nowcast.csv"]`, "nowcast.csv")
	if bytes.Count(nowcast, []byte("\nsouth,")) != 3 {
		t.Errorf("three days are open, and the nowcast is\n%s", nowcast)
	}
}

// Most checkpoints are dropped as a job goes on, so a request for the newest figure must not name its episode.
func TestAFigureLoadsThoughTheJobHasGoneOnSinceThePageAsked(t *testing.T) {
	s := newSession(t)
	data := call[store.Dataset](s.client, "POST", "/datasets", Catchment(0, 70)).ID
	job := s.finish(s.start(settings.Encode(map[string]any{
		"dataset": data, "model": "formula", "formula": wandering, "members": 8, "episode": 10, "follow": true,
	})))
	s.open("/jobs/" + job + "?view=learning")
	s.await(`document.querySelector('[data-figure="pairs"]').naturalWidth > 0`)
	asked := Must(url.Parse(evaluate[string](s, `document.querySelector('[data-figure="pairs"]').src`)))
	call[any](s.client, "POST", "/datasets/"+data+"/rows", Catchment(70, 130))
	Eventually("later episodes", func() bool { return s.client.job(job).Progress.Episode >= 12 })
	if _, err := s.client.try("GET", asked.RequestURI(), nil); err != nil {
		t.Error(err)
	}
}
