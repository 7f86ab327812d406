package simd

import (
	"fmt"
	"math/rand/v2"
	"testing"
)

// The first shape shows what the processor can do, and the others are those of the reference network and the U-net.
func BenchmarkProduct(b *testing.B) {
	rng := rand.New(rand.NewPCG(1, 1))
	matrix := func(rows, cols int) Matrix { return Matrix{rows, cols, normals(rng, rows*cols, 1e-3)} }
	for _, shape := range [][3]int{{48, 64, 64}, {32, 32, 32}, {320, 8, 32}, {256, 64, 8}, {1104, 48, 16}} {
		c := matrix(shape[0], shape[2])
		x := matrix(shape[0], shape[1])
		y := matrix(shape[1], shape[2])
		b.Run(fmt.Sprintf("%dx%dx%d", shape[0], shape[1], shape[2]), func(b *testing.B) {
			for b.Loop() {
				AddProduct(c, x, y)
			}
			b.ReportMetric(float64(2*shape[0]*shape[1]*shape[2]*b.N)/float64(b.Elapsed()), "GFLOP/s")
		})
	}
}
