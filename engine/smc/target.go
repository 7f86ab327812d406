package smc

import (
	"context"
	"math"
	"sort"

	"github.com/prequel/prequel/engine/internal/simd"
	"github.com/prequel/prequel/engine/random"
)

// Loss returns the weighted sum of some examples' losses at theta, with the draws that the
// noise key names. Unless grad is nil, as it always is under a kernel that needs no gradient,
// it overwrites grad with the gradient. Calls that run at
// the same time have different slots.
type Loss func(slot int, theta []float32, examples []int, weights []float32, noise random.Key, grad []float32) float64

// Batches is a loss that takes several particles at once, and may fail. It has no gradient. Its noise is its own,
// and must give a particle the same loss in any batch.
type Batches struct {
	// Size is the most particles in one call.
	Size int
	Loss func(ctx context.Context, slot int, thetas [][]float32, examples []int, weights []float32) ([]float64, error)
	// Parts, unless it is nil, lets the kernel move many parameters at once.
	Parts *Parts
}

// Block is a run of examples whose weight goes from Start to End as the temperature goes from 0 to 1.
type Block struct {
	From, To   int
	Start, End float64
}

func (b Block) weightAt(temperature float64) float64 { return b.Start + temperature*(b.End-b.Start) }

// weighted lists examples with their weights, as a Loss takes them.
type weighted struct {
	examples []int
	weights  []float32
}

// listExamples lists every example to which weight gives a weight other than zero.
func listExamples(blocks []Block, weight func(Block) float64) (w weighted) {
	for _, b := range blocks {
		if value := float32(weight(b)); value != 0 {
			for example := b.From; example < b.To; example++ {
				w.examples = append(w.examples, example)
				w.weights = append(w.weights, value)
			}
		}
	}
	return w
}

// Examples lists the examples that have weight at temperature 1, with those weights.
func Examples(blocks []Block) ([]int, []float32) {
	w := listExamples(blocks, func(b Block) float64 { return b.End })
	return w.examples, w.weights
}

// urn draws examples in proportion to their weights at one temperature.
type urn struct {
	blocks     []Block
	cumulative []float64
	total      float64 // the sum of weights
	count      float64 // of examples
	effective  float64 // (sum w)^2 / sum w^2
}

func newUrn(blocks []Block, temperature float64) (u urn) {
	var squares float64
	for _, b := range blocks {
		w, n := b.weightAt(temperature), float64(b.To-b.From)
		if w*n > 0 {
			u.total += w * n
			u.count += n
			squares += w * w * n
			u.blocks = append(u.blocks, b)
			u.cumulative = append(u.cumulative, u.total)
		}
	}
	u.effective = u.total * u.total / squares
	return u
}

func (u *urn) draw(stream *random.Stream, examples []int) {
	for i := range examples {
		b := u.blocks[sort.SearchFloat64s(u.cumulative, stream.Float64()*u.total)]
		examples[i] = b.From + int(stream.Float64()*float64(b.To-b.From))
	}
}

// Prior has independent coordinates centred on zero: normal, or Student-t with that many degrees of freedom.
type Prior struct {
	scale, precision []float32
	freedom          int
}

// NewPrior returns a prior with the given scales. Zero degrees of freedom mean the normal.
func NewPrior(scale []float32, freedom int) Prior {
	p := Prior{scale, make([]float32, len(scale)), freedom}
	for i, s := range scale {
		p.precision[i] = 1 / (s * s)
	}
	return p
}

// Draws returns n draws from the prior.
func (p Prior) Draws(n int, key random.Key) [][]float32 {
	stream := key.Stream()
	draws := make([][]float32, n)
	for i := range draws {
		draws[i] = make([]float32, len(p.scale))
		p.draw(&stream, draws[i])
	}
	return draws
}

func (p Prior) draw(stream *random.Stream, theta []float32) {
	stream.Normals(theta)
	simd.Mul(theta, theta, p.scale)
	if p.freedom == 0 {
		return
	}
	normals := make([]float32, p.freedom)
	for i := range theta {
		stream.Normals(normals)
		theta[i] *= float32(math.Sqrt(float64(p.freedom) / dot(normals, normals)))
	}
}

// energy is minus the log density, up to a constant.
func (p Prior) energy(theta []float32) (sum float64) {
	nu := float64(p.freedom)
	for i, v := range theta {
		square := float64(v) * float64(v) * float64(p.precision[i])
		if p.freedom > 0 {
			square = (nu + 1) * math.Log1p(square/nu)
		}
		sum += square / 2
	}
	return sum
}

// addGradient adds the gradient of energy to grad.
func (p Prior) addGradient(grad, theta []float32) {
	if p.freedom == 0 {
		simd.MulAdd(grad, theta, p.precision, grad)
		return
	}
	nu := float32(p.freedom)
	for i, v := range theta {
		grad[i] += (nu + 1) * v / (nu*p.scale[i]*p.scale[i] + v*v)
	}
}

type float interface{ float32 | float64 }

func dot[F float](x, y []F) (sum float64) {
	for i, v := range x {
		sum += float64(v) * float64(y[i])
	}
	return sum
}

func finite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }
