package web

import (
	"slices"
	"testing"

	"github.com/prequel/prequel/engine/experiment"
	. "github.com/prequel/prequel/internal/fixture"
	"github.com/prequel/prequel/store"
)

func TestAnExperimentMakesAJobForEachValueAndSeed(t *testing.T) {
	t.Parallel()
	Slow(t)
	s := newServer(t)
	shared := Quick("dataset=" + call[store.Dataset](s, "POST", "/datasets", Catchment(0, 150)).ID)
	s.expect(s.send("POST", "/api/v1/experiments", object{"settings": shared, "grid": object{"hidden": []int{2, 0}}}),
		422, "hidden=0")
	s.expect(s.send("POST", "/api/v1/experiments", object{"settings": shared, "seeds": make([]int, 201)}), 422,
		"limit of 200")
	s.expect(s.send("GET", "/api/v1/jobs", nil), 200, `"jobs":[]`)

	e := call[store.Experiment](s, "POST", "/experiments", object{
		"name": "<b>Widths", "settings": shared, "grid": object{"hidden": []int{2, 3}}, "seeds": []int{4, 5},
	})
	if len(e.Jobs) != 4 || e.Jobs[2].Name != "<b>Widths hidden=3 seed=4" {
		t.Fatalf("%+v", e.Jobs)
	}
	for _, job := range e.Jobs {
		s.finish(job)
	}
	c := call[experiment.Comparison](s, "GET", "/comparison?experiment="+e.ID, nil)
	band := c.Charts["crps"].Curves[1]
	if !slices.Equal(c.Keys, []string{"hidden"}) || len(c.Rows) != 2 ||
		!(band.Low[2] < band.Y[2] && band.Y[2] < band.High[2]) {
		t.Errorf("%+v", c)
	}
	picked := "?job=" + e.Jobs[0].ID + "&job=" + e.Jobs[3].ID
	s.expect(s.send("GET", "/api/v1/comparison/files/r2.svg"+picked, nil), 200, "hidden=3")
	s.expect(s.send("GET", "/api/v1/comparison/files/other.csv"+picked, nil), 404, "comparison.csv")
	for _, page := range []string{"/experiments", "/experiments/" + e.ID, "/comparison" + picked} {
		s.expect(s.send("GET", page, nil), 200, "&lt;b&gt;Widths")
	}
	again := call[store.Job](s, "POST", "/jobs",
		Quick("hidden=2", "dataset="+call[store.Dataset](s, "POST", "/datasets", Catchment(0, 150)).ID))
	s.finish(again)
	c = call[experiment.Comparison](s, "GET", "/comparison?job="+e.Jobs[0].ID+"&job="+again.ID, nil)
	if len(c.Rows) != 1 {
		t.Errorf("two uploads of one file differ in %v", c.Keys)
	}
	s.expect(s.send("DELETE", "/api/v1/jobs/"+again.ID, nil), 204)
	s.expect(s.send("DELETE", "/api/v1/experiments/"+e.ID, nil), 204)
	s.expect(s.send("GET", "/api/v1/jobs", nil), 200, `"jobs":[]`)
}

func TestACancelledExperimentResumes(t *testing.T) {
	t.Parallel()
	Slow(t)
	s := newServer(t)
	shared := Quick("dataset="+call[store.Dataset](s, "POST", "/datasets", Catchment(0, 400)).ID, "thin=10")
	spec := object{"settings": shared, "seeds": []int{1, 2, 3}}
	s.expect(s.send("POST", "/api/v1/experiments/estimate", spec), 200, `"jobs":3`)
	e := call[store.Experiment](s, "POST", "/experiments", spec)
	call[store.Experiment](s, "POST", "/experiments/"+e.ID+"/cancel", nil)
	s.expect(s.send("GET", "/experiments", nil), 200, " cancelled")
	for _, job := range call[store.Experiment](s, "POST", "/experiments/"+e.ID+"/resume", nil).Jobs {
		s.finish(job)
	}
	s.expect(s.send("GET", "/experiments", nil), 200, "3 of 3")
}
