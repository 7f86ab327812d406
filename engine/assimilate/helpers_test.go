package assimilate_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/prequel/prequel/engine/assimilate"
	"github.com/prequel/prequel/engine/forecasting/query"
	"github.com/prequel/prequel/engine/ingest"
	"github.com/prequel/prequel/engine/kind"
	"github.com/prequel/prequel/engine/parallel"
	"github.com/prequel/prequel/engine/random"
	"github.com/prequel/prequel/engine/settings"
	"github.com/prequel/prequel/engine/table"
)

var seed = flag.Uint64("seed", 1, "the seed of the simulated data and of the jobs")

func newSource() *rand.Rand { return rand.New(rand.NewPCG(*seed, 2)) }

// makeTable numbers the steps in a column t. NaN values are missing.
func makeTable(t testing.TB, steps int, names string, value func(step, column int) float64) *table.Table {
	t.Helper()
	file := []byte("t," + names)
	for step := range steps {
		file = fmt.Appendf(file, "\n%d", step)
		for column := range strings.Count(names, ",") + 1 {
			file = fmt.Appendf(file, ",%v", value(step, column))
		}
	}
	data, err := ingest.Read(file, ingest.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func tableOf(t testing.TB, y []float64) *table.Table {
	return makeTable(t, len(y), "y", func(step, _ int) float64 { return y[step] })
}

// autoregression is y = 1 + 0.8 y[t-1] + N(0, sd^2).
func autoregression(steps int, sd float64) []float64 {
	r, y := newSource(), []float64{5}
	for len(y) < steps {
		y = append(y, 1+0.8*y[len(y)-1]+sd*r.NormFloat64())
	}
	return y
}

func tryJob(data *table.Table, threads int, text string) (*query.Job, error) {
	values, err := settings.Parse([]byte(text))
	if err != nil {
		return nil, err
	}
	s, err := assimilate.Decode(settings.WithDefaults(values, assimilate.Keys()))
	if err != nil {
		return nil, err
	}
	return newJob(s, data, parallel.NewPool(threads))
}

func newJob(s assimilate.Settings, data *table.Table, pool *parallel.Pool) (*query.Job, error) {
	job, err := assimilate.New(s, random.Key(*seed), data, pool)
	if err != nil {
		return nil, err
	}
	return query.NewJob(job, data), nil
}

func makeJob(t testing.TB, data *table.Table, threads int, text string) *query.Job {
	t.Helper()
	job, err := tryJob(data, threads, text)
	if err != nil {
		t.Fatal(err)
	}
	return job
}

func runJob(t testing.TB, job *query.Job) (outcomes []assimilate.Outcome, last assimilate.State) {
	t.Helper()
	for range job.Episodes() {
		out, err := job.Assimilate(t.Context(), last, nil, kind.Alone)
		if err != nil {
			t.Fatal(err)
		}
		outcomes, last = append(outcomes, out), out.State
	}
	return outcomes, last
}
