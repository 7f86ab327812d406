package assimilate_test

import (
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/prequel/prequel/engine/forecasting/query"
	"github.com/prequel/prequel/engine/ingest"
	"github.com/prequel/prequel/engine/netcdf"
	"github.com/prequel/prequel/engine/random"
	. "github.com/prequel/prequel/internal/fixture"
)

// One operation is the energy score and its gradient, through the function that the kernels call:
// 32 windows of 10 steps by 8 variables, a GRU of 32 units, a head of 64 that also takes 8 noise
// values, and 8 draws for each window. Gathering the batch and drawing the noise are included.
func BenchmarkReferenceGradient(b *testing.B) {
	r := newSource()
	table := makeTable(b, 1000, "a,b,c,d,e,f,g,h", func(int, int) float64 { return r.NormFloat64() })
	benchmarkGradient(b,
		makeJob(b, table, 1,
			`{"features": "levels", "horizon": 1, "window": 10, "hidden": 32, "head": 64, "noise": 8, "draws": 8,
				"batch": 32, "model": "gru"}`))
}

func benchmarkGradient(b *testing.B, job *query.Job) {
	r := newSource()
	theta := job.Learning().Start(1)[0].Particles[0]
	batch := job.Settings.Batch
	grad := make([]float32, len(theta))
	examples := make([]int, batch)
	weights := slices.Repeat([]float32{1}, batch)
	b.ReportAllocs()
	for b.Loop() {
		for i := range examples {
			examples[i] = r.IntN(len(job.Learning().Examples()))
		}
		job.Learning().Loss(0, theta, examples, weights, random.Key(r.Uint64()), grad)
	}
}

// One operation is the energy score and its gradient for the default U-net: 8 days of 21 by 24 cells, and 2 draws
// of each.
func BenchmarkFieldGradient(b *testing.B) {
	var file netcdf.Writer
	r, values := newSource(), make([]float32, 400*21*24)
	for i := range values {
		values[i] = float32(r.NormFloat64())
	}
	count := func(n int) []float64 { return floats.Span(make([]float64, n), 1, float64(n)) }
	file.Variable("z", []int{
		file.Coordinate("time", count(400), "units", "days since 2000-1-1"), file.Coordinate("lat", count(21)),
		file.Coordinate("lon", count(24)),
	}, values)
	benchmarkGradient(b, makeJob(b, Must(ingest.Read(file.Bytes(), ingest.Options{})), 1, `{}`))
}
