package learned

import (
	"math"

	"github.com/prequel/prequel/engine/forecast/learned/internal/expert"
	"github.com/prequel/prequel/engine/internal/nn"
	"github.com/prequel/prequel/engine/internal/simd"
)

// An entry is all that the pool reads of one lead of one forecast, as a row of numbers. It starts with the inputs that
// the pool's outputs are linear in: first these, and then each expert's record and each one's absence. Then come each
// expert's shift, and each one's log width.
const (
	inOne          = iota
	inLead         // from -1 at the first lead to 1 at the last
	inWidthRecord  // how much wider than it said the network has lately missed this series by
	inBiasRecord   // and to which side
	inDisagreement // how far the experts lie from the network
	inLowOdds      // the network's log odds of the low atom
	inExpertOdds   // what the experts would add to those
	fixedInputs
)

// The pool's outputs. The log of each expert's weight over the network's follows them.
const (
	outShift = iota
	outLogWidth
	outLowOdds
	fixedOutputs
)

// pool turns the experts' opinions into one, by some parameters.
type pool struct {
	experts int
	// centre is the map from inputs to outputs when every parameter is 0. Each parameter adds to one of its places.
	centre simd.Matrix
	places []place
}

type place struct{ output, input int }

func (p *pool) inputs() int          { return fixedInputs + 2*p.experts }
func (p *pool) recordOf(k int) int   { return fixedInputs + k }
func (p *pool) absenceOf(k int) int  { return fixedInputs + p.experts + k }
func (p *pool) shiftOf(k int) int    { return p.inputs() + k }
func (p *pool) logWidthOf(k int) int { return p.inputs() + p.experts + k }
func (p *pool) entryWidth() int      { return p.inputs() + 2*p.experts }

// newPool adds its parameters to a layout. At their centre it leans on the network.
func newPool(layout *nn.Layout, experts []string) *pool {
	p := &pool{experts: len(experts)}
	p.centre = simd.Matrix{Rows: fixedOutputs + p.experts, Cols: p.inputs()}
	p.centre.Data = make([]float32, p.centre.Rows*p.centre.Cols)
	add := func(name string, output, input int, centre, sd float64) {
		layout.Add(name, sd, nil, nil)
		p.centre.Row(output)[input] = float32(centre)
		p.places = append(p.places, place{output, input})
	}
	for k, name := range experts {
		add(name+".log_odds", fixedOutputs+k, inOne, -1.3, 1.3)
		add(name+".log_odds_by_lead", fixedOutputs+k, inLead, 0, 0.5)
		add(name+".log_odds_by_record", fixedOutputs+k, p.recordOf(k), 0.5, 0.5)
		p.centre.Row(fixedOutputs + k)[p.absenceOf(k)] = -30
	}
	add("shift", outShift, inOne, 0, 0.03)
	add("shift_by_record", outShift, inBiasRecord, 0, 0.1)
	add("log_width", outLogWidth, inOne, 0, 0.1)
	add("log_width_by_lead", outLogWidth, inLead, 0, 0.05)
	add("log_width_by_record", outLogWidth, inWidthRecord, 0.2, 0.2)
	add("log_width_by_disagreement", outLogWidth, inDisagreement, 0, 0.15)
	add("zero_odds", outLowOdds, inOne, 0, 0.15)
	add("zero_odds_by_experts", outLowOdds, inExpertOdds, 0.3, 0.3)
	p.centre.Row(outLowOdds)[inLowOdds] = 1
	return p
}

// setEntry fills in all but the records. An expert's opinions are nil if it has not been fitted.
func (p *pool) setEntry(entry []float32, lead expert.Lead, horizon int, opinions func(k int) *expert.Opinion) {
	const farthest = 30 // spreads
	clear(entry)
	entry[inOne] = 1
	if horizon > 1 {
		entry[inLead] = float32(2*math.Log(float64(lead.Ahead))/math.Log(float64(horizon)) - 1)
	}
	if !math.IsNaN(lead.LowOdds) {
		entry[inLowOdds] = float32(lead.LowOdds)
	}
	var distance float64
	for k := range p.experts {
		o := opinions(k)
		if o == nil || math.IsNaN(float64(o.Shift+o.LogWidth+o.Odds)) {
			entry[p.absenceOf(k)] = 1
			continue
		}
		entry[p.shiftOf(k)] = min(max(o.Shift, -farthest), farthest)
		entry[p.logWidthOf(k)] = o.LogWidth
		entry[inExpertOdds] += o.Odds
		distance += math.Abs(float64(entry[p.shiftOf(k)])) / float64(p.experts)
	}
	entry[inDisagreement] = float32(math.Log1p(distance))
}

// coefficients returns the map from inputs to outputs under some parameters.
func (p *pool) coefficients(s *nn.Scratch, theta []float32) simd.Matrix {
	m := s.Matrix(p.centre.Rows, p.centre.Cols)
	copy(m.Data, p.centre.Data)
	for i, place := range p.places {
		m.Row(place.output)[place.input] += theta[i]
	}
	return m
}

// pooled is the pool's forecast of some entries. Its rows are the outputs, with the experts' weights in place of their
// log odds.
type pooled struct {
	simd.Matrix
	// expertShift and expertLogWidth are the weighted means of the opinions, which the outputs include.
	expertShift, expertLogWidth []float32
}

// combine takes some entries as columns.
func (p *pool) combine(s *nn.Scratch, coefficients, entries simd.Matrix) pooled {
	n := entries.Cols
	out := pooled{s.Zeros(coefficients.Rows, n), s.Zeros(1, n).Data, s.Zeros(1, n).Data}
	simd.AddProduct(out.Matrix, coefficients, entries.Slice(0, p.inputs()))
	weights := out.Slice(fixedOutputs, out.Rows)
	simd.Exp(weights.Data, weights.Data)
	perTotal := s.Zeros(1, n).Data
	simd.AddRows(perTotal, weights)
	for i, others := range perTotal {
		perTotal[i] = 1 / (1 + others)
	}
	for k := range p.experts {
		weight := weights.Row(k)
		simd.Mul(weight, weight, perTotal)
		simd.MulAdd(out.expertShift, weight, entries.Row(p.shiftOf(k)), out.expertShift)
		simd.MulAdd(out.expertLogWidth, weight, entries.Row(p.logWidthOf(k)), out.expertLogWidth)
	}
	simd.Add(out.Row(outShift), out.Row(outShift), out.expertShift)
	simd.Add(out.Row(outLogWidth), out.Row(outLogWidth), out.expertLogWidth)
	return out
}

// backward completes the gradient of the outputs, given its first rows.
func (p *pool) backward(by simd.Matrix, out *pooled, entries simd.Matrix) {
	for k := range p.experts {
		byOdds := by.Row(fixedOutputs + k)
		simd.AddWeightedGap(byOdds, entries.Row(p.shiftOf(k)), out.expertShift, by.Row(outShift))
		simd.AddWeightedGap(byOdds, entries.Row(p.logWidthOf(k)), out.expertLogWidth, by.Row(outLogWidth))
		simd.Mul(byOdds, byOdds, out.Row(fixedOutputs+k))
	}
}
