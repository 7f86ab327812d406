package e2e

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	. "github.com/prequel/prequel/internal/fixture"
	"github.com/prequel/prequel/store"
)

type recorded struct {
	Formula, Simulator   string
	Simulations, Episode int
	Targets, Known       []string
}

// started waits for a job's page, and returns its settings.
func (s *session) started() recorded {
	s.await(`document.querySelector("#job")`)
	return evaluate[recorded](s, `JSON.parse(document.querySelector("#job").textContent).settings`)
}

func (s *session) jobs() []store.Job {
	return call[struct{ Jobs []store.Job }](s.client, "GET", "/jobs", nil).Jobs
}

func (s *session) goBack() { evaluate[bool](s, "history.back(), true") }

func TestATypedFormulaIsNeverLostOrPassedOver(t *testing.T) {
	s := newSession(t)
	s.open("/inference")
	s.awaitText("#estimate", "should take")
	s.fill("#formula", Line)
	s.click("#advanced summary")
	s.fill(`[name="simulations"]`, "100")
	s.fill(`[name="epochs"]`, "1")

	s.pick("#template", "An epidemic")
	s.awaitText("main", "What you typed is kept")
	s.typeIn("#formula", "\n# another")
	s.pick("#template", "two-moons")
	s.do(chromedp.Reload())
	s.await(`document.querySelector("#formula").hidden`)
	s.pick("#template", "Your formula 2")
	s.await(`document.querySelector("#formula").value.includes("# another")`)
	s.pick("#template", "Your formula")
	s.do(chromedp.Reload())
	s.awaitValue("#formula", Line)

	for range 2 {
		s.awaitText("#estimate", "should take")
		s.click("#start .primary")
		if job := s.started(); job.Formula != Line || job.Simulator != "" || job.Simulations != 100 {
			t.Fatalf("the job has %+v", job)
		}
		s.goBack()
		s.awaitValue("#formula", Line)
	}
}

func TestADoubleClickStartsOneJob(t *testing.T) {
	s := newSession(t)
	data := call[store.Dataset](s.client, "POST", "/datasets", Catchment(0, 60))
	// The clicks go on until the next page has come, so some fall after the server's answer.
	const clicks = `setInterval(() => document.querySelector(%q).click(), 1)`
	for before, form := range [][2]string{
		{"/datasets/" + data.ID, "#start .primary"}, {"/inference", "#start .primary"},
		{"/start", `[data-preset="pendulum"]`},
	} {
		s.open(form[0])
		evaluate[int](s, fmt.Sprintf(clicks, form[1]))
		s.started()
		if jobs := s.jobs(); len(jobs) != before+1 {
			t.Fatalf("%s has started %d jobs", form[0], len(jobs)-before)
		}
	}
}

func simulations(count int) []byte {
	file := []byte("m,y\n")
	for i := range count {
		m := float64(i%100)/50 - 1
		file = fmt.Appendf(file, "%.2f,%.2f\n", m, m+float64(i%7)/10)
	}
	return file
}

func TestACloneWorksOutAgainWhatWasAutomatic(t *testing.T) {
	s := newSession(t)
	upload := func(name string, file []byte) string {
		return call[store.Dataset](s.client, "POST", "/datasets?time=none&series=none&name="+name, file).ID
	}
	upload("more", simulations(2000))
	job := s.start(QuickInference("formula=m ~ uniform(-1.1, 1.1)", "simulations=auto",
		"simulation_data="+upload("fewer", simulations(1000)), "dataset="+upload("seen", []byte("y\n0.5\n0.2\n"))))
	s.open("/inference?clone=" + job)
	s.awaitText("#estimate", "should take")
	s.pick("#simulation_data", "more")
	s.click("#start .primary")
	if clone := s.started(); clone.Simulations != 1800 {
		t.Errorf("the clone trains on %d of 2000 simulations", clone.Simulations)
	}

	data := s.client.upload(Catchment(0, 100))
	s.open("/jobs/" + s.finish(s.start(Quick(data, "episode=auto", "targets=flow"))))
	before := s.started()
	call[any](s.client, "POST", "/datasets/"+s.jobs()[0].Dataset+"/rows", Catchment(100, 1500))
	s.click(`[href*="clone="]`)
	s.awaitValue(`[name="hidden"]`, "4")
	s.click("#start .primary")
	if clone := s.started(); clone.Episode <= before.Episode || !slices.Equal(clone.Targets, []string{"flow"}) {
		t.Errorf("the job had %+v, and its clone on many more rows has %+v", before, clone)
	}
}

func TestTheExperimentFormReadsTrailingRowsAndLists(t *testing.T) {
	s := newSession(t)
	file := []byte("date,flow,rain,heat\n")
	for day := range 107 {
		flow := fmt.Sprint(day % 9)
		if day >= 100 {
			flow = ""
		}
		file = fmt.Appendf(file, "%s,%s,%d,%d\n", Day(day), flow, day%5, day%11)
	}
	call[any](s.client, "POST", "/datasets?name=river", file)
	s.open("/experiments")
	s.pick("#data", "river")
	s.awaitValue(`[data-column="rain"]`, "known")
	s.pick(`[data-column="heat"]`, "Leave it out")
	s.fill("#grid", "model = gru\nhidden = 2, 3\nhorizon = 3\nknown = [rain], []")
	s.awaitText("#estimate", "starts 12 jobs")
	s.fill("#seeds", "1")
	s.do(chromedp.Reload())
	s.awaitText("#estimate", "starts 4 jobs")
	s.awaitValue(`[data-column="heat"]`, "")

	s.fill("#grid", "model = gru\nhidden = 2, 3\nhorizon = 3\nknown = rain, heat")
	s.awaitText("#estimate", "starts 2 jobs")
	s.click("#experiment button")
	s.await(`document.querySelector("#comparison")`)
	for _, job := range s.jobs() {
		var roles recorded
		Check(json.Unmarshal(job.Settings, &roles))
		if !slices.Equal(roles.Targets, []string{"flow"}) || !slices.Equal(roles.Known, []string{"rain", "heat"}) {
			t.Errorf("a job has %+v", roles)
		}
	}
}

func TestAGridsBoxIsReadAsPeopleTypeIt(t *testing.T) {
	s := newSession(t)
	s.upload("drift.csv", Drift(0, 20))
	s.awaitText("main", "5 × 7 cells")
	for _, box := range [][2]string{{"42.50, 50.0", "2 × 7 cells"}, {"[42.50, 55]", "3 × 7 cells"}} {
		s.await(`document.querySelector(".uplot")`)
		s.click("summary:has(+ #options)")
		s.fill(`#options [name="latitudes"]`, box[0])
		s.typeIn(`#options [name="latitudes"]`, kb.Enter)
		s.awaitText("main", box[1])
	}
}
