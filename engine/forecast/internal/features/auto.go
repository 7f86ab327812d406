package features

import (
	"math"
	"slices"
	"sync"

	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/forecast/internal/network"
	"github.com/prequel/prequel/engine/internal/nn"
	"github.com/prequel/prequel/engine/internal/simd"
)

// auto is the encoder for real series. Its forecaster predicts the error of a blend of simple
// rules, in units of that blend's usual error, so trends extrapolate and series of any size can
// share one model.
type auto struct {
	config
	shape    network.Shape
	blocks   blocks
	calendar func() *calendar
	series   []func() *autoSeries
}

// calendar is what all series have in common, at every step that can be forecast.
type calendar struct {
	clock clock
	waves simd.Matrix // two harmonics of each period
}

// harmonics is the number of a calendar's columns for each period.
const harmonics = 4

type autoSeries struct {
	*calendar
	targets []targetTrack
	// covariates are the past ones and then the known.
	covariates []track
	steps      simd.Matrix // what a recurrent layer reads
}

func newAuto(c config) *auto {
	a := &auto{config: c, blocks: c.newBlocks(), calendar: sync.OnceValue(c.newCalendar)}
	a.series = forEachSeries(c, a.newSeries)
	a.shape = network.Shape{Horizon: c.Horizon, Targets: c.Targets, Smooth: true}
	origin, originOwners := describe(a.blocks.origin)
	a.shape.Origin = nn.Axes{origin}
	a.shape.OriginOwners = originOwners
	a.shape.Lead, a.shape.LeadOwners = describe(a.blocks.lead)
	if c.recurrent {
		a.shape.Window = c.Window
		a.shape.Step, _ = describe(a.blocks.step)
	}
	return a
}

func (c config) newCalendar() *calendar {
	steps := c.Steps + c.Horizon
	cal := &calendar{clock: make(clock, steps), waves: newMatrix(steps, harmonics*len(c.Periods))}
	for step := range steps {
		onTheClock := c.Timeline.ClockStep(step)
		cal.clock[step] = int(math.Round(onTheClock)) - step
		for p, period := range c.Periods {
			sin, cos := math.Sincos(2 * math.Pi * onTheClock / period)
			waves := [harmonics]float32{float32(sin), float32(cos), float32(2 * sin * cos), float32(cos*cos - sin*sin)}
			copy(cal.waves.Row(step)[harmonics*p:], waves[:])
		}
	}
	return cal
}

func newMatrix(rows, cols int) simd.Matrix {
	return simd.Matrix{Rows: rows, Cols: cols, Data: make([]float32, rows*cols)}
}

func (a *auto) newSeries(series forecast.Series) *autoSeries {
	s := &autoSeries{calendar: a.calendar()}
	for _, column := range a.everyStep(series.Targets) {
		s.targets = append(s.targets, newTargetTrack(column, a.config, s.waves, s.clock))
	}
	for _, column := range a.everyStep(series.Past) {
		s.covariates = append(s.covariates, newTrack(column, a.firstEpisode, !a.TrustOutliers))
	}
	for _, column := range a.everyStep(series.Known) {
		s.covariates = append(s.covariates, newTrack(column, a.firstEpisode, false))
	}
	if a.recurrent {
		s.steps = newMatrix(a.Steps, len(a.shape.Step))
		for step := range a.Steps {
			fill(a.blocks.step, s.steps.Slice(step, step+1), moment{series: s, now: step})
		}
	}
	return s
}

func (a *auto) Shape() network.Shape { return a.shape }

func (a *auto) Encode(b *network.Batch, i int, at forecast.Origin) {
	m := moment{series: a.series[at.Series](), now: at.Step - 1, at: at, batch: b, firstRow: i * a.Horizon}
	for lag := range a.shape.Window {
		copy(b.Sequence.Row((a.Window-1-lag)*b.Size+i), m.series.steps.Row(max(m.now-lag, 0)))
	}
	fill(a.blocks.origin, b.Origin.Slice(i, i+1), m)
	fill(a.blocks.lead, b.Lead.Slice(m.firstRow, m.firstRow+a.Horizon), m)
}

func (a *auto) Units(at forecast.Origin, lead, target int) forecast.Units {
	t, now := &a.series[at.Series]().targets[target], at.Step-1
	units, _ := t.units(now, lead, t.applyRules(new(ruleChanges), now, lead))
	return units
}

// Prepare implements forecast.Preparer.
func (a *auto) Prepare(series int) { a.series[series]() }

// Trains wants a target that has been seen to change.
func (a *auto) Trains(at forecast.Origin) bool {
	targets := a.series[at.Series]().targets
	for j := range targets {
		t := &targets[j]
		if at.Step > t.first+2 && t.blendAt(at.Step-1, 0).scale > 0 {
			return true
		}
	}
	return false
}

func (a *auto) Jump(at forecast.Origin, target int) (size, chance float64) {
	t, now := &a.series[at.Series]().targets[target], at.Step-1
	chance = t.outliers[now]
	if chance > 0 {
		size = t.raw[now] - t.filled[now]
	}
	return size, chance
}

func (a *auto) Constants() []float64 { return nil }

func (a *auto) Cost() network.EncoderCost {
	const (
		trackBytes, targetBytes, periodBytes = 32, 48, 24 // at each step
		blendBytes, ruleBytes                = 48, 8      // of each lead's blend
		trackSeconds                         = 60e-9
		learningSeconds, weighingSeconds     = 9e-9, 35e-9 // of one rule at one lead
		writingSeconds                       = 4e-9        // of one feature
	)
	steps := float64(a.Steps * len(a.Series))
	targets := float64(len(a.Targets))
	covariates := float64(len(slices.Concat(a.Known, a.Past)))
	rules := float64(len(ruleNames(a.Periods)))
	leads := float64(a.Horizon)
	blends := leads / float64(blendStride(a.Horizon))
	bytes := targets*(targetBytes+periodBytes*float64(len(a.Periods))+blends*(blendBytes+ruleBytes*rules)) +
		(targets+covariates)*trackBytes + 4*float64(len(a.shape.Step))
	seconds := (3*targets+covariates)*trackSeconds + targets*rules*(leads*learningSeconds+blends*weighingSeconds)
	features := float64(a.shape.Origin.Size() + a.Horizon*len(a.shape.Lead))
	return network.EncoderCost{
		Prepare: steps * seconds, Bytes: steps * bytes,
		Example: features*writingSeconds + targets*rules*leads*learningSeconds,
	}
}
