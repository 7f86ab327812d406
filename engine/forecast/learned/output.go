package learned

import (
	"math"

	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/forecast/learned/internal/history"
	"github.com/prequel/prequel/engine/forecast/learned/internal/prior"
	"github.com/prequel/prequel/engine/internal/simd"
)

// networkOutput is what the pretrained network makes of one target at one origin. It does not depend on the parameters.
type networkOutput struct {
	support history.Support
	warp    history.Warp
	// isSizeless says that it has only been zero, so that nothing tells how large another value would be.
	isSizeless bool
	rows       []row
	inputs     simd.Matrix // the adapter's, for each row
	// surprises are there only if it has others to move with.
	surprises history.Surprises
}

// row is one lead of the network's output.
type row struct {
	prior.Distribution
	ahead          int
	centre, unit   float64
	spread, weight float32
	isClosed       bool
}

// spreadOf is the unit in which a forecast is adapted and scored.
func spreadOf(d *prior.Distribution) float32 { return d.Spread() + 0.02 }

// weightUnder takes a score from spreads to the data's own units, over the series' usual error.
func (r *row) weightUnder(warp history.Warp) float32 {
	const most = 6 // Beyond that, a few wild cases would decide everything.
	slope := warp.Slope(r.centre + r.unit*float64(r.Quantiles[prior.Median]))
	return float32(min(slope*float64(r.spread), most))
}

// follow amends the odds of the atoms by a series' habits.
func (r *row) follow(habits *history.Habits, support *history.Support) {
	const least = 1e-9
	atoms := prior.Chances(r.Odds, support)
	chances := [...]float64{atoms[prior.Low], atoms[prior.High], 1 - atoms[prior.Low] - atoms[prior.High]}
	if habits.Amend(&chances, r.ahead) {
		for atom := range r.Odds {
			r.Odds[atom] = float32(math.Log(max(chances[atom], least) / max(chances[len(atoms)], least)))
		}
	}
}

// runNetwork leaves the workspace with the target's analysis, and with a batch of these leads.
func (f *forecaster) runNetwork(
	w *workspace, at forecast.Origin, target int, aheads []int, outside [][]float32,
) networkOutput {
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
	inputs := make(history.Features, 0, len(aheads)*f.inputs.width())
	o.isSizeless = !hasSize(past.Values)
	habits := a.FindHabits()
	for i, ahead := range aheads {
		lead, r := &w.batch.Leads[i], &o.rows[i]
		*r = row{Distribution: pass.Distribution(i), ahead: ahead, centre: lead.Centre, unit: lead.Unit}
		r.follow(&habits, &a.Support)
		r.spread = spreadOf(&r.Distribution)
		r.weight = r.weightUnder(a.Warp)
		r.isClosed = a.IsClosed(ahead) && !f.pasts.isWithheld(at, target, ahead)
		addGeneral(&inputs, pass.Hidden.Row(i), lead, &r.Distribution)
		f.addOwn(&inputs, a, r, at)
		inputs = append(inputs, outside[i]...)
	}
	o.inputs = simd.Matrix{Rows: len(aheads), Cols: f.inputs.width(), Data: inputs}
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
	outside := f.outsideInputs(at, aheads)
	all := make([]networkOutput, len(f.task.Targets))
	for target := range all {
		if !f.task.HasBegun(at, target) {
			continue
		}
		all[target] = f.runNetwork(w, at, target, aheads, outside)
		if f.hasCompany() {
			all[target].surprises = w.analysis.Surprises(correlatedSteps)
		}
	}
	if at.Scenario == nil { // No scenario is asked for twice.
		bytes := len(all) * (len(aheads)*(4*f.inputs.width()+120) + 8*len(all[0].surprises.Quick) + 200)
		f.outputs.Put(at, all, int64(bytes))
	}
	return all
}

const mostCachedBytes = 64 << 20
