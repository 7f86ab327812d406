package e2e

import (
	"encoding/csv"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/prequel/prequel/engine/settings"
	. "github.com/prequel/prequel/internal/fixture"
	"github.com/prequel/prequel/store"
)

func TestTheManualsProgramFindsItsParametersAndResumesAfterItDies(t *testing.T) {
	python, folder := Python(t), t.TempDir()
	manual := string(Must(os.ReadFile("../docs/tasks/programs.md")))
	script := regexp.MustCompile("(?s)```python\n(.*?)```").FindStringSubmatch(manual)[1]
	fuse := filepath.Join(folder, "fuse")
	blow := fmt.Sprintf("    if now.t == 42 and os.path.exists(%q):\n        os.remove(%[1]q)\n        1 / 0\n", fuse)
	script = "import os\n" + strings.Replace(script, "    x = ", blow+"    x = ", 1)
	Check(os.WriteFile(filepath.Join(folder, "level.py"), []byte(script), 0o600))

	r := rand.New(rand.NewPCG(1, 2))
	file := []byte("date,flow,rain\n")
	var x float64
	for day := range 63 {
		rain := r.ExpFloat64()
		x = 0.6*x + 1.5*rain + r.NormFloat64()
		flow := fmt.Sprint(x + 0.5*r.NormFloat64())
		if day >= 60 {
			flow = ""
		}
		file = fmt.Appendf(file, "%s,%s,%g\n", Day(day), flow, rain)
	}

	c := newCluster(t, SQLite(t))
	c.serve("--forecaster",
		fmt.Sprintf("level=PYTHONPATH=%s %s -B %s/level.py", Must(filepath.Abs("../python")), python, folder))
	request := settings.Values{
		"dataset":    settings.Literal(strings.TrimPrefix(c.upload(file), "dataset=")),
		"forecaster": settings.Literal("level"), "horizon": settings.Literal("3"), "episode": settings.Literal("10"),
	}
	Check(os.WriteFile(fuse, nil, 0o600))
	broken := call[store.Job](c, "POST", "/jobs", request).ID
	Eventually("the job to fail", func() bool { return c.job(broken).State == store.Failed })
	if job := c.job(broken); !strings.Contains(job.Error, "ZeroDivisionError") || job.Progress.Episode != 3 {
		t.Errorf("after %d episodes it says %s", job.Progress.Episode, job.Error)
	}
	call[store.Job](c, "POST", "/jobs/"+broken+"/resume", nil)
	sound := call[store.Job](c, "POST", "/jobs", request).ID
	fileOf := func(id, name string) string {
		Eventually("the job to end", func() bool { return c.job(id).State == store.Succeeded })
		return string(Must(c.try("GET", "/api/v1/jobs/"+id+"/files/"+name, nil)))
	}
	for _, name := range []string{"posterior.csv", "forecast.csv", "backtest.csv", "states.csv"} {
		if fileOf(broken, name) != fileOf(sound, name) {
			t.Errorf("the resumed job has another %s", name)
		}
	}

	rows := Must(csv.NewReader(strings.NewReader(fileOf(sound, "posterior.csv"))).ReadAll())
	for i, truth := range []float64{0.6, 1.5} {
		var draws []float64
		for _, row := range rows[1:] {
			draws = append(draws, Must(strconv.ParseFloat(row[3+i], 64)))
		}
		if mean, sd := stat.MeanStdDev(draws, nil); math.Abs(mean-truth) > 3*sd || sd > truth/5 {
			t.Errorf("%s is %.2f ± %.2f, not %g", rows[0][3+i], mean, sd, truth)
		}
	}
}
