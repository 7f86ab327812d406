// Package trees has the two experts that learn by boosted trees.
package trees

import (
	"context"
	"math"
	"slices"

	"github.com/prequel/prequel/engine/forecast/learned/internal/expert"
	"github.com/prequel/prequel/engine/internal/blob"
	"github.com/prequel/prequel/engine/internal/boost"
	"github.com/prequel/prequel/engine/internal/nn"
	"github.com/prequel/prequel/engine/internal/simd"
)

// Expert is an expert.Expert whose trees learn the pretrained network's errors.
type Expert struct{}

// fitted has a forest for each part of an opinion.
type fitted struct{ shift, logWidth, odds boost.Forest }

// fewestOutcomes is the least that trees learn from.
const fewestOutcomes = 100

func settingsFor(t *expert.Training) boost.Settings {
	// An observation is the outcome of several cases, which a leaf must not take for as many observations.
	repeats := float64(len(t.Cases)) / float64(t.Outcomes)
	return boost.Settings{
		Trees: 100, Leaves: min(31, 4+t.Outcomes/100), FewestInLeaf: 10 + int(15*repeats),
		Rate: 0.25, Penalty: 10 * repeats, FeatureShare: 0.3, Key: t.Key,
	}
}

// Fit implements expert.Expert.
func (Expert) Fit(ctx context.Context, t *expert.Training, _ expert.Fitted) (expert.Fitted, error) {
	if t.Outcomes < fewestOutcomes {
		return nil, nil
	}
	settings := settingsFor(t)
	table := boost.NewTable(t.Features)
	var f fitted
	misses, weights := missesOf(t.Cases)
	var shifts []float32
	var err error
	f.shift, shifts, err = table.Fit(ctx, settings, huberDescent(misses, weights))
	if err != nil {
		return nil, err
	}
	simd.Sub(misses, misses, shifts)
	settings.Trees = 25
	settings.Leaves = min(settings.Leaves, 12)
	settings.FewestInLeaf *= 3
	f.logWidth, _, err = table.Fit(ctx, settings, laplaceDescent(misses, weights))
	if err == nil && slices.ContainsFunc(t.Cases, func(c expert.Case) bool { return c.IsLow }) {
		settings.Trees = 40
		f.odds, _, err = table.Fit(ctx, settings, logisticDescent(t.Cases))
	}
	return f, err
}

// missesOf gives the cases weights whose mean is 1. One at an atom has none.
func missesOf(cases []expert.Case) (misses, weights []float32) {
	var total float32
	for _, c := range cases {
		if math.IsNaN(float64(c.Miss)) {
			c.Miss = 0
			c.Weight = 0
		}
		misses = append(misses, c.Miss)
		weights = append(weights, c.Weight)
		total += c.Weight
	}
	simd.Scale(weights, weights, float32(len(cases))/max(total, 1))
	return misses, weights
}

// laplaceDescent aims at the log of the misses' mean size, over the size that the network expects.
func laplaceDescent(misses, weights []float32) boost.Descent {
	// A normal miss is 0.8 on average, but the trees have been fitted to these.
	const usual, farthest = 0.62, 4
	return func(slopes, predictions []float32) {
		simd.Scale(slopes, predictions, -1)
		simd.Exp(slopes, slopes)
		for i, miss := range misses {
			slopes[i] = weights[i] * (min(max(miss, -miss)*slopes[i]/usual, farthest) - 1)
		}
	}
}

// huberDescent aims at something between the mean miss and the median.
func huberDescent(misses, weights []float32) boost.Descent {
	const corner = 0.4
	return func(slopes, predictions []float32) {
		simd.Sub(slopes, misses, predictions)
		simd.Clamp(slopes, slopes, -corner, corner)
		simd.Mul(slopes, slopes, weights)
	}
}

// logisticDescent aims at the log odds of the low atom.
func logisticDescent(cases []expert.Case) boost.Descent {
	const perCurvature = 4 // The log score curves by a quarter at most.
	odds, hits, weights := make([]float32, len(cases)), make([]float32, len(cases)), make([]float32, len(cases))
	for i, c := range cases {
		if !math.IsNaN(c.LowOdds) {
			odds[i] = float32(c.LowOdds)
			weights[i] = perCurvature
		}
		if c.IsLow {
			hits[i] = 1
		}
	}
	return func(slopes, predictions []float32) {
		simd.Add(slopes, odds, predictions)
		simd.Sigmoid(slopes, slopes)
		simd.Sub(slopes, hits, slopes)
		simd.Mul(slopes, slopes, weights)
	}
}

// Forecast implements expert.Expert.
func (Expert) Forecast(_ *nn.Scratch, fit expert.Fitted, s *expert.Situation, opinions []expert.Opinion) {
	f := fit.(fitted)
	for i, lead := range s.Leads {
		opinions[i].Shift = f.shift.Predict(s.Features.Row(i))
		opinions[i].LogWidth = f.logWidth.Predict(s.Features.Row(i))
		if !math.IsNaN(lead.LowOdds) {
			opinions[i].Odds = f.odds.Predict(s.Features.Row(i))
		}
	}
}

var format = blob.Format[storedFit]{Version: 1}

type storedFit struct{ Shift, LogWidth, Odds boost.Forest }

// Encode implements expert.Fitted.
func (f fitted) Encode() ([]byte, error) {
	return format.Encode(storedFit{f.shift, f.logWidth, f.odds})
}

// Decode implements expert.Expert.
func (Expert) Decode(data []byte) (expert.Fitted, error) {
	stored, err := format.Decode(data)
	return fitted{stored.Shift, stored.LogWidth, stored.Odds}, err
}
