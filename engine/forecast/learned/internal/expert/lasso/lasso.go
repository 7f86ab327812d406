// Package lasso is the expert that learns the pretrained network's errors by sparse linear regression. Each target has
// a regression for each band of leads, so a covariate can count at just the leads that it foretells.
package lasso

import (
	"context"
	"math"

	"github.com/prequel/prequel/engine/forecast/learned/internal/expert"
	"github.com/prequel/prequel/engine/internal/blob"
	"github.com/prequel/prequel/engine/internal/nn"
	"github.com/prequel/prequel/engine/internal/simd"
)

// Expert implements expert.Expert.
type Expert struct{ Describer *expert.Describer }

// fitted is by target and band. A regression that had too few cases has no coefficients.
type fitted [][]regression

// bandOf gives each of the first leads a band of its own. Later bands widen by half.
func bandOf(ahead int) int {
	const single, growth = 8, 1.5
	if ahead <= single {
		return ahead - 1
	}
	return single + int(math.Log(float64(ahead)/(single+1))/math.Log(growth))
}

// width is the number of regressors, of which the last is a constant.
func (e Expert) width() int { return e.Describer.Own() + e.Describer.Outside() + 1 }

// setRegressors brings the outside features to the units of the target, and takes a missing feature for 0.
func (e Expert) setRegressors(x, features []float32) {
	const farthest = 20
	own, linear := e.Describer.Own(), len(x)-1
	copy(x[:own], features)
	simd.Scale(x[own:linear], features[own:], min(features[linear+expert.AtSD], farthest))
	simd.Clamp(x, x, -farthest, farthest)
	x[linear] = 1
	for k, v := range x {
		if math.IsNaN(float64(v)) {
			x[k] = 0
		}
	}
}

// Fit implements expert.Expert.
func (e Expert) Fit(ctx context.Context, t *expert.Training, _ expert.Fitted) (expert.Fitted, error) {
	const fewestCases = 40
	var places [][][]int
	for i, c := range t.Cases {
		if math.IsNaN(float64(c.Miss)) {
			continue
		}
		band := bandOf(c.Ahead)
		for len(places) <= c.Target {
			places = append(places, nil)
		}
		for len(places[c.Target]) <= band {
			places[c.Target] = append(places[c.Target], nil)
		}
		places[c.Target][band] = append(places[c.Target][band], i)
	}
	f := make(fitted, len(places))
	var hasAny bool
	for target, bands := range places {
		f[target] = make([]regression, len(bands))
		for band, some := range bands {
			if len(some) >= fewestCases && ctx.Err() == nil {
				f[target][band] = e.sampleOf(t, some).regress()
				hasAny = true
			}
		}
	}
	if !hasAny {
		return nil, ctx.Err()
	}
	return f, ctx.Err()
}

// sampleOf gathers the cases at some places.
func (e Expert) sampleOf(t *expert.Training, places []int) sample {
	s := sample{rows: simd.Matrix{Rows: len(places), Cols: e.width() + 1}}
	s.rows.Data = make([]float32, s.rows.Rows*s.rows.Cols)
	var ahead float64
	for i, place := range places {
		c, row := t.Cases[place], s.rows.Row(i)
		e.setRegressors(row[:e.width()], t.Features.Row(place))
		row[e.width()] = c.Miss
		s.weights = append(s.weights, c.Weight)
		ahead += float64(c.Ahead) / float64(len(places))
	}
	// Forecasts from neighbouring origins share most of their error, the more so the further ahead they are.
	s.independent = 1 / (1/float64(len(places)) + (ahead-1)/float64(2*t.Observations))
	return s
}

// Forecast implements expert.Expert.
func (e Expert) Forecast(scratch *nn.Scratch, fit expert.Fitted, s *expert.Situation, opinions []expert.Opinion) {
	f, x := fit.(fitted), scratch.Vector(e.width())
	for i, lead := range s.Leads {
		band := bandOf(lead.Ahead)
		if s.Target >= len(f) || band >= len(f[s.Target]) {
			continue
		}
		r := f[s.Target][band]
		e.setRegressors(x, s.Features.Row(i))
		opinions[i] = expert.Opinion{Shift: r.predict(x), LogWidth: r.LogWidth}
	}
}

var format = blob.Format[[][]regression]{Version: 1}

// Encode implements expert.Fitted.
func (f fitted) Encode() ([]byte, error) { return format.Encode(f) }

// Decode implements expert.Expert.
func (Expert) Decode(data []byte) (expert.Fitted, error) {
	regressions, err := format.Decode(data)
	return fitted(regressions), err
}
