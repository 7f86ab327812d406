// Package prior is the pretrained network. From a history.Analysis it gives a Distribution for each lead.
package prior

import (
	"github.com/prequel/prequel/engine/forecast/learned/internal/history"
	"github.com/prequel/prequel/engine/internal/nn"
	"github.com/prequel/prequel/engine/internal/simd"
)

// The widths of the layers.
const (
	originWidth = 256
	leadWidth   = 128
	lastWidth   = 64
)

// The origin's features go through two layers. Those scale and shift the first of three that read a lead's features.
var (
	layout     nn.Layout
	origin1    = dense("origin.1", history.OriginWidth, originWidth, 1)
	origin2    = dense("origin.2", originWidth, originWidth, 1.5)
	modulation = dense("modulation", originWidth, 2*leadWidth, 0.5)
	lead1      = dense("lead.1", history.LeadWidth, leadWidth, 1)
	lead2      = dense("lead.2", leadWidth, leadWidth, 1.5)
	lead3      = dense("lead.3", leadWidth, lastWidth, 1.5)
	output     = dense("output", lastWidth, outputs, 0.02)
)

func dense(name string, inputs, outputs int, gain float64) nn.Dense {
	return nn.NewDense(&layout, name, nn.Count(inputs), nn.Count(outputs), gain*nn.FanInSD(inputs), 0)
}

// Batch is some leads of some origins. It keeps its memory when it is reset.
type Batch struct {
	originFeatures []history.OriginFeatures
	leadFeatures   []history.LeadFeatures
	Leads          []history.Lead
	origins        []int // of each lead
	Supports       []history.Support
}

// Reset empties the batch.
func (b *Batch) Reset() {
	*b = Batch{b.originFeatures[:0], b.leadFeatures[:0], b.Leads[:0], b.origins[:0], b.Supports[:0]}
}

// AddOrigin starts another origin.
func (b *Batch) AddOrigin(a *history.Analysis) {
	b.originFeatures = append(b.originFeatures, history.OriginFeatures{})
	a.DescribeOrigin(&b.originFeatures[len(b.Supports)])
	b.Supports = append(b.Supports, a.Support)
}

// AddLead adds one to the newest origin.
func (b *Batch) AddLead(a *history.Analysis, ahead int) *history.Lead {
	b.leadFeatures = append(b.leadFeatures, history.LeadFeatures{})
	b.Leads = append(b.Leads, a.DescribeLead(&b.leadFeatures[len(b.Leads)], ahead))
	b.origins = append(b.origins, len(b.Supports)-1)
	return &b.Leads[len(b.Leads)-1]
}

// layer is a dense one's part in a forward pass.
type layer struct{ inputs, sums simd.Matrix }

// Pass is a batch's way through the network. It lasts as long as its scratch memory.
type Pass struct {
	batch                          *Batch
	origin1, origin2, lead2, lead3 layer
	summary, modulations           simd.Matrix
	lead1                          layer
	unmodulated, hidden, outputs   simd.Matrix
}

// Forward takes a batch through the network with some weights.
func Forward(s *nn.Scratch, weights []float32, b *Batch) Pass {
	activate := func(sums simd.Matrix) simd.Matrix {
		values := s.Matrix(sums.Rows, sums.Cols)
		simd.SiLU(values.Data, sums.Data)
		return values
	}
	through := func(d nn.Dense, inputs simd.Matrix, l *layer) simd.Matrix {
		*l = layer{inputs, d.Forward(s, weights, inputs)}
		return activate(l.sums)
	}
	p := Pass{batch: b}
	x := simd.Matrix{Rows: len(b.Supports), Cols: history.OriginWidth, Data: history.Numbers(b.originFeatures)}
	p.summary = through(origin2, through(origin1, x, &p.origin1), &p.origin2)
	p.modulations = modulation.Forward(s, weights, p.summary)

	p.lead1.inputs = simd.Matrix{Rows: len(b.Leads), Cols: history.LeadWidth, Data: history.Numbers(b.leadFeatures)}
	p.unmodulated = lead1.Forward(s, weights, p.lead1.inputs)
	p.lead1.sums = s.Matrix(len(b.Leads), leadWidth)
	for i, origin := range b.origins {
		sums, by := p.lead1.sums.Row(i), p.modulations.Row(origin)
		simd.MulAdd(sums, p.unmodulated.Row(i), by, by[leadWidth:])
		simd.Add(sums, sums, p.unmodulated.Row(i))
	}
	p.hidden = through(lead3, through(lead2, activate(p.lead1.sums), &p.lead2), &p.lead3)
	p.outputs = output.Forward(s, weights, p.hidden)
	return p
}

// Distribution returns the distribution of one of the batch's leads.
func (p *Pass) Distribution(lead int) Distribution {
	var d decoded
	d.decode(p.outputs.Row(lead), &p.batch.Leads[lead])
	return d.Distribution
}

// backward adds the weights' gradient to grad, given the gradient of the outputs.
func (p *Pass) backward(s *nn.Scratch, weights, grad []float32, byOutputs simd.Matrix) {
	// back goes through a dense layer, and the activation before it.
	back := func(d nn.Dense, inputs, by, sumsBefore simd.Matrix) simd.Matrix {
		d.Backward(grad, inputs, by)
		before := s.Zeros(by.Rows, d.Rows)
		d.AddInputGradient(s, before, by, weights)
		simd.SiLUBackward(before.Data, before.Data, sumsBefore.Data)
		return before
	}
	by := back(output, p.hidden, byOutputs, p.lead3.sums)
	by = back(lead3, p.lead3.inputs, by, p.lead2.sums)
	by = back(lead2, p.lead2.inputs, by, p.lead1.sums)
	byModulations := s.Zeros(p.modulations.Rows, p.modulations.Cols)
	for i, origin := range p.batch.origins {
		row, sum := by.Row(i), byModulations.Row(origin)
		simd.MulAdd(sum[:leadWidth], row, p.unmodulated.Row(i), sum)
		simd.Add(sum[leadWidth:], sum[leadWidth:], row)
		simd.MulAdd(row, row, p.modulations.Row(origin), row)
	}
	lead1.Backward(grad, p.lead1.inputs, by)
	by = back(modulation, p.summary, byModulations, p.origin2.sums)
	by = back(origin2, p.origin2.inputs, by, p.origin1.sums)
	origin1.Backward(grad, p.origin1.inputs, by)
}
