package web

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/prequel/prequel/engine/amortize"
	"github.com/prequel/prequel/engine/experiment"
	"github.com/prequel/prequel/engine/report"
	"github.com/prequel/prequel/engine/settings"
	. "github.com/prequel/prequel/internal/fixture"
	"github.com/prequel/prequel/store"
)

func TestATrainedJobAnswersNewDataSetsEvenOnceItIsDeleted(t *testing.T) {
	t.Parallel()
	Slow(t)
	const hostile = "=1<script>"
	s := newServer(t)
	d := call[store.Dataset](s, "POST", "/datasets", []byte("dataset,y1,y2,y3\n"+hostile+",0.5,1.5,2.1\nb,0.1,,0.3\n"))
	trained := s.finish(call[store.Job](s, "POST", "/jobs", QuickInference("dataset="+d.ID, "method=nple")))
	applied := call[store.Job](s, "POST", "/jobs", object{"from_job": trained.ID, "dataset": d.ID, "samples": 100})
	get := func(job store.Job, name string) response {
		return s.send("GET", "/api/v1/jobs/"+job.ID+"/files/"+name, nil)
	}

	for _, file := range call[struct{ Files []report.File }](s, "GET", "/jobs/"+trained.ID+"/files", nil).Files {
		if r := get(trained, file.Name+"?set=2"); r.status != 200 || strings.Contains(r.body, "\n"+hostile) {
			t.Errorf("%s: %d %.200s", file.Name, r.status, r.body)
		}
	}
	s.expect(get(trained, "evidence.csv"), 200, "\n'"+hostile, ",smc,")
	s.expect(get(trained, "pairs.svg?set=3"), 404, "data set 3")
	s.expect(s.send("GET", "/jobs/"+trained.ID, nil), 200, "SC-NPLE on 200 simulations")
	s.expect(s.send("GET", "/api/v1/jobs/"+trained.ID+"/skill", nil), 422, "amortize")
	s.expect(s.send("POST", "/api/v1/jobs/"+trained.ID+"/forecast", object{}), 422, "amortize")
	want := get(trained, "posterior.csv").body

	s.expect(s.send("DELETE", "/api/v1/jobs/"+trained.ID, nil), 204)
	applied = s.finish(applied)
	if get(applied, "posterior.csv").body != want || applied.Kind != "infer" {
		t.Error("the infer job's draws differ from those of the job that trained")
	}
	s.expect(s.send("POST", "/api/v1/jobs", object{"from_job": trained.ID, "dataset": d.ID}), 422, "from_job")
	s.expect(s.send("POST", "/api/v1/jobs", object{"from_job": s.submit(Catchment(0, 100)).ID, "dataset": d.ID}),
		422, "from_job")
	s.expect(s.send("POST", "/api/v1/jobs", object{"formula": "a ~ normal(0, 1)\nobserve y ~ normal(b, 1)"}), 422,
		"line 2, column 20")
}

func TestOwnSimulationsAreKeptWithTheJob(t *testing.T) {
	t.Parallel()
	s, file := newServer(t), []byte("a,y\n")
	for i := range 300 {
		file = fmt.Appendf(file, "%.4f,%.4f\n", (float64(i)+0.5)/300, float64(i+i*i%31)/100)
	}
	simulations := call[store.Dataset](s, "POST", "/datasets", file)
	job := call[store.Job](s, "POST", "/jobs",
		QuickInference("formula=a ~ uniform(0, 1)", "simulation_data="+simulations.ID))
	s.expect(s.send("DELETE", "/api/v1/datasets/"+simulations.ID, nil), 204)
	view := call[amortize.InferenceView](s, "GET", "/jobs/"+s.finish(job).ID+"/inference", nil)
	if len(view.Answers) != 8 || view.Diagnostics.HeldOut != 30 {
		t.Errorf("%+v", view)
	}
}

func TestAnExperimentSetsTheTermAgainstBudgets(t *testing.T) {
	t.Parallel()
	Slow(t)
	s := newServer(t)
	e := call[store.Experiment](s, "POST", "/experiments", object{
		"settings": QuickInference("references=1"),
		"grid":     object{"simulations": []int{200, 100}, "self_consistency": []int{0, 1}},
	})
	for _, job := range e.Jobs {
		s.finish(job)
	}
	chart := call[experiment.Comparison](s, "GET", "/comparison?experiment="+e.ID, nil).Charts["mmd"]
	if len(chart.Curves) != 2 ||
		fmt.Sprint(chart.X, chart.Curves[0].Label, " ", chart.Curves[1].Label) != "[100 200]NPE SC-NPE" {
		t.Errorf("%+v", chart)
	}
	s.expect(s.send("GET", "/api/v1/comparison/files/comparison.svg?experiment="+e.ID, nil), 200, "SC-NPE")
	s.expect(s.send("GET", "/experiments/"+e.ID, nil), 200, "MMD")
	s.expect(s.send("GET", "/api/v1/comparison?job="+e.Jobs[0].ID+"&job="+s.submit(Catchment(0, 100)).ID, nil), 422,
		"different kinds")
}

func TestRequestedSettingsLeaveOutWhatWasAutomatic(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	for _, c := range []struct {
		request          settings.Values
		given, automatic []string
	}{
		{
			Quick("preset=lorenz63", "periods=[]"), []string{"hidden", "periods", "holdout"},
			[]string{"targets", "chains", "gamma"},
		},
		{QuickInference("dropout=0"), []string{"kind", "simulations", "dropout"}, []string{"method", "thin"}},
	} {
		requested := Must(settings.Parse(call[store.Job](s, "POST", "/jobs", c.request).Requested))
		for _, key := range slices.Concat(c.given, c.automatic) {
			if _, kept := requested[key]; kept != slices.Contains(c.given, key) {
				t.Errorf("%s is %s", key, requested[key])
			}
		}
	}
}
