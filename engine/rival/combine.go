package rival

import (
	"context"
	"math"
	"slices"

	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/metric"
)

// Combiner is a forecast.Adjuster that moves a job's paths towards its rivals, as far as a posterior believes them.
type Combiner struct {
	Posterior *Posterior
	Set       *Set
	// Bounds returns the least and the greatest value that a target can take.
	Bounds func(at forecast.Origin, target int) (low, high float64)
}

// Adjust implements forecast.Adjuster.
func (c Combiner) Adjust(at forecast.Origin, paths forecast.Paths) {
	for lead := range paths.Leads {
		for target := range paths.Targets {
			if forecasts := c.Set.At(Cell{at.Series, at.Step, lead + 1, target}); forecasts != nil {
				low, high := c.Bounds(at, target)
				c.move(paths.Cell(lead, target), forecasts, lead+1, paths.Leads, low, high)
			}
		}
	}
}

// move keeps the order of each member's draws, and so how they go with those of other cells.
func (c Combiner) move(draws []float64, forecasts []*Forecast, lead, horizon int, low, high float64) {
	own := []float64{0.05, 0.5, 0.95}
	new(metric.Sorter).Quantiles(slices.Clone(draws), own)
	median, spread := own[1], spreadOf(own[0], own[2])
	opinions := c.Posterior.opinionsOf(forecasts, median, spread)
	if spread == 0 || opinions == nil {
		return
	}
	isWhole := !slices.ContainsFunc(draws, func(v float64) bool { return v != math.Floor(v) })
	members := c.Posterior.members()
	for first, theta := range members {
		shift, factor := beliefOf(theta, lead, horizon).combine(opinions)
		for i := first; i < len(draws); i += len(members) {
			moved := median + spread*shift + factor*(draws[i]-median)
			if isWhole { // Plain rounding would lose any shift of under a half.
				_, dither := math.Modf(float64(i) * math.Phi)
				moved = math.Floor(moved + dither)
			}
			draws[i] = min(max(moved, low), high)
		}
	}
}

// Drawer applies a request's Adjuster to what a forecaster draws. It is only for drawing.
type Drawer struct{ forecast.Forecaster }

// Draw implements forecast.Forecaster.
func (d Drawer) Draw(ctx context.Context, slot int, request forecast.Request, visit func(int, forecast.Paths)) error {
	return d.Forecaster.Draw(ctx, slot, request, func(i int, paths forecast.Paths) {
		if request.Adjuster != nil {
			request.Adjuster.Adjust(request.Origins[i], paths)
		}
		visit(i, paths)
	})
}
