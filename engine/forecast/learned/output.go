package learned

import (
	"math"
	"slices"

	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/forecast/learned/internal/expert"
	"github.com/prequel/prequel/engine/forecast/learned/internal/history"
	"github.com/prequel/prequel/engine/forecast/learned/internal/prior"
	"github.com/prequel/prequel/engine/table"
)

// networkOutput is what the pretrained network makes of one target at one origin. It does not depend on the parameters.
type networkOutput struct {
	support history.Support
	warp    history.Warp
	// isSizeless says that it has only been zero, so that nothing tells how large another value would be.
	isSizeless bool
	rows       []row
	// borrowed are any values that were made up for the steps before a new series' first.
	borrowed []float64
	// surprises are there only if it has others to move with.
	surprises history.Surprises
}

// row is one lead of the network's output.
type row struct {
	prior.Distribution
	ahead          int
	centre, unit   float64
	spread, weight float32
	// seasonWeight is the share of the median that comes from the season of a year before.
	seasonWeight float32
	isClosed     bool
}

// median is warped.
func (r *row) median() float64 { return r.centre + r.unit*float64(r.Quantiles[prior.Median]) }

// spreadOf is the unit in which a forecast is corrected and scored.
func spreadOf(d *prior.Distribution) float32 { return d.Spread() + 0.02 }

// weightUnder takes a score from spreads to the data's own units, over the series' usual error.
func (r *row) weightUnder(warp history.Warp) float32 {
	const most = 6 // Beyond that, a few wild cases would decide everything.
	slope := warp.Slope(r.median())
	return float32(min(slope*float64(r.spread), most))
}

// boundTails keeps each of the outer quantiles near the one within it: by twice the series' whole range, or by some
// spreads. On a very short past the network can put them at many times the values, and they then carry the mean away.
func (r *row) boundTails(warpedRange float64) {
	const outerKnots, mostSpreads = 2, 4
	if r.unit == 0 {
		return
	}
	longest := max(float32(2*warpedRange/r.unit), mostSpreads*r.spread)
	for k := prior.Knots - outerKnots; k < prior.Knots; k++ {
		mirrored := prior.Knots - 1 - k
		r.Quantiles[k] = min(r.Quantiles[k], r.Quantiles[k-1]+longest)
		r.Quantiles[mirrored] = max(r.Quantiles[mirrored], r.Quantiles[mirrored+1]-longest)
	}
}

// extremesOf passes over gaps.
func extremesOf(values []float64) (low, high float64) {
	low, high = math.Inf(1), math.Inf(-1)
	for _, v := range values {
		if v < low {
			low = v
		}
		if v > high {
			high = v
		}
	}
	return low, high
}

// follow amends the centre and the odds of the atoms by a series' habits.
func (r *row) follow(habits *history.Habits, support *history.Support) {
	size, weight := habits.Season(r.ahead)
	r.centre += weight * (size - r.median())
	r.seasonWeight = float32(weight)
	atoms := prior.Chances(r.Odds, support)
	chances := [...]float64{atoms[prior.Low], atoms[prior.High], 1 - atoms[prior.Low] - atoms[prior.High]}
	if habits.Amend(&chances, r.ahead) {
		for atom := range r.Odds {
			r.Odds[atom] = float32(math.Log(max(chances[atom], leastChance) / max(chances[len(atoms)], leastChance)))
		}
	}
}

// leadOf is a row as the experts see it.
func (o *networkOutput) leadOf(r *row) expert.Lead {
	lead := expert.Lead{Ahead: r.ahead, Median: r.median(), Spread: r.unit * float64(r.spread), LowOdds: math.NaN()}
	if o.support.HasLow {
		low := prior.Chances(r.Odds, &o.support)[prior.Low]
		lead.LowOdds = math.Log((low + leastChance) / (1 - low + leastChance))
	}
	return lead
}

// leastChance keeps log odds finite.
const leastChance = 1e-9

// scale places an outcome in one lead of the network's forecast.
type scale struct {
	warp           history.Warp
	support        history.Support
	median, spread float64
}

func (o *networkOutput) scaleOf(r *row) scale {
	lead := o.leadOf(r)
	return scale{o.warp, o.support, lead.Median, lead.Spread}
}

// outcome returns a value's distance from the median, in spreads, or NaN if it is at an atom. A whole number is blurred
// over the values that round to it. It is false for a gap, and for a value that no correction could have reached.
func (f *forecaster) outcome(at forecast.Origin, target, step int, s scale) (miss float32, isLow, ok bool) {
	const farthest = 30 // Beyond that, an outcome would only swamp the others.
	y := f.pasts.seenFrom(at, target, step, s.support.Whole)
	isLow = s.support.HasLow && y == s.support.Low
	if isLow || s.support.HasHigh && y == s.support.High {
		return float32(math.NaN()), isLow, true
	}
	if s.support.Whole {
		y += keyOf(forecast.Origin{Series: at.Series, Step: step}).At(-1-target).Uniform() - 0.5
	}
	miss = float32(min(max((s.warp.Apply(y)-s.median)/s.spread, -farthest), farthest))
	return miss, false, table.Observed(y) && s.spread > 0 && !s.support.OnlyAtoms
}

// runNetwork leaves the workspace with the target's analysis.
func (f *forecaster) runNetwork(w *workspace, at forecast.Origin, target int, aheads []int) networkOutput {
	a := &w.analysis
	past := f.pasts.of(at, target)
	a.Analyse(past)
	w.batch.Reset()
	w.batch.AddOrigin(a)
	for _, ahead := range aheads {
		w.batch.AddLead(a, ahead)
	}
	w.preparing.Release(0)
	pass := prior.Forward(&w.preparing, prior.Weights(), &w.batch)

	o := networkOutput{support: a.Support, warp: a.Warp, rows: make([]row, len(aheads))}
	own := at.Step - f.task.Series[at.Series].FirstOf(target)
	o.borrowed = slices.Clone(past.Values[:max(len(past.Values)-own, 0)])
	o.isSizeless = !hasSize(past.Values)
	habits := a.FindHabits()
	low, high := extremesOf(past.Values)
	warpedRange := a.Warp.Apply(high) - a.Warp.Apply(low)
	for i, ahead := range aheads {
		lead, r := &w.batch.Leads[i], &o.rows[i]
		*r = row{Distribution: pass.Distribution(i), ahead: ahead, centre: lead.Centre, unit: lead.Unit}
		r.follow(&habits, &a.Support)
		r.spread = spreadOf(&r.Distribution)
		r.boundTails(warpedRange)
		r.weight = r.weightUnder(a.Warp)
		r.isClosed = a.IsClosed(ahead) && !f.pasts.isWithheld(at, target, ahead)
	}
	return o
}

// outputsAt has every lead of each target. One that has not begun has no rows.
func (f *forecaster) outputsAt(w *workspace, at forecast.Origin) []networkOutput {
	if all, found := f.outputs.Get(at); found {
		return all
	}
	aheads := make([]int, f.task.Horizon)
	for i := range aheads {
		aheads[i] = i + 1
	}
	all := make([]networkOutput, len(f.task.Targets))
	for target := range all {
		if at.Step <= f.task.Series[at.Series].FirstOf(target) {
			continue
		}
		all[target] = f.runNetwork(w, at, target, aheads)
		if f.hasCompany() {
			all[target].surprises = w.analysis.Surprises(correlatedSteps)
		}
	}
	if at.Scenario == nil { // No scenario is asked for twice.
		bytes := len(all) * (len(aheads)*rowBytes + 8*len(all[0].surprises.Quick) + 200)
		f.outputs.Put(at, all, int64(bytes))
	}
	return all
}

const mostCachedBytes, rowBytes = 32 << 20, 120
