package nn

import "github.com/prequel/prequel/engine/internal/simd"

// GRU is a gated recurrent layer that starts from a zero state:
//
//	r  = sigmoid(x Wr + br + h Ur)
//	k  = sigmoid(x Wk + bk + h Uk)
//	c  = tanh(x Wc + bc + r * (h Uc))
//	h' = k h + (1 - k) c
type GRU struct {
	reset, keep, candidate gate
}

type gate struct {
	input Dense
	state Weights
}

// NewGRU adds a GRU to a layout.
func NewGRU(l *Layout, name string, inputs Axis, width int) GRU {
	units := Count(width)
	newGate := func(name string) gate {
		return gate{
			input: NewDense(l, name, inputs, units, FanInSD(len(inputs)), BiasSD),
			state: l.Add(name+".state", FanInSD(width), Axes{units}, Axes{units}),
		}
	}
	return GRU{newGate(name + ".reset"), newGate(name + ".keep"), newGate(name + ".candidate")}
}

// GRUPass keeps what the backward pass needs. Each matrix has a block of rows for each step.
type GRUPass struct {
	batch              int
	x, r, k, c, recall simd.Matrix // recall is h Uc
	before             simd.Matrix // the state before each step, and then the last

	// State is the state after the last step, one row for each sequence.
	State simd.Matrix
}

func (p *GRUPass) at(m simd.Matrix, step int) simd.Matrix {
	return m.Slice(step*p.batch, (step+1)*p.batch)
}

// Forward reads a batch of sequences. Row step*batch+i of x is that step of sequence i.
func (g GRU) Forward(s *Scratch, theta []float32, x simd.Matrix, batch int) GRUPass {
	width, steps := g.reset.state.Cols, x.Rows/batch
	p := GRUPass{
		batch:  batch,
		x:      x,
		r:      g.reset.input.Forward(s, theta, x),
		k:      g.keep.input.Forward(s, theta, x),
		c:      g.candidate.input.Forward(s, theta, x),
		recall: s.Zeros(x.Rows, width),
		before: s.Matrix(x.Rows+batch, width),
	}
	clear(p.at(p.before, 0).Data)
	for step := range steps {
		r := p.at(p.r, step)
		k := p.at(p.k, step)
		c := p.at(p.c, step).Data
		recall := p.at(p.recall, step)
		h := p.at(p.before, step)
		next := p.at(p.before, step+1).Data
		if step > 0 {
			g.reset.state.AddProduct(r, h, theta)
			g.keep.state.AddProduct(k, h, theta)
			g.candidate.state.AddProduct(recall, h, theta)
		}
		simd.GRUForward(next, r.Data, k.Data, c, recall.Data, h.Data)
	}
	p.State = p.at(p.before, steps)
	return p
}

// Backward adds the weights' gradients to grad, given the gradient dh of the last state.
// It overwrites dh, and turns each activation in p into the gradient at its input.
func (g GRU) Backward(s *Scratch, theta, grad []float32, p *GRUPass, dh simd.Matrix) {
	resetT := s.Transposed(g.reset.state.In(theta))
	keepT := s.Transposed(g.keep.state.In(theta))
	candidateT := s.Transposed(g.candidate.state.In(theta))
	for step := p.x.Rows/p.batch - 1; step >= 0; step-- {
		r := p.at(p.r, step)
		k := p.at(p.k, step)
		c := p.at(p.c, step).Data
		recall := p.at(p.recall, step)
		simd.GRUBackward(dh.Data, r.Data, k.Data, c, recall.Data, p.at(p.before, step).Data)
		if step > 0 {
			simd.AddProduct(dh, r, resetT)
			simd.AddProduct(dh, k, keepT)
			simd.AddProduct(dh, recall, candidateT)
		}
	}
	g.reset.backward(grad, p, p.r, p.r)
	g.keep.backward(grad, p, p.k, p.k)
	g.candidate.backward(grad, p, p.c, p.recall)
}

func (g gate) backward(grad []float32, p *GRUPass, dInput, dState simd.Matrix) {
	g.input.Backward(grad, p.x, dInput)
	// The first step starts from zero, and so adds nothing.
	g.state.Backward(grad, p.before.Slice(p.batch, p.x.Rows), dState.Slice(p.batch, p.x.Rows))
}
