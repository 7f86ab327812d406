package amortize

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/prequel/prequel/engine/formula"
	"github.com/prequel/prequel/engine/ingest"
	"github.com/prequel/prequel/engine/parallel"
	"github.com/prequel/prequel/engine/settings"
	"github.com/prequel/prequel/engine/table"
	. "github.com/prequel/prequel/internal/fixture"
)

// conjugate has the posterior N(sum/5, 1/5).
const conjugate = "mu ~ normal(0, 1)\nrows 4\nobserve y ~ normal(mu, 1)"

// conjugateEvidence is the log density of N(0, I + 11ᵀ).
func conjugateEvidence(y ...float64) float64 {
	var sum, squares float64
	for _, v := range y {
		sum, squares = sum+v, squares+v*v
	}
	n := float64(len(y))
	return -(n*math.Log(2*math.Pi) + math.Log(n+1) + squares - sum*sum/(n+1)) / 2
}

func setsIn(file string, s Settings) *table.Table {
	if file == "" {
		return nil
	}
	return Must(ReadConfigFor(Must(s.Model())).Read(ingest.Upload{File: []byte(file)}))
}

// tryJob makes a small job, with some settings as JSON members.
func tryJob(formula, members, observed, simulations string, threads int) (*Job, error) {
	small := Must(settings.Parse([]byte(`{"epochs": 4, "layers": 1, "hidden": 8, "summary": 4, "samples": 100}`)))
	s := Must(settings.Decode[Settings](settings.Merge(small, Must(settings.Parse([]byte("{"+members+"}"))),
		settings.Values{"formula": settings.Literal(formula)})))
	return New(s, 1, setsIn(observed, s), setsIn(simulations, s), parallel.NewPool(threads))
}

func makeJob(formula, members, observed string) *Job {
	return Must(tryJob(formula, members, observed, "", 2))
}

type outcome struct {
	State
	Record
	draws []Draws
}

func run(t testing.TB, j *Job) (o outcome) {
	for range j.Steps() {
		record, draws, err := j.Step(t.Context(), &o.State)
		Check(err)
		o.Answers, o.draws = append(o.Answers, record.Answers...), append(o.draws, draws...)
		if record.Diagnostics != nil {
			o.Diagnostics = record.Diagnostics
		}
	}
	return o
}

// expectNormal allows the error of that many independent draws.
func expectNormal(t *testing.T, a Posterior, verdict string, mean, sd, draws float64) {
	t.Helper()
	if a.Verdict != verdict || math.Abs(float64(a.Parameters[0].Mean)-mean) > 4*sd/math.Sqrt(draws) ||
		math.Abs(float64(a.Parameters[0].SD)/sd-1) > 4/math.Sqrt(2*draws) {
		t.Errorf("%+v, want %s with mean %.3f and sd %.3f", a, verdict, mean, sd)
	}
}

// printed leaves out the labels and groups of data sets that have none.
func printed(sets []formula.Data) string {
	var all []string
	for _, d := range sets {
		all = append(all, fmt.Sprintf("{%v %v %v %v %v %v}", d.ID, d.Rows, d.Inputs, d.Values, d.Labels, d.Groups))
	}
	return strings.ReplaceAll(fmt.Sprint(all), " [] []}", "}")
}
