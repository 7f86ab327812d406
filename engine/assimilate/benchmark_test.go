package assimilate

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/prequel/prequel/engine/random"
)

// One operation is the energy score and its gradient, through the function that the kernels call:
// 32 windows of 10 steps by 8 variables, a GRU of 32 units, a head of 64 that also takes 8 noise
// values, and 8 draws for each window. Gathering the batch and drawing the noise are included.
func BenchmarkReferenceGradient(b *testing.B) {
	r := rand.New(rand.NewPCG(1, 2))
	table := makeTable(b, 1000, "a,b,c,d,e,f,g,h", func(int, int) float64 { return r.NormFloat64() })
	job := makeJob(b, table, 1, `{"features": "levels", "horizon": 1, "window": 10, "hidden": 32, "head": 64, "noise": 8, "draws": 8}`)
	theta := job.sampler.Start(1, 1)[0].Particles[0]
	grad, examples, weights := make([]float32, len(theta)), make([]int, 32), slices.Repeat([]float32{1}, 32)
	b.ReportAllocs()
	for b.Loop() {
		for i := range examples {
			examples[i] = r.IntN(len(job.examples.Origins))
		}
		job.sampler.Loss(0, theta, examples, weights, random.Key(r.Uint64()), grad)
	}
}
