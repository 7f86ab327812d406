// Package network makes a forecaster of an encoder and a generative network.
//
// An example is one forecast origin: what was known then, and a block of leads by targets to
// forecast. A network turns the known part and some noise into a draw of that block.
package network

import (
	"math"

	"github.com/prequel/prequel/engine/internal/nn"
	"github.com/prequel/prequel/engine/internal/simd"
	"github.com/prequel/prequel/engine/random"
)

// Shape names what a network reads and what it forecasts.
type Shape struct {
	Window, Horizon int
	Targets         nn.Axis
	Step            nn.Axis // the features of each step in the window, for a recurrent layer
	Origin          nn.Axes // the features of the origin, for the linear path; may be nil
	Lead            nn.Axis // the features of each lead
	// Height and Width, unless 0, say that the targets are a grid, and that the window's steps are fields on it.
	Height, Width int
	// Wraps says that such a grid's last column lies beside its first.
	Wraps bool
	// Smooth says that the features are scaled so that one coefficient means much the same at every lead.
	Smooth bool
	// A smooth shape says which target each feature of the origin and of a lead describes.
	OriginOwners, LeadOwners []int
}

// Shared is the owner of a feature that describes no one target.
const Shared = -1

// OriginWidth is the number of the origin's features.
func (s Shape) OriginWidth() int {
	if s.Origin == nil {
		return 0
	}
	return s.Origin.Size()
}

// Batch holds some examples. Rows that belong to a lead are in the order example*Horizon+lead.
type Batch struct {
	Size     int
	Sequence simd.Matrix // row step*Size+example, oldest step first
	Origin   simd.Matrix
	Lead     simd.Matrix
	Observed simd.Matrix // one column for each target, NaN where missing

	floors []floor
}

// floor is the least that the draws of one element of Observed can be.
type floor struct {
	cell  int
	value float32
}

// Censor says that the draws of a target in a row of Observed are to be cut off below a value when they are scored.
func (b *Batch) Censor(row, target int, value float32) {
	b.floors = append(b.floors, floor{row*b.Observed.Cols + target, value})
}

// cutOff applies the floors, and appends the draws that it changed to cut.
func (b *Batch) cutOff(draws []float32, cut []int) []int {
	for _, f := range b.floors {
		for k := f.cell; k < len(draws); k += len(b.Observed.Data) {
			if draws[k] < f.value {
				draws[k] = f.value
				cut = append(cut, k)
			}
		}
	}
	return cut
}

// Examples is a numbered set of examples, safe for concurrent use.
type Examples interface {
	Shape() Shape
	// Fill writes the numbered example to place i of the batch.
	Fill(b *Batch, i, example int)
}

func (b *Batch) load(s *nn.Scratch, from Examples, shape Shape, examples []int) {
	n := len(examples)
	*b = Batch{
		Size:     n,
		floors:   b.floors[:0],
		Sequence: s.Matrix(shape.Window*n, len(shape.Step)),
		Origin:   s.Matrix(n, shape.OriginWidth()),
		Lead:     s.Matrix(n*shape.Horizon, len(shape.Lead)),
		Observed: s.Matrix(n*shape.Horizon, len(shape.Targets)),
	}
	for i, example := range examples {
		from.Fill(b, i, example)
	}
}

// Noise is the randomness behind some draws of a batch. Its rows, like those of the draws,
// are in the order (draw*Size+example)*Horizon+lead.
type Noise struct {
	Draws  int
	Latent simd.Matrix // standard normal, and the same at every lead
	// Added has a column for each target. The first matrix is a random walk over leads, rescaled
	// to variance 1, and the second is that walk's independent steps. With one lead they are the same.
	Added [2]simd.Matrix
}

// newNoise gives each example a stream of its own, so that its draws do not depend on its batch.
func newNoise(s *nn.Scratch, key random.Key, examples []int, shape Shape, latent, draws int) Noise {
	n, d, horizon := len(examples), len(shape.Targets), shape.Horizon
	normals := s.Matrix(n*draws, latent+horizon*d)
	for i, example := range examples {
		stream := key.At(example).Stream()
		stream.Uniforms(normals.Slice(i*draws, (i+1)*draws).Data)
	}
	simd.UniformToNormal(normals.Data, normals.Data)

	codes := s.Matrix(draws*n, latent)
	steps := s.Matrix(draws*n, horizon*d)
	for i := range n {
		for draw := range draws {
			z, row := normals.Data[(i*draws+draw)*normals.Cols:], draw*n+i
			copy(codes.Data[row*latent:][:latent], z)
			copy(steps.Data[row*steps.Cols:][:steps.Cols], z[latent:])
		}
	}
	white := simd.Matrix{Rows: draws * n * horizon, Cols: d, Data: steps.Data}
	walk := white
	if horizon > 1 {
		walk.Data = accumulate(s, steps, d)
	}
	return Noise{draws, nn.Repeat(s, codes, horizon), [2]simd.Matrix{walk, white}}
}

// setToMoments makes the added noise 0 in the first of two draws and 1 in the second.
func (z Noise) setToMoments() {
	values := z.Added[0].Data
	for k := range values {
		values[k] = float32(2 * k / len(values))
	}
}

// accumulate turns each row of independent steps, d to a lead, into cumsum(z) / sqrt(lead).
func accumulate(s *nn.Scratch, steps simd.Matrix, d int) []float32 {
	shrink := s.Vector(steps.Cols)
	walks := s.Matrix(steps.Rows, steps.Cols)
	for k := range shrink {
		shrink[k] = float32(1 / math.Sqrt(float64(k/d+1)))
	}
	copy(walks.Data, steps.Data)
	for i := range walks.Rows {
		walk := walks.Row(i)
		for k := d; k < len(walk); k++ {
			walk[k] += walk[k-d]
		}
		simd.Mul(walk, walk, shrink)
	}
	return walks.Data
}

// NoiseNames names the scales of the added noises that a network has.
func NoiseNames(shape Shape, noises int) []string {
	return []string{"noise", "white_noise"}[:min(shape.Horizon, noises)]
}

// Network is a generative network. It remembers its last forward pass, so each thread has its own.
type Network interface {
	Layout() *nn.Layout
	// Latent is the number of columns of Noise.Latent.
	Latent() int
	// Footprint is roughly how many floats of scratch one example takes.
	Footprint(draws int) int
	// Products is roughly how many multiplications one example's forward pass takes.
	Products(draws int) int
	// Forward returns the draws, with one column for each target. The caller may overwrite them.
	Forward(s *nn.Scratch, theta []float32, b *Batch, z Noise) simd.Matrix
	// Backward adds to grad the weights' gradient, given the gradient of the last draws.
	Backward(s *nn.Scratch, theta, grad []float32, b *Batch, z Noise, dDraws simd.Matrix)
}
