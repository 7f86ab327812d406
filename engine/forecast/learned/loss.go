package learned

import (
	"slices"
	"sync"

	"github.com/prequel/prequel/engine/forecast/learned/internal/prior"
	"github.com/prequel/prequel/engine/internal/nn"
	"github.com/prequel/prequel/engine/internal/simd"
	"github.com/prequel/prequel/engine/random"
	"github.com/prequel/prequel/engine/smc"
)

// scoredKnots are the network's quantiles whose pinball losses stand for the energy score, with their levels and the
// share of all levels that each stands for.
var scoredKnots = [...]struct {
	knot         int
	level, share float32
}{
	{prior.Median - 3, 0.0968, 0.22}, {prior.Median - 1, 0.3446, 0.28},
	{prior.Median + 1, 0.6554, 0.28}, {prior.Median + 3, 0.9032, 0.22},
}

// An example is an entry, and then these.
const (
	atMiss       = iota // of the network's median, in its spreads
	atWeight            // of the energy score; 0 for an outcome at an atom
	atIsLow             // 1 for an outcome at the low atom
	atAtomWeight        // of the log score of that
	atDistances         // of the scoredKnots from the median, in spreads
	scoringWidth = atDistances + len(scoredKnots)
)

// pageSize is how many examples are scored at once.
const pageSize = 256

// page is some examples as columns.
type page struct {
	entries, scoring simd.Matrix
	// inputs are the pool's, with the examples as rows.
	inputs   simd.Matrix
	hasAtoms bool
}

// paddedInputs takes in some of what follows the inputs in an example, since products are quickest in eights.
func (p *pool) paddedInputs() int { return (p.inputs() + 7) / 8 * 8 }

// pagesOf makes each page when it is first read. Most episodes read only the newest.
func (p *pool) pagesOf(examples simd.Matrix) (pages []func() *page) {
	for from := 0; from < examples.Rows; from += pageSize {
		some := examples.Slice(from, min(from+pageSize, examples.Rows))
		pages = append(pages, sync.OnceValue(func() *page { return p.pageOf(some) }))
	}
	return pages
}

func (p *pool) pageOf(examples simd.Matrix) *page {
	memory := nn.NewScratch(examples.Rows*(examples.Cols+p.paddedInputs()), 2)
	all := memory.Transposed(examples)
	one := &page{entries: all.Slice(0, p.entryWidth()), scoring: all.Slice(p.entryWidth(), all.Rows)}
	one.inputs = memory.Transposed(all.Slice(0, p.paddedInputs()))
	one.hasAtoms = slices.Max(one.scoring.Row(atAtomWeight)) > 0
	return one
}

// Loss implements forecast.Fit. It takes no draws, and so has no use for noise.
func (f *fit) Loss() smc.Loss {
	p := f.forecaster.pool
	pages := p.pagesOf(f.examples)
	return func(slot int, theta []float32, examples []int, weights []float32, _ random.Key, grad []float32) float64 {
		s := &f.forecaster.workspaces[slot]().scratch
		s.Release(0)
		byExample, isUsed := s.Zeros(1, f.examples.Rows).Data, s.Zeros(1, len(pages)).Data
		for i, example := range examples {
			byExample[example] += weights[i]
			isUsed[example/pageSize] = 1
		}
		coefficients := p.coefficients(s, theta)
		var byCoefficients simd.Matrix
		if grad != nil {
			byCoefficients = s.Zeros(coefficients.Rows, p.paddedInputs())
		}
		var loss float64
		mark := s.Mark()
		for i := range pages {
			if isUsed[i] > 0 {
				loss += p.pageLoss(s, pages[i](), byExample[i*pageSize:], coefficients, byCoefficients)
				s.Release(mark)
			}
		}
		for i := range grad {
			grad[i] = byCoefficients.Row(p.places[i].output)[p.places[i].input]
		}
		return loss
	}
}

// pageLoss is the weighted energy score, plus the log score of the low atom. It adds to byCoefficients, unless that is
// empty.
func (p *pool) pageLoss(s *nn.Scratch, pg *page, weights []float32, coefficients, byCoefficients simd.Matrix) float64 {
	n := pg.entries.Cols
	out := p.combine(s, coefficients, pg.entries)
	by, losses := s.Zeros(out.Rows, n), s.Zeros(1, n).Data
	gap, width, weight := s.Vector(n), s.Vector(n), s.Vector(n)
	simd.Sub(gap, pg.scoring.Row(atMiss), out.Row(outShift))
	simd.Exp(width, out.Row(outLogWidth))
	for k, knot := range scoredKnots {
		simd.AddPinball(losses, by.Row(outShift), by.Row(outLogWidth), gap, width, pg.scoring.Row(atDistances+k),
			-4*knot.share*knot.level, 4*knot.share*(1-knot.level))
	}
	simd.Mul(weight, weights, pg.scoring.Row(atWeight))
	loss := float64(simd.Dot(losses, weight))
	simd.Mul(by.Row(outShift), by.Row(outShift), weight)
	simd.Mul(by.Row(outLogWidth), by.Row(outLogWidth), weight)
	if pg.hasAtoms {
		odds, isLow, byOdds := out.Row(outLowOdds), pg.scoring.Row(atIsLow), by.Row(outLowOdds)
		simd.Mul(weight, weights, pg.scoring.Row(atAtomWeight))
		simd.Softplus(losses, odds)
		simd.Mul(gap, odds, isLow)
		simd.Sub(losses, losses, gap)
		loss += float64(simd.Dot(losses, weight))
		simd.Sigmoid(gap, odds)
		simd.AddWeightedGap(byOdds, gap, isLow, weight)
	}
	if byCoefficients.Rows > 0 {
		p.backward(by, &out, pg.entries)
		simd.AddProduct(byCoefficients, by, pg.inputs)
	}
	return loss
}
