package assimilate_test

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/prequel/prequel/engine/assimilate"
	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/forecasting/query"
	. "github.com/prequel/prequel/internal/fixture"
)

// smallNetwork has few enough weights for an exact kernel.
const smallNetwork = `"model": "gru", "features": "levels", "horizon": 1, "window": 2, "hidden": 3, "head": 6,
	"noise": 1, "draws": 4, "gamma": 2, "spread": 1, "allow_negative": true, "forecast_draws": 64`

// bentSeries is y = 2 sin(y[t-1]) - 0.4 y[t-2] + N(0, 0.5^2).
func bentSeries(steps int) []float64 {
	r, y := newSource(), []float64{0, 0}
	for n := 2; n < steps; n++ {
		y = append(y, 2*math.Sin(y[n-1])-0.4*y[n-2]+0.5*r.NormFloat64())
	}
	return y
}

// spreadFromWeights is the sd between the particles' mean forecasts, as a root mean square over origins.
func spreadFromWeights(t *testing.T, job *query.Job, state assimilate.State) float64 {
	origins := job.Origins(2, job.Length, 4)
	means := make([][]float64, len(origins))
	for _, theta := range slices.Concat(job.Posterior(state)...) {
		source := job.Source(forecast.Mixture{Members: [][]float32{theta}, Spread: 1})
		Check(source(t.Context(), origins, 128, 1, func(i int, paths forecast.Paths) {
			means[i] = append(means[i], stat.Mean(paths.Cell(0, 0), nil))
		}))
	}
	var variance float64
	for _, atOrigin := range means {
		variance += stat.Variance(atOrigin, nil) / float64(len(means))
	}
	return math.Sqrt(variance)
}

// The reference has 8 chains of exact HMC in each island. Two of its runs differ by under a tenth.
func TestANetworksSpreadFromItsWeightsIsThatOfExactHMCWhateverTheEpisode(t *testing.T) {
	t.Parallel()
	Slow(t)
	data := tableOf(t, bentSeries(400))
	spread := func(sampler string) float64 {
		job := makeJob(t, data, 2, `{`+smallNetwork+`,`+sampler+`}`)
		_, state := runJob(t, job)
		return spreadFromWeights(t, job, state)
	}
	exact := spread(`"kernel": "hmc", "leapfrogs": 8, "thin": 2, "chains": 8, "episode": 100`)
	const carried = `"thin": 1, "carry_steps": 1200`
	for _, sampler := range []string{
		`"episode": 100`, `"episode": 25`, carried + `, "episode": 100`, carried + `, "episode": 25`,
	} {
		got := spread(`"islands": 8, ` + sampler) // So many keep its Monte Carlo error under a twentieth.
		if math.Abs(got/exact-1) > 0.2 {
			t.Errorf("the spread is %.3f, and under HMC %.3f, with %s", got, exact, sampler)
		}
	}
}
