package events

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/table"
)

// The variances of a lever's slope before any change is seen: of all series' mean, and of each about that.
const usualSlopeVariance, betweenSeries = 1.5 * 1.5, 0.6 * 0.6

// leverRecord is what a lever's changes have shown, as of every step.
type leverRecord struct {
	Lever
	event *event
	// positions are by series. A gap has the position before it.
	positions []table.Values
	own       []history[tally]
	pooled    history[slopePool]
}

// slopePool sums the series' slopes, each weighted by what it says of their mean.
type slopePool struct{ sum, weight float64 }

func poolWeight(own tally) float64 { return own.weight / (1 + own.weight*betweenSeries) }

func (p slopePool) with(own tally) slopePool {
	return slopePool{p.sum + poolWeight(own)*own.mean, p.weight + poolWeight(own)}
}

func (p slopePool) less(own tally) slopePool {
	return slopePool{p.sum - poolWeight(own)*own.mean, max(p.weight-poolWeight(own), 0)}
}

// trial is what one change shows of a slope. It is known once its step is over.
type trial struct {
	series, step int
	belief
}

// measureLevers needs the plain series.
func (r *Record) measureLevers(levers []Lever) {
	for _, l := range levers {
		record := leverRecord{Lever: l, event: &event{noise: keyOf(r.task.Known[l.Known])}}
		record.own = make([]history[tally], len(r.task.Series))
		for series := range r.task.Series {
			record.positions = append(record.positions, l.positionsOf(r.task.Series[series].Known[l.Known]))
		}
		r.levers = append(r.levers, record)
	}
	for i := range r.levers {
		l := &r.levers[i]
		var trials []trial
		for series := range r.task.Series {
			if !r.task.Series[series].IsGroup() {
				trials = r.appendTrials(trials, l, series)
			}
		}
		slices.SortStableFunc(trials, func(a, b trial) int { return cmp.Compare(a.step, b.step) })
		for _, t := range trials {
			before := l.own[t.series].before(t.step + 1)
			after := before.with(t.mean, 1/t.variance)
			l.own[t.series].set(t.step, after)
			l.pooled.set(t.step, l.pooled.before(t.step+1).less(before).with(after))
		}
	}
}

// positionsOf takes a lone move beyond the farthest for a slip of the pen, such as a decimal point out of place.
func (l Lever) positionsOf(values table.Values) table.Values {
	positions := table.Values{Start: values.Start, Data: make([]float64, len(values.Data))}
	last, position, isDoubted := math.NaN(), math.NaN(), false
	for i, v := range values.Data {
		if table.Observed(v) {
			isDoubted = !isDoubted && v != last && math.Abs(l.position(v)-position) > farthestMove
		}
		if v != last && table.Observed(v) && !isDoubted {
			last = v
			position = l.position(v)
		}
		positions.Data[i] = position
	}
	return positions
}

// appendTrials takes the steps from each change to the next, or for a few weeks at most.
func (r *Record) appendTrials(trials []trial, l *leverRecord, series int) []trial {
	const weeks = 4
	cycle, positions := cycleOf(r.task), l.positions[series]
	longest := max(weeks*r.task.Week(), cycle)
	for start := positions.Start + 1; start < r.task.Series[series].End; start++ {
		if move := positions.At(start) - positions.At(start-1); move == 0 || !table.Observed(move) {
			continue
		}
		w := window{series: series, start: start, length: 1}
		for w.length < longest && positions.At(start+w.length) == positions.At(start) {
			w.length++
		}
		w.back = (w.length + cycle - 1) / cycle * cycle
		if end := start + w.length; end < r.task.Series[series].End {
			if slope := r.slopeIn(w, l); slope.variance > 0 && !math.IsInf(slope.variance, 0) {
				trials = append(trials, trial{series, end, slope})
			}
		}
	}
	return trials
}

// window is some steps of a series, which are set against those some whole cycles back.
type window struct{ series, start, length, back int }

// means are of the steps at which both stretches have a value.
func (w window) means(values table.Values) (before, after float64) {
	var count float64
	for step := w.start; step < w.start+w.length; step++ {
		if earlier, later := values.At(step-w.back), values.At(step); table.Observed(earlier + later) {
			before += earlier
			after += later
			count++
		}
	}
	return before / count, after / count
}

func (w window) moveOf(l *leverRecord) float64 {
	before, after := w.means(l.positions[w.series])
	return after - before
}

// slopeIn sets the rise over a window against the rises over those before it, which show the trend and the noise. Its
// variance is NaN or infinite if it shows nothing.
func (r *Record) slopeIn(w window, l *leverRecord) belief {
	const earlierWindows, fewest, farthest = 16, 3, 9 // The last is in variances.
	it := r.itemLift(nil, forecast.Origin{Series: w.series, Step: w.start + w.length}, w.start)
	riseOver := func(w window) float64 {
		before, after := w.means(r.Plain[w.series])
		if it.isSigned {
			return (after - before) / it.unit
		}
		return math.Log(after / before)
	}
	move := w.moveOf(l)
	var all, calm []float64
	for earlier, k := w, 0; k < earlierWindows; k++ {
		earlier.start -= w.back
		if rise := riseOver(earlier); math.Abs(rise) < math.Inf(1) {
			all = append(all, rise)
			if math.Abs(earlier.moveOf(l)) < math.Abs(move)/2 {
				calm = append(calm, rise)
			}
		}
	}
	if len(calm) < fewest {
		calm = all
	}
	if len(calm) < fewest {
		return belief{variance: math.NaN()}
	}
	const leastVariance = 1e-6
	count := float64(len(calm))
	trend, variance := stat.MeanVariance(calm, nil)
	variance = variance*(count+1)/(count-2) + leastVariance // as of a t distribution
	for i := range r.levers {                               // Another that moves at the same time may be the cause.
		if other := w.moveOf(&r.levers[i]); &r.levers[i] != l && table.Observed(other) {
			variance += usualSlopeVariance * other * other
		}
	}
	// A rise that no likely slope explains, such as the end of a stock-out, is taken for a fluke.
	rise := riseOver(w) - trend
	variance *= max(1, rise*rise/(farthest*(variance+usualSlopeVariance*move*move)))
	return belief{rise / move, variance / (move * move)}
}
