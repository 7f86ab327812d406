package web

import (
	"testing"

	"github.com/prequel/prequel/engine/control"
	"github.com/prequel/prequel/engine/experiment"
	"github.com/prequel/prequel/engine/report"
	"github.com/prequel/prequel/store"
)

func TestControlJobsNeedNoDatasetAndAreComparedOverSeeds(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	e := call[store.Experiment](s, "POST", "/experiments", map[string]any{
		"settings": map[string]any{"preset": "pendulum", "episodes": 3}, "seeds": []int{1, 2},
	})
	for _, job := range e.Jobs {
		s.finish(job)
	}
	job := "/jobs/" + e.Jobs[0].ID
	s.expect(s.send("GET", "/api/v1"+job+"/files/returns.csv", nil), 200, "method,episode,real_steps,return",
		"\nmodel-free,3,")
	for _, file := range call[struct{ Files []report.File }](s, "GET", job+"/files", nil).Files {
		s.expect(s.send("GET", "/api/v1"+job+"/files/"+file.Name, nil), 200)
	}
	if s.send("GET", "/api/v1"+job+"/files/posterior.csv?episode=2", nil).body == s.send("GET",
		"/api/v1"+job+"/files/posterior.csv", nil).body {
		t.Error("an earlier episode has the newest posterior")
	}
	if replay := call[control.Replay](s, "GET", job+"/replay?episode=2", nil); len(replay) != 3 {
		t.Errorf("the replay is %v", replay)
	}
	c := call[experiment.Comparison](s, "GET", "/comparison?experiment="+e.ID, nil)
	curves := c.Charts["return_by_steps"].Curves
	if len(c.Rows) != 3 || len(curves) != 3 || curves[0].Low == nil ||
		c.Rows[0].Scores["return_by_episode"].Mean <= c.Rows[2].Scores["return_by_episode"].Mean {
		t.Errorf("%+v", c)
	}
	s.expect(s.send("GET", "/api/v1/datasets", nil), 200, `"datasets":[]`)
	s.expect(s.send("POST", "/api/v1/jobs", map[string]string{"preset": "hopper"}), 422, "pip install", "--environment")
	s.expect(s.send("POST", "/api/v1/jobs", map[string]string{"environment": "x=touch it"}), 422, "not registered")
	s.expect(s.send("DELETE", "/api/v1/experiments/"+e.ID, nil), 204)
}
