package learned

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/forecast/internal/outlier"
	"github.com/prequel/prequel/engine/forecast/learned/internal/prior"
	"github.com/prequel/prequel/engine/internal/nn"
	"github.com/prequel/prequel/engine/internal/simd"
	"github.com/prequel/prequel/engine/random"
)

// Draw implements forecast.Forecaster.
func (f *forecaster) Draw(
	ctx context.Context, slot int, request forecast.Request, visit func(int, forecast.Paths),
) error {
	w := f.workspaces[slot]()
	leads, targets, draws := f.task.Horizon, len(f.task.Targets), request.DrawsEach*len(request.Members)
	values := slices.Grow(w.paths.Values[:0], leads*targets*draws)[:leads*targets*draws]
	w.paths = forecast.Paths{
		Leads: leads, Targets: targets, Draws: draws, Values: values, Closed: make([]bool, leads*targets),
	}
	for i := request.From; i < request.To; i++ {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := f.drawFrom(w, request, i); err != nil {
			return err
		}
		visit(i, w.paths)
	}
	return nil
}

func (f *forecaster) drawFrom(w *workspace, request forecast.Request, place int) error {
	at := request.Origins[place]
	stream := request.Key.At(place).Stream()
	outputs := f.outputsAt(w, at)
	for target := range outputs {
		o := &outputs[target]
		for lead := range w.paths.Leads {
			w.paths.Closed[lead*len(outputs)+target] = o.rows != nil && o.rows[lead].isClosed
		}
		if o.rows != nil {
			f.drawTarget(w, request, at, target, o, &stream)
		}
		for lead := range w.paths.Leads {
			cell := w.paths.Cell(lead, target)
			if o.rows == nil || o.rows[lead].isClosed {
				clear(cell)
			}
			if sum := floats.Sum(cell); math.IsNaN(sum) || math.IsInf(sum, 0) {
				return forecast.ErrNotFinite
			}
		}
		if at.Step > f.stage.given.Series[at.Series].FirstOf(target) {
			f.stage.undo(w.paths, at, target)
		}
	}
	return nil
}

// The children of a task's Noise.
const (
	multiplierStream = iota
	eventStream
)

// hasCompany is false of a task whose draws have no other series' or target's draws to move with.
func (f *forecaster) hasCompany() bool { return len(f.task.Series)*len(f.task.Targets) > 1 }

// drawTarget fills one target's cells of the workspace's paths.
func (f *forecaster) drawTarget(
	w *workspace, request forecast.Request, at forecast.Origin, target int, o *networkOutput, stream *random.Stream,
) {
	s := &w.scratch
	s.Release(0)
	changes := f.changesOf(s, request.Mixture, at, target, o)
	joint := newCopula(s, w.paths.Draws, stream)
	if request.IsJoint && f.hasCompany() {
		m := f.multipliers.get(w.paths.Draws, f.task.Horizon, f.task.Noise.At(multiplierStream))
		joint.common = newCommonNoise(s, m, o.surprises, at.Step, request.FirstDraw)
	}
	lifts := f.pasts.lifts(at, target, request.WithoutHolidays)
	for lead := range w.paths.Leads {
		cell, mark := w.paths.Cell(lead, target), s.Mark()
		m := marginal{o, &o.rows[lead], changes, lead}
		link := m.Link.Scaled(cmp.Or(request.Persistence, 1))
		levels := m.fill(s, cell, joint.scores(link, at.Step, lead+1), float32(request.Spread))
		if size, chance := f.pasts.jump(at, target); chance > 0 {
			outlier.Follow(cell, size, chance, o.support.Least)
		}
		m.confine(cell, levels)
		s.Release(mark)
		if lifts != nil && !lifts[lead].IsNone() {
			shared := f.task.Noise.At(eventStream).At(target + len(f.task.Targets)*request.FirstDraw)
			own := request.Key.At(-1 - at.Series).At(target)
			lifts[lead].Apply(cell, o.support.Whole, shared, own)
			o.support.Round(cell)
		}
	}
}

// changesOf has the pool's first outputs under each member of a mixture, with a column for each lead. The width is a
// factor, and no longer its log.
func (f *forecaster) changesOf(
	s *nn.Scratch, mix forecast.Mixture, at forecast.Origin, target int, o *networkOutput,
) []simd.Matrix {
	fit := f.fitOf(mix.Fit)
	entries := f.keptEntriesOf(s, fit.experts, at, target, o)
	record := fit.records[subject{at.Series, target}]
	for i := range entries.Rows {
		record.enter(f.pool, entries.Row(i))
	}
	entries = s.Transposed(entries)
	all := s.Matrix(len(mix.Members)*fixedOutputs, entries.Cols)
	changes, mark := make([]simd.Matrix, len(mix.Members)), s.Mark()
	for i, theta := range mix.Members {
		changes[i] = all.Slice(i*fixedOutputs, (i+1)*fixedOutputs)
		copy(changes[i].Data, f.pool.combine(s, f.pool.coefficients(s, theta), entries).Data)
		simd.Exp(changes[i].Row(outLogWidth), changes[i].Row(outLogWidth))
		s.Release(mark)
	}
	return changes
}

// marginal is the forecast of one target at one lead, by some members that each make an equal share of the draws.
type marginal struct {
	*networkOutput
	*row
	changes []simd.Matrix
	lead    int
}

// fill turns standard normal scores, which it overwrites, into values that do not yet heed the support. It returns
// their levels if there are atoms.
func (m marginal) fill(s *nn.Scratch, cell []float64, scores []float32, spread float32) (levels []float32) {
	const widest = 20
	each := len(cell) / len(m.changes)
	if m.support.HasLow || m.support.HasHigh {
		levels = m.setAtomsAside(s, scores)
	}
	x := m.distances(s, scores)
	for member := range m.changes {
		changes := &m.changes[member]
		median := m.Quantiles[prior.Median] + m.spread*changes.Row(outShift)[m.lead]
		width := spread * min(changes.Row(outLogWidth)[m.lead], widest)
		own := x[member*each:][:each]
		for i, distance := range own {
			own[i] = median + width*distance
		}
	}
	m.warp.UndoAll(cell, m.centre, m.unit, x)
	for i := 0; i < len(cell) && m.isSizeless; i++ {
		cell[i] = min(max(cell[i], -1), 1)
	}
	return levels
}

// confine moves draws into the support, and those with levels outside (-1, 1) to the atoms.
func (m marginal) confine(cell []float64, levels []float32) {
	m.support.Confine(cell)
	for i, level := range levels {
		if level < -1 {
			cell[i] = m.support.Low
		} else if level > 1 {
			cell[i] = m.support.High
		}
	}
}

// setAtomsAside gives the lowest scores to the low atom and the highest to the high one, and spreads the others over
// the whole normal again. It returns their levels on (-1, 1), with those of the atoms outside.
func (m marginal) setAtomsAside(s *nn.Scratch, scores []float32) []float32 {
	// The logistic of this cubic is within 0.0002 of the normal distribution function.
	const linear, cubic = 1.5976, 0.070566
	levels := s.Vector(len(scores))
	for i, x := range scores {
		levels[i] = x * (linear + cubic*x*x)
	}
	simd.Sigmoid(levels, levels)
	each := len(scores) / len(m.changes)
	chances := prior.Chances(m.Odds, &m.support)
	highShare := chances[prior.High] / max(1-chances[prior.Low], 1e-20) // of the draws that are not low
	if m.support.OnlyAtoms {
		highShare = 1
	}
	for member := range m.changes {
		var lowChance float64
		if m.support.HasLow {
			lowChance = 1 / (1 + math.Exp(-float64(m.changes[member].Row(outLowOdds)[m.lead])))
		}
		low, factor := float32(lowChance), float32(2/max((1-lowChance)*(1-highShare), 1e-20))
		for i := member * each; i < (member+1)*each; i++ {
			levels[i] = (levels[i]-low)*factor - 1
		}
	}
	simd.Clamp(scores, levels, -0.9999, 0.9999)
	simd.UniformToNormal(scores, scores)
	return levels
}

// distances are from the prior's median. They go on along the outermost slopes.
func (m marginal) distances(s *nn.Scratch, scores []float32) []float32 {
	sum, part := s.Zeros(1, len(scores)).Data, s.Vector(len(scores))
	var offset float32
	for k := range prior.Knots - 1 {
		low, high := prior.Scores[k], prior.Scores[k+1]
		slope := (m.Quantiles[k+1] - m.Quantiles[k]) / (high - low)
		offset += slope * min(max(0, low), high)
		switch k {
		case 0:
			low = -math.MaxFloat32
		case prior.Knots - 2:
			high = math.MaxFloat32
		}
		simd.Clamp(part, scores, low, high)
		simd.AddScaled(sum, sum, part, slope)
	}
	for i := range sum {
		sum[i] -= offset
	}
	return sum
}
