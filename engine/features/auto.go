package features

import (
	"fmt"
	"math"

	"github.com/prequel/prequel/engine/internal/nn"
	"github.com/prequel/prequel/engine/internal/simd"
	"github.com/prequel/prequel/engine/model"
)

// auto is the encoder for real series. Its forecaster predicts the error of a blend of simple
// rules, in units of that blend's usual error, so trends extrapolate and series of any size can
// share one model.
type auto struct {
	Config
	shape    model.Shape
	series   []autoSeries
	fading   []float32 // of older changes, whose prior this tightens
	clock    clock
	calendar simd.Matrix // two harmonics of each period, at every step that can be forecast
}

type autoSeries struct {
	targets     []targetTrack
	past, known []track
	steps       simd.Matrix // what the recurrent layer reads
}

const (
	covariateLags = 3
	harmonics     = 4 // calendar columns for each period
	// wildest bounds a scaled observation. The energy score's gradient does not feel the bound.
	wildest = 100
)

// NewAuto returns the encoder of "features: auto".
func NewAuto(c Config, all []Series) Encoder {
	a := &auto{Config: c}
	a.nameFeatures()
	for lag := range c.Window {
		a.fading = append(a.fading, float32(1/math.Sqrt(float64(lag+1))))
	}
	steps := len(all[0].Targets[0])
	a.calendar = simd.Matrix{Rows: steps + c.Horizon, Cols: harmonics * len(c.Periods)}
	for step := range a.calendar.Rows {
		a.clock = append(a.clock, int(math.Round(c.ClockStep(step)))-step)
		for _, period := range c.Periods {
			sin, cos := math.Sincos(2 * math.Pi * c.ClockStep(step) / period)
			a.calendar.Data = append(a.calendar.Data, float32(sin), float32(cos), float32(2*sin*cos), float32(cos*cos-sin*sin))
		}
	}
	for _, series := range all {
		a.series = append(a.series, a.newSeries(series, steps))
	}
	return a
}

// nameFeatures lists the features in the order in which newSeries and Encode write them.
func (a *auto) nameFeatures() {
	var step, origin, lead, calendar nn.Axis
	var originOwners, leadOwners []int
	add := func(axis *nn.Axis, column string, features ...string) {
		for _, feature := range features {
			*axis = append(*axis, column+":"+feature)
		}
	}
	own := func(target int) {
		for len(originOwners) < len(origin) {
			originOwners = append(originOwners, target)
		}
		for len(leadOwners) < len(lead) {
			leadOwners = append(leadOwners, target)
		}
	}
	for j, name := range a.Targets {
		add(&step, name, "level", "change")
		add(&origin, name, "level", "volatility")
		for lag := range a.Window {
			add(&origin, name, fmt.Sprint("change", lag+1))
		}
		add(&lead, name, ruleNames(a.Periods)...)
		own(j)
	}
	for _, name := range append(a.Past[:len(a.Past):len(a.Past)], a.Known...) {
		step = append(step, name)
		for lag := range covariateLags {
			add(&origin, name, fmt.Sprint("lag", lag+1))
		}
	}
	for _, name := range a.Known {
		add(&lead, name, "value", "previous", "change", "sum", "recent")
		if len(a.Periods) > 0 {
			add(&lead, name, "cycle_change")
		}
	}
	for _, period := range a.Periods {
		add(&calendar, fmt.Sprintf("cycle%.4g", period), "sin", "cos", "sin2", "cos2")
	}
	step, origin, lead = append(step, calendar...), append(origin, calendar...), append(lead, calendar...)
	if a.Recurrent && a.Horizon > 1 {
		lead = append(lead, "ramp", "decay")
	}
	own(model.Shared)
	a.shape = model.Shape{
		Horizon: a.Horizon, Targets: a.Targets, Origin: nn.Axes{origin}, Lead: lead,
		Smooth: true, OriginOwners: originOwners, LeadOwners: leadOwners,
	}
	if a.Recurrent {
		a.shape.Window, a.shape.Step = a.Window, step
	}
}

func (a *auto) newSeries(series Series, steps int) (s autoSeries) {
	for _, column := range series.Targets {
		s.targets = append(s.targets, newTargetTrack(column, a.Config, a.calendar, a.clock))
	}
	for _, column := range series.Past {
		s.past = append(s.past, newTrack(column, a.FirstEpisode, !a.TrustOutliers))
	}
	for _, column := range series.Known {
		s.known = append(s.known, newTrack(column, a.FirstEpisode, false))
	}
	s.steps = simd.Matrix{Rows: steps, Cols: len(a.shape.Step)}
	for step := 0; step < steps && a.Recurrent; step++ {
		for _, t := range s.targets {
			s.steps.Data = append(s.steps.Data, t.level[step], t.change[step])
		}
		for _, tracks := range [][]track{s.past, s.known} {
			for _, t := range tracks {
				s.steps.Data = append(s.steps.Data, t.level[step])
			}
		}
		s.steps.Data = append(s.steps.Data, a.calendar.Row(step)...)
	}
	return s
}

func (a *auto) Shape() model.Shape { return a.shape }

// near returns the value at a step, or at the nearest that there is.
func near(values []float32, step int) float32 { return values[min(max(step, 0), len(values)-1)] }

func (a *auto) Encode(b *model.Batch, i int, at Origin) {
	s, now := &a.series[at.Series], at.Step-1
	for lag := range a.shape.Window {
		copy(b.Sequence.Row((a.Window-1-lag)*b.Size+i), s.steps.Row(max(now-lag, 0)))
	}

	origin := b.Origin.Row(i)[:0]
	for j := range s.targets {
		t := &s.targets[j]
		origin = append(origin, t.level[now], t.volatility[now])
		for lag := range a.Window {
			origin = append(origin, near(t.change, now-lag)*a.fading[lag])
		}
	}
	for _, tracks := range [...][]track{s.past, s.known} {
		for j := range tracks {
			for lag := range covariateLags {
				origin = append(origin, near(tracks[j].level, now-lag))
			}
		}
	}
	copy(b.Origin.Row(i)[len(origin):], a.calendar.Row(now))

	leads, column := b.Lead.Slice(i*a.Horizon, (i+1)*a.Horizon), 0
	for j := range s.targets {
		column += a.encodeTarget(b, i, column, j, &s.targets[j], now)
	}
	for j := range s.known {
		column += a.encodeKnown(leads, column, s.known[j].level, s.targets[0].backs, now)
	}
	for lead := range a.Horizon {
		row := leads.Row(lead)[column:]
		if n := copy(row, a.calendar.Row(at.Step+lead)); n < len(row) {
			row[n], row[n+1] = position(lead, a.Horizon)
		}
	}
}

// encodeTarget writes a target's observations, and for each lead how far every rule is from
// the blend. It returns how many columns of leads it filled.
func (a *auto) encodeTarget(b *model.Batch, i, column, j int, t *targetTrack, now int) int {
	var buffer ruleChanges
	width := plainRules + seasonalRules*len(a.Periods)
	for lead := range a.Horizon {
		r, changes := i*a.Horizon+lead, t.applyRules(&buffer, now, lead)
		row := b.Lead.Row(r)[column:][:width]
		u, censored := t.units(now, lead, changes)
		if u.Scale == 0 || now < t.first {
			clear(row)
			b.Observed.Row(r)[j] = float32(math.NaN())
			continue
		}
		inverse, centre := 1/u.Scale, u.Centre-t.filled[now]
		b.Observed.Row(r)[j] = float32(min(max((At(t.raw, now+1+lead)-u.Centre)*inverse, -wildest), wildest))
		if censored {
			b.Censor(r, j, float32(-u.Centre*inverse))
			centre = t.mean[now] - t.filled[now]
		}
		for k, change := range changes {
			row[k] = limit((change - centre) * inverse)
		}
	}
	return width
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

// encodeKnown writes a known covariate at each lead, and returns how many columns it filled.
func (a *auto) encodeKnown(leads simd.Matrix, column int, level []float32, backs [][]int, now int) (width int) {
	var sum, recent float32
	for lead := range a.Horizon {
		then := now + 1 + lead
		value := near(level, then)
		sum, recent = sum+value, 0.7*recent+0.5*value
		row := leads.Row(lead)[column:column]
		row = append(row, value, near(level, then-1), value-level[now], sum/float32(math.Sqrt(float64(lead+1))), recent)
		if len(backs) > 0 {
			row = append(row, value-near(level, a.clock.back(then, backs[0][lead])))
		}
		width = len(row)
	}
	return width
}

func (a *auto) Units(at Origin, lead, target int) Units {
	t, now := &a.series[at.Series].targets[target], at.Step-1
	u, _ := t.units(now, lead, t.applyRules(new(ruleChanges), now, lead))
	return u
}

// Trains wants a target that has been seen to change.
func (a *auto) Trains(at Origin) bool {
	for j := range a.series[at.Series].targets {
		if t := &a.series[at.Series].targets[j]; at.Step > t.first+2 && t.blendAt(at.Step-1, 0).scale > 0 {
			return true
		}
	}
	return false
}

func (a *auto) Doubt(at Origin, target int) (jump, chance float64) {
	t, now := &a.series[at.Series].targets[target], at.Step-1
	if chance = t.doubted[now]; chance > 0 {
		jump = t.raw[now] - t.filled[now]
	}
	return jump, chance
}

func (a *auto) Constants() []float64 { return nil }
