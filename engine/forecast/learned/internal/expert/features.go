package expert

import (
	"math"
	"slices"
	"sync"

	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/forecast/learned/internal/history"
	"github.com/prequel/prequel/engine/internal/nn"
	"github.com/prequel/prequel/engine/table"
)

// Describer turns situations into features. A feature is NaN where it has no value.
//
// They come in three runs. Own features are values of the target, as distances from the network's median in spreads.
// Outside features are values of other columns, in their own sds, and the growth of all the series together.
// The context says when and of what the forecast is.
type Describer struct {
	task *forecast.Task
	// periods are the two shortest and the longest.
	periods []float64
	// others counts the columns that are read up to the origin: the past covariates, and then any targets.
	others int
	panels []func() panel // by target
}

// The numbers of features for the newest values, each period, each known covariate and each other column.
const (
	levelFeatures = 8
	cycleFeatures = 7
	knownFeatures = 10
	otherFeatures = 6
)

// The places of some features within the context: the target's sd and its recent sd, both in spreads, and the
// network's median in those first sds.
const (
	AtSD = iota
	atRecentSD
	atMedian
)

// atLevel is the place of the own feature that stands for the target's recent level.
const atLevel = 5

// NewDescriber returns the describer of a task.
func NewDescriber(task *forecast.Task) *Describer {
	const mostPeriods, mostLinkedTargets = 3, 16
	d := &Describer{task: task, periods: slices.Sorted(slices.Values(task.Periods)), others: len(task.Past)}
	if len(d.periods) > mostPeriods {
		d.periods = slices.Delete(d.periods, mostPeriods-1, len(d.periods)-1)
	}
	if len(task.Targets) > 1 && len(task.Targets) <= mostLinkedTargets {
		d.others += len(task.Targets)
	}
	for target := range task.Targets {
		d.panels = append(d.panels, sync.OnceValue(func() panel { return panelOf(task, target) }))
	}
	return d
}

// Own is the number of own features.
func (d *Describer) Own() int { return levelFeatures + cycleFeatures*len(d.periods) }

// Outside is the number of outside features. The context follows them.
func (d *Describer) Outside() int {
	return knownFeatures*len(d.task.Known) + otherFeatures*d.others + panelFeatures
}

// Width is the number of all features.
func (d *Describer) Width() int {
	const fixedContext = 10
	return d.Own() + d.Outside() + fixedContext + len(d.periods) + len(d.task.Known)
}

// column returns one of a series' outside columns, of which the known covariates come first.
func (d *Describer) column(series, k int) table.Values {
	s := &d.task.Series[series]
	switch {
	case k < len(s.Known):
		return s.Known[k]
	case k < len(s.Known)+len(s.Past):
		return s.Past[k-len(s.Known)]
	}
	return s.Targets[k-len(s.Known)-len(s.Past)]
}

// track is a column's values around an origin.
type track struct {
	values []float64
	origin int // the place of the first lead
}

// at counts from the first lead, so the newest value of the past is at -1.
func (t track) at(offset int) float64 {
	if place := t.origin + offset; place >= 0 && place < len(t.values) {
		return t.values[place]
	}
	return math.NaN()
}

// fading is a mean of the past, whose weights fall by a rate with each value back.
func (t track) fading(rate float64) float64 {
	const faintest = 0.01
	var sum, weights float64
	weight := 1.0
	for place := t.origin - 1; place >= 0 && weight > faintest; place-- {
		if v := t.values[place]; table.Observed(v) {
			sum += weight * v
			weights += weight
			weight *= 1 - rate
		}
	}
	return sum / weights
}

// mean is of the values at some offsets.
func (t track) mean(offsets ...int) float64 {
	var sum, seen float64
	for _, offset := range offsets {
		if v := t.at(offset); table.Observed(v) {
			sum += v
			seen++
		}
	}
	return sum / seen
}

// meanUpTo is of some values in a row.
func (t track) meanUpTo(offset, count int) float64 {
	end := max(t.origin+offset+1, 0)
	mean, _ := MeanAndSD(t.values[max(end-count, 0):end])
	return mean
}

// samePhase is the offset of a point of the past that has a lead's phase on the clock: the newest, or one some cycles
// before that.
func samePhase(s *Situation, ahead int, period float64, cyclesBefore int) int {
	cycles := math.Ceil(float64(ahead)/math.Round(period)) + float64(cyclesBefore)
	step, back := s.At.Step+ahead-1, int(math.Round(cycles*period))
	return min(ahead-1-back+s.ClockJump(step-back, step), -1)
}

// row is one lead's features so far.
type row []float32

func (r *row) add(values ...float64) {
	for _, v := range values {
		*r = append(*r, float32(v))
	}
}

// Describe sets a situation's features, in scratch memory.
func (d *Describer) Describe(scratch *nn.Scratch, s *Situation, lags Lags) {
	s.Features = scratch.Matrix(len(s.Leads), d.Width())
	rows := make([]row, len(s.Leads))
	for i := range rows {
		rows[i] = s.Features.Row(i)[:0]
	}
	mean, sd := MeanAndSD(s.Values)
	d.addOwn(rows, s, mean)
	from := s.At.Step - len(s.Values)
	standard := make([]float64, len(s.Values)+d.task.Horizon)
	for k := range len(d.task.Known) + d.others {
		if k < len(d.task.Known) {
			history.Standardise(standard, d.task.KnownBetween(s.At, k, from, from+len(standard)), len(s.Values))
			d.addKnown(rows, s, track{standard, len(s.Values)}, lags[s.Target][k])
			continue
		}
		past := standard[:len(s.Values)]
		history.Standardise(past, d.column(s.At.Series, k).Between(from, s.At.Step), len(past))
		d.addOther(rows, s, track{past, len(past)}, lags[s.Target][k])
	}
	d.addPanel(rows, s, sd)
	d.addContext(rows, s, mean, sd)
}

// Detach takes the network's median out of one lead's features. The own features become distances from the target's
// recent level, in its recent sds. It returns that level and sd, from the median and in spreads.
func (d *Describer) Detach(features []float32) (level, sd float32) {
	const leastSD = 0.5
	context := features[d.Own()+d.Outside():]
	level = features[atLevel]
	sd = max(context[atRecentSD], leastSD)
	for k := range d.Own() {
		features[k] = (features[k] - level) / sd
	}
	context[atMedian] = 0
	return level, sd
}

// MeanAndSD passes over gaps. Both are NaN if there is nothing else.
func MeanAndSD(values []float64) (mean, sd float64) {
	var count, sum, squares float64
	for _, v := range values {
		if table.Observed(v) {
			count++
			sum += v
			squares += v * v
		}
	}
	mean = sum / count
	return mean, math.Sqrt(max(squares/count-mean*mean, 0))
}

func (d *Describer) addOwn(rows []row, s *Situation, mean float64) {
	const mostCycles, mostRecent = 8, 12
	y := track{s.Values, len(s.Values)}
	levels := [levelFeatures]float64{
		y.fading(1), y.at(-2), y.at(-3), y.fading(0.5), y.fading(0.2), y.fading(0.06),
		y.fading(0.02), mean,
	}
	for i, lead := range s.Leads {
		r := &rows[i]
		add := func(values ...float64) {
			for _, v := range values {
				r.add((v - lead.Median) / lead.Spread)
			}
		}
		add(levels[:]...)
		for _, period := range d.periods {
			var then [mostCycles]int
			for k := range then {
				then[k] = samePhase(s, lead.Ahead, period, k)
			}
			originThen, recent := then[0]-lead.Ahead, min(int(period), mostRecent)
			newestRise := y.at(-1) - y.at(originThen)
			recentRise := y.meanUpTo(-1, recent) - y.meanUpTo(originThen, recent)
			last := y.at(then[0])
			add(last, y.at(then[1]), y.mean(then[:3]...), y.mean(then[:]...), y.mean(then[0]-1, then[0]+1),
				last+newestRise, last+recentRise)
		}
	}
}

func (d *Describer) addKnown(rows []row, s *Situation, x track, lag int) {
	const quickRate, slowRate = 0.3, 0.06
	atOrigin := x.fading(quickRate)
	quick, slow, taken := atOrigin, x.fading(slowRate), 0
	for i, lead := range s.Leads {
		for ; taken < lead.Ahead; taken++ {
			quick += quickRate * (x.at(taken) - quick)
			slow += slowRate * (x.at(taken) - slow)
		}
		step := lead.Ahead - 1
		now := x.at(step)
		var sinceCycle [2]float64
		for k, period := range d.periods[:min(len(sinceCycle), len(d.periods))] {
			sinceCycle[k] = now - x.at(samePhase(s, lead.Ahead, period, 0))
		}
		rows[i].add(now, x.at(step-1), x.at(step-2), x.at(step-lag), quick, slow, now-x.at(-1),
			now-atOrigin, sinceCycle[0], sinceCycle[1])
	}
}

func (d *Describer) addOther(rows []row, s *Situation, x track, lag int) {
	newest, quick, slow := x.at(-1), x.fading(0.3), x.fading(0.06)
	for i, lead := range s.Leads {
		step := lead.Ahead - 1
		cycleBefore := math.NaN()
		if len(d.periods) > 0 {
			cycleBefore = x.at(samePhase(s, lead.Ahead, d.periods[0], 0))
		}
		rows[i].add(newest, newest-x.at(-2), quick-slow, slow, cycleBefore, x.at(min(step-lag, -1)))
	}
}

func (d *Describer) addContext(rows []row, s *Situation, mean, sd float64) {
	const recentSteps = 170
	_, recentSD := MeanAndSD(s.Values[max(len(s.Values)-recentSteps, 0):])
	for i, lead := range s.Leads {
		r, step := &rows[i], s.At.Step+lead.Ahead-1
		r.add(sd/lead.Spread, max(recentSD, sd/4)/lead.Spread, (lead.Median-mean)/sd)
		r.add(float64(lead.Ahead), float64(s.Target), float64(s.At.Series), float64(len(s.Values)))
		r.add(lead.Spread, lead.LowOdds)
		clock := s.Clock[step]
		var phaseOfOrigin float64
		if len(d.periods) > 0 {
			phaseOfOrigin = math.Mod(clock-float64(lead.Ahead), d.periods[0])
		}
		r.add(phaseOfOrigin)
		for _, period := range d.periods {
			r.add(clock/period - math.Floor(clock/period))
		}
		for k := range d.task.Known {
			r.add(d.task.KnownBetween(s.At, k, step, step+1)[0])
		}
	}
}
