package features

import (
	"fmt"
	"math"
	"slices"

	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/forecast/internal/network"
	"github.com/prequel/prequel/engine/internal/nn"
	"github.com/prequel/prequel/engine/internal/simd"
)

// block is some of the auto features. It gives both their names and their values, so the two cannot drift apart.
type block struct {
	names []string
	// owner is the target that they describe, or network.Shared.
	owner int
	// fill writes a value for each name: in one row or, for a block of leads, in a row for each.
	fill func(to columns, m moment)
}

// moment is a series as it is known after one step.
type moment struct {
	series *autoSeries
	now    int
	// at has any scenario for the known covariates.
	at forecast.Origin
	// A target's block of leads also writes its observations to a batch, from this row on.
	batch    *network.Batch
	firstRow int
}

// columns are the columns of a matrix that belong to one block.
type columns struct {
	matrix       simd.Matrix
	first, width int
}

func (c columns) row(i int) []float32 { return c.matrix.Data[i*c.matrix.Cols+c.first:][:c.width] }

// set writes a whole row.
func (c columns) set(i int, values ...float32) { copy(c.row(i), values[:c.width]) }

func fill(all []block, matrix simd.Matrix, m moment) {
	to := columns{matrix: matrix}
	for _, b := range all {
		to.first += to.width
		to.width = len(b.names)
		b.fill(to, m)
	}
}

func describe(all []block) (names nn.Axis, owners []int) {
	for _, b := range all {
		names = append(names, b.names...)
		owners = append(owners, slices.Repeat([]int{b.owner}, len(b.names))...)
	}
	return names, owners
}

// blocks are the features of each step in the window, of the origin, and of each lead.
type blocks struct{ step, origin, lead []block }

func (c config) newBlocks() (b blocks) {
	for target := range c.Targets {
		b.step = append(b.step, c.targetStep(target))
		b.origin = append(b.origin, c.targetHistory(target))
		b.lead = append(b.lead, c.targetRules(target))
	}
	for covariate, name := range slices.Concat(c.Past, c.Known) {
		b.step = append(b.step, covariateStep(covariate, name))
		b.origin = append(b.origin, covariateHistory(covariate, name))
	}
	for k, name := range c.Known {
		b.lead = append(b.lead, c.covariateFuture(len(c.Past)+k, name))
	}
	b.step = append(b.step, c.calendarFrom(0, 1))
	b.origin = append(b.origin, c.calendarFrom(0, 1))
	b.lead = append(b.lead, c.calendarFrom(1, c.Horizon))
	if c.recurrent && c.Horizon > 1 {
		b.lead = append(b.lead, c.leadPosition())
	}
	return b
}

// featuresOf names some features of a column.
func featuresOf(column string, features ...string) (names []string) {
	for _, feature := range features {
		names = append(names, column+":"+feature)
	}
	return names
}

// near returns the value at a step, or at the nearest that there is.
func near(values []float32, step int) float32 { return values[min(max(step, 0), len(values)-1)] }

func (c config) targetStep(target int) block {
	return block{featuresOf(c.Targets[target], "level", "change"), target, func(to columns, m moment) {
		t := &m.series.targets[target]
		to.set(0, t.level[m.now], t.change[m.now])
	}}
}

// targetHistory fades older changes, which tightens their prior.
func (c config) targetHistory(target int) block {
	names := []string{"level", "volatility"}
	var fades []float32
	for lag := range c.Window {
		names = append(names, fmt.Sprint("change", lag+1))
		fades = append(fades, float32(1/math.Sqrt(float64(lag+1))))
	}
	return block{featuresOf(c.Targets[target], names...), target, func(to columns, m moment) {
		t, row := &m.series.targets[target], to.row(0)
		row[0] = t.level[m.now]
		row[1] = t.volatility[m.now]
		for lag, fade := range fades {
			row[2+lag] = near(t.change, m.now-lag) * fade
		}
	}}
}

// targetRules says how far each rule is from the blend.
func (c config) targetRules(target int) block {
	const largestError = 100 // in the blend's units. The energy score's gradient does not feel the bound.
	return block{featuresOf(c.Targets[target], ruleNames(c.Periods)...), target, func(to columns, m moment) {
		t := &m.series.targets[target]
		var buffer ruleChanges
		for lead := range c.Horizon {
			row := to.row(lead)
			observed := &m.batch.Observed.Row(m.firstRow + lead)[target]
			changes := t.applyRules(&buffer, m.now, lead)
			units, censored := t.units(m.now, lead, changes)
			if units.Scale == 0 || m.now < t.first {
				clear(row)
				*observed = float32(math.NaN())
				continue
			}
			inverse, centre := 1/units.Scale, units.Centre-t.filled[m.now]
			miss := (valueAt(t.raw, m.now+1+lead) - units.Centre) * inverse
			*observed = float32(min(max(miss, -largestError), largestError))
			if censored {
				m.batch.Censor(m.firstRow+lead, target, float32(-units.Centre*inverse))
				centre = t.mean[m.now] - t.filled[m.now]
			}
			for k, change := range changes {
				row[k] = limit((change - centre) * inverse)
			}
		}
	}}
}

// limit is a cheap soften: x itself up to a knee, and then a curve that levels off. NaN gives 0.
func limit(x float64) float32 {
	const knee = 3
	switch {
	case x > knee:
		return float32(2*knee - knee*knee/x)
	case x >= -knee:
		return float32(x)
	case x < -knee:
		return float32(-2*knee - knee*knee/x)
	}
	return 0
}

func covariateStep(covariate int, name string) block {
	return block{[]string{name}, network.Shared, func(to columns, m moment) {
		to.set(0, m.series.covariates[covariate].level[m.now])
	}}
}

func covariateHistory(covariate int, name string) block {
	return block{featuresOf(name, "lag1", "lag2", "lag3"), network.Shared, func(to columns, m moment) {
		level := m.series.covariates[covariate].level
		to.set(0, near(level, m.now), near(level, m.now-1), near(level, m.now-2))
	}}
}

func (c config) covariateFuture(covariate int, name string) block {
	names := []string{"value", "previous", "change", "sum", "recent"}
	if len(c.Periods) > 0 {
		names = append(names, "cycle_change")
	}
	return block{featuresOf(name, names...), network.Shared, func(to columns, m moment) {
		t, future := &m.series.covariates[covariate], m.at.Future(covariate-len(c.Past))
		levelAt := func(step int) float32 {
			if future == nil || step <= m.now {
				return near(t.level, step)
			}
			return t.levelOf(future[step-m.now-1], m.now)
		}
		var sum, recent, cycleChange float32
		for lead := range c.Horizon {
			then := m.now + 1 + lead
			value := levelAt(then)
			sum += value
			recent = 0.7*recent + 0.5*value
			if len(c.Periods) > 0 {
				cycleChange = value - levelAt(m.series.clock.back(then, m.series.targets[0].cycleSteps[0][lead]))
			}
			scaledSum := sum / float32(math.Sqrt(float64(lead+1)))
			to.set(lead, value, levelAt(then-1), value-t.level[m.now], scaledSum, recent, cycleChange)
		}
	}}
}

// calendarFrom has a row for each of some steps, of which the first lies that far ahead.
func (c config) calendarFrom(ahead, steps int) block {
	var names []string
	for _, period := range c.Periods {
		names = append(names, featuresOf(fmt.Sprintf("cycle%.4g", period), "sin", "cos", "sin2", "cos2")...)
	}
	return block{names, network.Shared, func(to columns, m moment) {
		for i := range steps {
			to.set(i, m.series.waves.Row(m.now+ahead+i)...)
		}
	}}
}

func (c config) leadPosition() block {
	return block{[]string{"ramp", "decay"}, network.Shared, func(to columns, _ moment) {
		for lead := range c.Horizon {
			ramp, decay := position(lead, c.Horizon)
			to.set(lead, ramp, decay)
		}
	}}
}
