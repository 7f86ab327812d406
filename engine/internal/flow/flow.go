// Package flow holds conditional normalizing flows: densities that can be evaluated, drawn from and trained.
package flow

import (
	"fmt"
	"math"
	"slices"

	"github.com/prequel/prequel/engine/internal/nn"
	"github.com/prequel/prequel/engine/internal/simd"
	"github.com/prequel/prequel/engine/random"
)

// Size sets a flow's capacity.
type Size struct {
	Layers int // each of which updates every coordinate
	Hidden int // units in each hidden layer of a conditioner
	Bins   int // of a spline
}

// freedom is the degrees of freedom of the Student-t base.
const freedom = 50

// Flow maps a point to its base by a shift and a scale, and then by spline couplings, all of which
// depend on a context. It holds no weights, and starts as the identity.
type Flow struct {
	dims, context, bins int
	affine              nn.Perceptron
	couplings           []coupling
}

// coupling bends some coordinates, by splines that depend on the others.
type coupling struct {
	read, bent  []int
	conditioner nn.Perceptron
}

// New adds a flow to a layout.
func New(l *nn.Layout, name string, dims, context int, size Size) *Flow {
	f := &Flow{
		dims: dims, context: context, bins: size.Bins,
		affine: nn.NewPerceptron(l, name+".affine", context, size.Hidden, 2*dims, 0),
	}
	for layer := range size.Layers {
		// Each layer splits the coordinates by another bit of their index, so that any two are soon apart.
		var halves [2][]int
		for i := range dims {
			side := i >> (layer % max(1, int(math.Ceil(math.Log2(float64(dims)))))) & 1
			halves[side] = append(halves[side], i)
		}
		for side, bent := range halves {
			if read := halves[1-side]; bent != nil {
				name := fmt.Sprintf("%s.%d", name, len(f.couplings)+1)
				f.couplings = append(f.couplings, coupling{
					read, bent, nn.NewPerceptron(l, name, len(read)+context, size.Hidden, 3*size.Bins*len(bent), 0),
				})
			}
		}
	}
	return f
}

// Pass is one thread's record of a pass, for Backward. The zero value is ready to use.
type Pass struct {
	affine         nn.PerceptronPass
	scales, scaled simd.Matrix
	couplings      []couplingPass
	base           simd.Matrix
	stretches      []stretch
}

type couplingPass struct {
	conditioner nn.PerceptronPass
	raw, exp    simd.Matrix
	bins        []bin
}

func (p *couplingPass) knots(i, values int) knots {
	return knots{p.raw.Data[i*values:][:values], p.exp.Data[i*values:][:values]}
}

// stretch is a product of derivatives. Its log is taken only when it nears the range of a float.
type stretch struct{ product, log float64 }

func (s *stretch) times(factor float64) {
	s.product *= factor
	if s.product > 1e200 || s.product < 1e-200 {
		*s = stretch{1, s.log + math.Log(s.product)}
	}
}

func (f *Flow) begin(p *Pass, rows int) {
	p.couplings = slices.Grow(p.couplings[:0], len(f.couplings))[:len(f.couplings)]
	p.stretches = slices.Grow(p.stretches[:0], rows)[:rows]
	for i := range p.stretches {
		p.stretches[i].product, p.stretches[i].log = 1, 0
	}
}

// shiftAndScale returns a row of shifts and then log scales for each context, and puts the scales in the pass.
func (f *Flow) shiftAndScale(
	s *nn.Scratch, theta []float32, context simd.Matrix, dropout nn.Dropout, p *Pass,
) simd.Matrix {
	raw := f.affine.Forward(s, theta, context, dropout, &p.affine)
	p.scales = s.Matrix(raw.Rows, f.dims)
	for row := range raw.Rows {
		for _, log := range raw.Row(row)[f.dims:] {
			p.stretches[row].log += float64(min(max(log, -40), 40))
		}
		simd.Exp(p.scales.Row(row), raw.Row(row)[f.dims:])
	}
	return raw
}

// couple applies coupling i to x in place, towards the base or, if inverse, away from it.
func (f *Flow) couple(
	s *nn.Scratch, theta []float32, i int, x, context simd.Matrix, dropout nn.Dropout, p *Pass, inverse bool,
) {
	c, pass := &f.couplings[i], &p.couplings[i]
	input := s.Matrix(x.Rows, len(c.read)+f.context)
	for row := range x.Rows {
		to, from := input.Row(row), x.Row(row)
		for k, column := range c.read {
			to[k] = from[column]
		}
		copy(to[len(c.read):], context.Row(row))
	}
	pass.raw = c.conditioner.Forward(s, theta, input, dropout, &pass.conditioner)
	pass.exp = s.Matrix(x.Rows, pass.raw.Cols)
	simd.Exp(pass.exp.Data, pass.raw.Data)
	pass.bins = slices.Grow(pass.bins[:0], x.Rows*len(c.bent))[:x.Rows*len(c.bent)]
	for row := range x.Rows {
		for k, column := range c.bent {
			at, value := row*len(c.bent)+k, &x.Data[row*f.dims+column]
			var derivative float32
			if spline := pass.knots(at, 3*f.bins); inverse {
				*value, derivative = spline.inverse(&pass.bins[at], *value)
			} else {
				*value, derivative = spline.forward(&pass.bins[at], *value)
			}
			p.stretches[row].times(float64(derivative))
		}
	}
}

var logBaseHeight = func() float64 {
	above, _ := math.Lgamma((freedom + 1) / 2.0)
	below, _ := math.Lgamma(freedom / 2.0)
	return above - below - math.Log(freedom*math.Pi)/2
}()

func (f *Flow) logDensities(s *nn.Scratch, p *Pass) []float32 {
	logs := s.Vector(p.base.Rows)
	for row, stretched := range p.stretches {
		tails := stretch{product: 1}
		for _, z := range p.base.Row(row) {
			tails.times(1 + float64(z)*float64(z)/freedom)
		}
		logs[row] = float32(float64(f.dims)*logBaseHeight - (freedom+1)/2.0*(tails.log+math.Log(tails.product)) +
			stretched.log + math.Log(stretched.product))
	}
	return logs
}

// LogDensity returns the log density of each row of x, given the same row of the context.
func (f *Flow) LogDensity(
	s *nn.Scratch, theta []float32, x, context simd.Matrix, dropout nn.Dropout, p *Pass,
) []float32 {
	f.begin(p, x.Rows)
	shifts := f.shiftAndScale(s, theta, context, dropout, p)
	p.scaled = s.Matrix(x.Rows, f.dims)
	p.base = s.Matrix(x.Rows, f.dims)
	for k, v := range x.Data {
		p.scaled.Data[k] = (v - shifts.Row(k / f.dims)[k%f.dims]) * p.scales.Data[k]
	}
	copy(p.base.Data, p.scaled.Data)
	for i := range f.couplings {
		f.couple(s, theta, i, p.base, context, dropout, p, false)
	}
	return f.logDensities(s, p)
}

// Sample draws a point for each row of the context, and returns its log density too.
func (f *Flow) Sample(
	s *nn.Scratch, theta []float32, context simd.Matrix, stream *random.Stream, p *Pass,
) (x simd.Matrix, logDensities []float32) {
	f.begin(p, context.Rows)
	x = s.Matrix(context.Rows, f.dims)
	p.base = s.Matrix(context.Rows, f.dims)
	for k := range x.Data { // Bailey's polar method
		radius := math.Sqrt(freedom * math.Expm1(-2.0/freedom*math.Log(1-stream.Float64())))
		x.Data[k] = float32(radius * math.Cos(2*math.Pi*stream.Float64()))
	}
	copy(p.base.Data, x.Data)
	mark := s.Mark()
	for i := len(f.couplings) - 1; i >= 0; i-- {
		f.couple(s, theta, i, x, context, nn.Dropout{}, p, true)
		s.Release(mark)
	}
	shifts := f.shiftAndScale(s, theta, context, nn.Dropout{}, p)
	for k, v := range x.Data {
		x.Data[k] = v/p.scales.Data[k] + shifts.Row(k / f.dims)[k%f.dims]
	}
	return x, f.logDensities(s, p)
}

// Backward takes the gradient of each result of the last LogDensity. It adds the gradient of the weights to grad, and
// returns the gradient of the context.
func (f *Flow) Backward(s *nn.Scratch, theta, grad []float32, p *Pass, dLog []float32) simd.Matrix {
	rows := p.base.Rows
	dx := s.Matrix(rows, f.dims)
	dContext := s.Zeros(rows, f.context)
	for k, z := range p.base.Data {
		dx.Data[k] = -dLog[k/f.dims] * (freedom + 1) * z / (freedom + z*z)
	}
	mark, values := s.Mark(), 3*f.bins
	for i := len(f.couplings) - 1; i >= 0; i-- {
		c, pass := &f.couplings[i], &p.couplings[i]
		dRaw := s.Matrix(rows, pass.raw.Cols)
		for row := range rows {
			for k, column := range c.bent {
				at, d := row*len(c.bent)+k, &dx.Data[row*f.dims+column]
				spline := pass.knots(at, values)
				*d = spline.backward(&pass.bins[at], *d, dLog[row], dRaw.Data[at*values:][:values])
			}
		}
		dInput := c.conditioner.Backward(s, theta, grad, &pass.conditioner, dRaw)
		for row := range rows {
			from, to := dInput.Row(row), dContext.Row(row)
			for k, column := range c.read {
				dx.Data[row*f.dims+column] += from[k]
			}
			for k, d := range from[len(c.read):] {
				to[k] += d
			}
		}
		s.Release(mark)
	}
	dRaw := s.Matrix(rows, 2*f.dims)
	for k, d := range dx.Data {
		row := dRaw.Row(k / f.dims)
		row[k%f.dims] = -d * p.scales.Data[k]
		row[f.dims+k%f.dims] = d*p.scaled.Data[k] + dLog[k/f.dims]
	}
	simd.Add(dContext.Data, dContext.Data, f.affine.Backward(s, theta, grad, &p.affine, dRaw).Data)
	return dContext
}
