package learned

import (
	"math"
	"slices"

	"github.com/prequel/prequel/engine/forecast/learned/internal/prior"
	"github.com/prequel/prequel/engine/internal/nn"
	"github.com/prequel/prequel/engine/internal/simd"
)

// An adapter's outputs are changes to a distribution. All at 0, they leave it as it is.
const (
	byShift   = iota // of the median, in spreads
	byWidth          // the log of a factor on the quantiles' distances from it
	bySkew           // more of the same above the median, and less below
	byLowOdds        // added to the odds of the atoms
	byHighOdds
	byShare // added to the link's
	byFading
	changeCount
)

var changeNames = nn.Axis{"shift", "width", "skew", "low_odds", "high_odds", "link_share", "link_fading"}

// adapter is a linear map of the inputs, plus a network with one hidden layer. A learned scale multiplies both,
// so that a series which the prior already suits pays little for being adapted to.
type adapter struct {
	// first gives the hidden layer's sums, and after them the linear map's outputs.
	first         nn.Dense
	second, scale nn.Weights
	hidden        int
}

func newAdapter(layout *nn.Layout, target string, in inputs, hidden int) (a adapter) {
	const size, logScaleSD = 0.05, 0.7 // The size is for each part of a change, before the scale.
	outputs := slices.Concat(nn.Count(hidden), changeNames)
	sizeOf := func(output int) float64 {
		if output < hidden {
			return 1
		}
		return size
	}
	a.hidden = hidden
	a.first.Weights = layout.Add(target+".weight", 1, nn.Axes{slices.Concat(in.general, in.particular)},
		nn.Axes{outputs})
	particular := 1.0
	if len(in.outside) == 0 { // The pretrained network has then seen most of what those inputs say.
		particular = 0.5
	}
	layout.VaryPrior(func(input, output int) float64 {
		if input < len(in.general) {
			return sizeOf(output) * nn.FanInSD(len(in.general))
		}
		return particular * sizeOf(output) * nn.FanInSD(len(in.particular))
	})
	a.first.Bias = layout.Add(target+".bias", 0.5, nil, nn.Axes{outputs})
	layout.VaryPrior(func(_, output int) float64 { return sizeOf(output) })
	a.second = layout.Add(target+".output", size*nn.FanInSD(hidden), nn.Axes{nn.Count(hidden)}, nn.Axes{changeNames})
	a.scale = layout.Add(target+".log_scale", logScaleSD, nil, nn.Axes{changeNames})
	return a
}

// adaptation is a forward pass.
type adaptation struct {
	inputs, sums, hidden simd.Matrix
	changes              simd.Matrix
	scales               [changeCount]float32
}

func (a *adapter) forward(s *nn.Scratch, theta []float32, inputs simd.Matrix) adaptation {
	p := adaptation{inputs: inputs, sums: a.first.Forward(s, theta, inputs)}
	p.hidden = s.Matrix(inputs.Rows, p.sums.Cols)
	simd.SiLU(p.hidden.Data, p.sums.Data)
	p.changes = s.Matrix(inputs.Rows, changeCount)
	for i := range inputs.Rows {
		*(*[changeCount]float32)(p.changes.Row(i)) = [changeCount]float32(p.sums.Row(i)[a.hidden:])
	}
	simd.AddStridedProduct(p.changes, p.hidden.Data, p.hidden.Cols, a.second.In(theta))
	simd.Exp(p.scales[:], a.scale.In(theta).Data)
	for i := range inputs.Rows {
		changes := (*[changeCount]float32)(p.changes.Row(i))
		for k, scale := range p.scales {
			changes[k] *= scale
		}
	}
	return p
}

// backward adds to grad, given the gradient of the changes, which it overwrites.
func (a *adapter) backward(s *nn.Scratch, theta, grad []float32, p *adaptation, by simd.Matrix) {
	byScale := a.scale.In(grad).Data
	for i := range by.Rows {
		row, changes := by.Row(i), p.changes.Row(i)
		for k, scale := range p.scales {
			byScale[k] += row[k] * changes[k]
			row[k] *= scale
		}
	}
	simd.AddStridedTransposedProduct(a.second.In(grad), p.hidden.Data, p.hidden.Cols, by)
	byHidden := s.Zeros(by.Rows, a.hidden)
	a.second.AddInputGradient(s, byHidden, by, theta)
	bySums := s.Matrix(by.Rows, p.sums.Cols)
	for i := range by.Rows {
		simd.SiLUBackward(bySums.Row(i)[:a.hidden], byHidden.Row(i), p.sums.Row(i))
		copy(bySums.Row(i)[a.hidden:], by.Row(i))
	}
	a.first.Backward(grad, p.inputs, bySums)
}

// widths are the factors on the distances below the median, and above it.
func widths(changes []float32) (below, above float32) {
	return float32(math.Exp(float64(changes[byWidth] - changes[bySkew]))),
		float32(math.Exp(float64(changes[byWidth] + changes[bySkew])))
}

func (r *row) odds(changes []float32) [2]float32 {
	return [2]float32{r.Odds[0] + changes[byLowOdds], r.Odds[1] + changes[byHighOdds]}
}

func (r *row) link(changes []float32) prior.Link {
	return prior.Link{Share: r.Link.Share + changes[byShare], Fading: r.Link.Fading + changes[byFading]}
}
