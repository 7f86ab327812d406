package forecasters

import (
	"context"
	"errors"
	"math"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/prequel/prequel/engine/forecast"
	. "github.com/prequel/prequel/internal/fixture"
)

const greeting = `echo '{"formula": "observe y"}'; `

func oneNumber() *forecast.ProgramStep {
	return &forecast.ProgramStep{Numbers: []float64{1.5}, Results: make([]float64, 1)}
}

func TestAShellScriptCanSpeakTheProtocol(t *testing.T) {
	r := NewRegistry([]string{"own=" + greeting + `while read -r _; do echo '{"numbers": 1}'; head -c 8; done`},
		time.Minute)
	for range 2 {
		batch := oneNumber()
		if Check(r.Step(t.Context(), "own", batch)); batch.Results[0] != 1.5 {
			t.Errorf("it gave %g", batch.Results)
		}
	}
	if declared := Must(r.Declaration("own")); declared != "observe y" || len(r.idle) != 1 {
		t.Errorf("it declares %q, and %d processes are kept", declared, len(r.idle))
	}
}

func TestAProgramThatMisbehavesIsNamed(t *testing.T) {
	for command, want := range map[string]string{
		"echo hello":                       "must send a line of JSON",
		"echo {}":                          `must send {"formula": ...} first`,
		greeting + "echo oops >&2; exit 3": `stopped (exit status 3); its last words were "oops"`,
		greeting + "sleep 60":              "if it is only slow, raise --forecaster-timeout",
		greeting + `read -r _; echo '{"numbers": 2}'; sleep 60`: `must send {"numbers": 1}`,
		greeting + `read -r _; echo '{"numbers": 1}'; echo 1`:   "stopped",
		"": "is not registered here",
	} {
		r := NewRegistry([]string{"own=" + command}, time.Second)
		err := r.Step(t.Context(), "own", oneNumber())
		if err == nil || !strings.Contains(err.Error(), want) || len(r.idle) > 0 {
			t.Errorf("%s: %v", command, err)
		}
	}
}

func TestCancellingStopsAProgramThatHangs(t *testing.T) {
	for _, command := range []string{"sleep 600", greeting + "sleep 600"} {
		ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
		err := NewRegistry([]string{"own=" + command}, time.Hour).Step(ctx, "own", oneNumber())
		cancel()
		if !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("%s: %v", command, err)
		}
	}
}

func TestThePythonHelpersCountsHaveTheirDistributions(t *testing.T) {
	const members = 40_000
	const script = `from prequel_forecaster import serve
serve("n ~ normal(0, 1)\np ~ normal(0, 1)\nobserve b\nobserve c",
	lambda now, noise: {"b": noise.binomial(now.n, now.p), "c": noise.poisson(now.n * now.p)})`
	r := NewRegistry([]string{"own=PYTHONPATH=../../python " + Python(t) + " -B -c '" + script + "'"}, time.Minute)
	trials, chances := []float64{12, 900, 5}, []float64{0.8, 0.3, 0}
	batch := &forecast.ProgramStep{
		Particles: 3, Members: members, Inputs: []float64{}, Shared: true, Results: make([]float64, 2*3*members),
	}
	batch.Numbers = append(append(trials, chances...), batch.Results...)
	Check(r.Step(t.Context(), "own", batch))
	for particle, n := range trials {
		binomial := distuv.Binomial{N: n, P: chances[particle]}
		for column, variance := range []float64{binomial.Variance(), binomial.Mean()} {
			mean, got := stat.MeanVariance(batch.Results[(3*column+particle)*members:][:members], nil)
			if math.Abs(mean-binomial.Mean()) > 4*math.Sqrt(variance/members) ||
				math.Abs(got-variance) > 5*variance*math.Sqrt(2.0/members) {
				t.Errorf("column %d of %v has a mean of %g and a variance of %g", column, binomial, mean, got)
			}
		}
	}
}
