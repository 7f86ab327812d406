package learned

import (
	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/forecast/learned/internal/expert"
	"github.com/prequel/prequel/engine/internal/nn"
	"github.com/prequel/prequel/engine/internal/simd"
)

// Experts implements forecast.Pooled.
func (f *forecaster) Experts() []string { return f.Model.Experts }

// Weights implements forecast.Pooled. They are averaged over some of the series, each with its own record.
func (f *forecaster) Weights(given forecast.Fit, thetas [][]float32, target, ahead int) [][]float64 {
	const mostSeries = 16
	fit := f.fitOf(given)
	var s nn.Scratch
	entries := s.Matrix(min(len(f.task.Series), mostSeries), f.pool.entryWidth())
	for i := range entries.Rows {
		f.pool.setEntry(entries.Row(i), expert.Lead{Ahead: ahead}, f.task.Horizon, func(k int) *expert.Opinion {
			if fit.experts.of(k) == nil {
				return nil
			}
			return &expert.Opinion{}
		})
		fit.records[subject{i, target}].enter(f.pool, entries.Row(i))
	}
	entries = s.Transposed(entries)
	weights, mark := make([][]float64, 1+f.pool.experts), s.Mark()
	for _, theta := range thetas {
		out := f.pool.combine(&s, f.pool.coefficients(&s, theta), entries)
		left := 1.0
		for k := range f.pool.experts {
			weight := float64(simd.Dot(out.Row(fixedOutputs+k), entries.Row(inOne))) / float64(entries.Cols)
			weights[1+k] = append(weights[1+k], weight)
			left -= weight
		}
		weights[0] = append(weights[0], max(left, 0))
		s.Release(mark)
	}
	return weights
}

// Errors implements forecast.Pooled. Each expert is set against the network on the examples that it has forecast.
func (f *forecaster) Errors(given forecast.Fit) []float64 {
	const certain = 30 // log odds
	fit, p := f.fitOf(given), f.pool
	pages := p.pagesOf(fit.examples.Slice(fit.forgotten, fit.examples.Rows))
	var s nn.Scratch
	// lossOf believes one expert alone, or none if it is -1.
	lossOf := func(believed, present int) (loss float64) {
		s.Release(0)
		coefficients := s.Zeros(p.centre.Rows, p.centre.Cols)
		coefficients.Row(outLowOdds)[inLowOdds] = 1
		for k := range p.experts {
			coefficients.Row(fixedOutputs + k)[inOne] = -certain
		}
		if believed >= 0 {
			coefficients.Row(fixedOutputs + believed)[inOne] = certain
		}
		for i := range pages {
			entries := &pages[i]().entries
			weights := s.Vector(entries.Cols)
			simd.Sub(weights, entries.Row(inOne), entries.Row(p.absenceOf(present)))
			loss += p.pageLoss(&s, pages[i](), weights, coefficients, simd.Matrix{})
		}
		return loss
	}
	errors := []float64{1}
	for k := range p.experts {
		errors = append(errors, lossOf(k, k)/lossOf(-1, k))
	}
	return errors
}
