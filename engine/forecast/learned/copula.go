package learned

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/prequel/prequel/engine/forecast/learned/internal/prior"
	"github.com/prequel/prequel/engine/internal/nn"
	"github.com/prequel/prequel/engine/internal/simd"
	"github.com/prequel/prequel/engine/random"
)

// correlatedSteps is how many recent changes tell how the targets move together.
const correlatedSteps = 200

// copula draws normal scores, lead by lead, that depend on each other across leads and targets. The second half of
// the draws mirror the first, which steadies the median. Its matrices have a row for each target.
type copula struct {
	stream random.Stream
	// root times independent noise has the targets' correlation. It is empty for one target.
	root                simd.Matrix
	process, fresh, own simd.Matrix
	independent         simd.Matrix
	result              []float32
}

func newCopula(s *nn.Scratch, outlooks []outlook, draws int, key random.Key) *copula {
	targets, half := len(outlooks), (draws+1)/2
	c := &copula{
		stream: key.Stream(), process: s.Zeros(targets, half), fresh: s.Matrix(targets, half),
		own: s.Matrix(targets, half), independent: s.Matrix(targets, half), result: s.Vector(draws),
	}
	if targets > 1 {
		c.root = correlationRoot(s, outlooks)
	}
	return c
}

// correlationRoot is the Cholesky factor of the correlation of the targets' changes, shrunk a little.
func correlationRoot(s *nn.Scratch, outlooks []outlook) simd.Matrix {
	const kept = 0.98
	n := len(outlooks)
	correlation := mat.NewSymDense(n, nil)
	for i, o := range outlooks {
		correlation.SetSym(i, i, 1)
		for j, other := range outlooks[:i] {
			if o.changes != nil && other.changes != nil {
				correlation.SetSym(i, j, kept*floats.Dot(o.changes, other.changes))
			}
		}
	}
	var cholesky mat.Cholesky
	cholesky.Factorize(correlation) // The shrinking keeps it positive definite.
	upper := cholesky.RawU()
	root := s.Matrix(n, n)
	for i := range n {
		for j := range n {
			root.Row(i)[j] = float32(upper.At(j, i))
		}
	}
	return root
}

// advance draws the noise of the next lead.
func (c *copula) advance() {
	for _, noise := range []simd.Matrix{c.fresh, c.own} {
		if c.root.Rows == 0 {
			c.stream.Normals(noise.Data)
			continue
		}
		c.stream.Normals(c.independent.Data)
		clear(noise.Data)
		simd.AddProduct(noise, c.root, c.independent)
	}
}

// scores must be asked for once at each lead. They last until the next call.
func (c *copula) scores(target int, link prior.Link, ahead int) []float32 {
	var memory float64
	if ahead > 1 {
		memory = link.Memory(ahead-1, ahead)
	}
	process := c.process.Row(target)
	mix(process, process, c.fresh.Row(target), memory)
	first, second := c.result[:len(process)], c.result[len(process):]
	mix(first, process, c.own.Row(target), link.Loading())
	simd.Scale(second, first, -1)
	return c.result
}

// mix sets dst to a standard normal that has some correlation with x.
func mix(dst, x, noise []float32, correlation float64) {
	simd.Scale(dst, x, float32(correlation))
	simd.AddScaled(dst, dst, noise, float32(math.Sqrt(1-correlation*correlation)))
}
