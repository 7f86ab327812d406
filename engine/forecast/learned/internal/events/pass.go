package events

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/table"
)

// pass is a Record that is being made.
type pass struct {
	*Record
	cycle  int
	tracks []track // by series
	// These are of the step in hand.
	readings  []reading
	sightings []sighting
	pools     map[*event]pooling
	events    []*event
}

// track is what the pass keeps of an item.
type track struct {
	baseline
	hasFractions bool
	largest      float64
	// ordinary is the share of the recent steps that have had no level of a category.
	ordinary fading
}

// reading is a value on which some event acts.
type reading struct {
	series   int
	value    float64
	expected belief // with no event
	isUnsure bool
}

// sighting is the effect that a reading shows of one event.
type sighting struct {
	series int
	event  *event
	belief
	// doubt, which is 1 or more, multiplies the variance where the series has had such misses with no cause.
	doubt float64
}

func newPass(r *Record) *pass {
	p := &pass{Record: r, cycle: cycleOf(r.task), tracks: make([]track, len(r.items)), pools: map[*event]pooling{}}
	r.Plain = make([]table.Values, len(r.items))
	for series := range r.task.Series {
		if s := &r.task.Series[series]; !s.IsGroup() {
			values := s.Targets[r.target]
			r.Plain[series] = table.Values{Start: values.Start, Data: table.Gaps(len(values.Data))}
			p.tracks[series].baseline = newBaseline(p.cycle, r.task.AllowNegative)
		}
	}
	r.isPanel = r.task.Items() > 1
	return p
}

func (p *pass) phaseOf(step int) int {
	return (int(math.Round(p.task.Timeline.ClockStep(step)))%p.cycle + p.cycle) % p.cycle
}

func (p *pass) take(step int) {
	p.readings = p.readings[:0]
	p.sightings = p.sightings[:0]
	phase := p.phaseOf(step)
	for series := range p.tracks {
		s := &p.task.Series[series]
		if v := s.Targets[p.target].At(step); !s.IsGroup() && table.Observed(v) {
			p.read(forecast.Origin{Series: series, Step: step}, phase, v)
		}
	}
	p.pool(step)
	for _, r := range p.readings {
		p.takeOut(r, step, phase)
	}
}

// read takes in the value that follows an origin.
func (p *pass) read(at forecast.Origin, phase int, v float64) {
	t := &p.tracks[at.Series]
	t.hasFractions = t.hasFractions || v != math.Floor(v)
	t.largest = max(t.largest, v)
	if v < 0 && !t.isSigned {
		p.turnSigned(at)
	}
	p.events = p.appendEvents(p.events[:0], at.Series, at.Step)
	t.noteOrdinary(!p.hasLevel())
	isCensored := p.task.Series[at.Series].IsCensored(at.Step)
	if len(p.events) == 0 && !isCensored {
		p.keep(at, phase, v)
		return
	}
	r := reading{series: at.Series, value: v, expected: t.expect(at.Step, phase)}
	if mean := r.expected.mean; !t.hasFractions && !t.isSigned && mean < 0.5 { // No count can vary less.
		r.expected.variance = max(r.expected.variance, mean*(1-mean))
	}
	lift := p.itemLift(p.events, at, at.Step)
	if isCensored && t.isWarm() {
		r.value = t.fillIn(v, lift.applyTo(r.expected), sourceAt(at.Series, at.Step))
	}
	if isCensored && !t.isWarm() && t.count > 0 || !table.Observed(r.value) {
		return
	}
	r.isUnsure = t.count > 0 && slices.ContainsFunc(p.events, func(e *event) bool { return e.family.isDayOff })
	if t.isWarm() && len(p.events) > 0 {
		r.isUnsure = p.sight(r, at, lift)
	}
	p.readings = append(p.readings, r)
}

// hasLevel is true if the events in hand include a level of a category.
func (p *pass) hasLevel() bool {
	return slices.ContainsFunc(p.events, func(e *event) bool { return e.holiday == "" })
}

func (t *track) noteOrdinary(isOrdinary bool) {
	const kept = 0.98
	if isOrdinary {
		t.ordinary.add(1, 1, kept)
	} else {
		t.ordinary.add(0, 1, kept)
	}
}

// turnSigned starts an item's baseline again, from its recent past.
func (p *pass) turnSigned(at forecast.Origin) {
	const cycles = 30
	t := &p.tracks[at.Series]
	t.baseline = newBaseline(p.cycle, true)
	for step := at.Step - cycles*p.cycle; step < at.Step; step++ {
		if v := p.Plain[at.Series].At(step); table.Observed(v) {
			t.add(v, step, p.phaseOf(step))
		}
	}
}

// keep records a plain value, which has the events in hand. The baseline would take up any error in a level's effect,
// and so hide it. It learns from ordinary steps alone, where there are enough of those.
func (p *pass) keep(at forecast.Origin, phase int, v float64) {
	const sds, settled, enoughOrdinary = 5, 20, 0.25
	t, it := &p.tracks[at.Series], &p.items[at.Series]
	p.Plain[at.Series].Data[at.Step-p.Plain[at.Series].Start] = v
	if t.isWarm() && p.hasLevel() && t.ordinary.ratio() > enoughOrdinary {
		return
	}
	t.add(v, at.Step, phase)
	if t.isSigned && it.unit == 0 && t.count >= p.cycle+settled {
		it.unit = max(math.Abs(t.levels[len(t.levels)-1].ratio()), sds*math.Sqrt(t.noise.ratio()))
		it.unitSince = at.Step
	}
}

// fillIn draws a value that is at least a bound. It is NaN if the bound says next to nothing.
func (t *track) fillIn(bound float64, expected belief, source *rand.Rand) float64 {
	const telling, rarest = 0.05, 1e-3
	if expected.variance == 0 || !t.isSigned && expected.mean <= 0 {
		return bound
	}
	var d interface {
		CDF(float64) float64
		Quantile(float64) float64
	} = distuv.Normal{Mu: expected.mean, Sigma: math.Sqrt(expected.variance)}
	if rate := expected.mean / expected.variance; !t.isSigned && rate*expected.mean < 100 {
		d = distuv.Gamma{Alpha: rate * expected.mean, Beta: rate}
	}
	edge := bound
	if !t.hasFractions {
		edge -= 0.5
	}
	below := d.CDF(edge)
	if below < telling {
		return math.NaN()
	}
	v := d.Quantile(1 - max(1-below, rarest)*(1-0.99*source.Float64()))
	if !t.hasFractions {
		v = math.Round(v)
	}
	return max(v, bound)
}

// divisor is an expected amount, or 0 if a ratio to it would mean nothing: it is far below the usual, or rests on
// only a few counts.
func (t *track) divisor(expected float64) float64 {
	const leastShare, fewestCounts = 0.05, 4
	slowest := t.levels[len(t.levels)-1]
	if expected < leastShare*slowest.ratio() || !t.hasFractions && slowest.sum < fewestCounts {
		return 0
	}
	return expected
}

// sight notes what a reading shows of its events. It reports whether the plain value is too unsure to keep.
func (p *pass) sight(r reading, at forecast.Origin, lift Lift) (isUnsure bool) {
	const fewOccasions, surprise, fluke = 3, 2.5, 10 // The last two are in sds, and in variances.
	unit := p.tracks[at.Series].divisor(r.expected.mean)
	if p.tracks[at.Series].isSigned {
		unit = p.items[at.Series].unit
	}
	if unit <= 0 || r.expected.variance == 0 {
		return false
	}
	noise := r.expected.variance / (unit * unit)
	factor := 1 + (r.value-r.expected.mean)/unit
	vaguest := slices.MaxFunc(lift.parts, func(a, b part) int { return cmp.Compare(a.variance(), b.variance()) })
	all := lift.without(part{})
	miss := factor - all.mean
	// A flood on a holiday is not to be expected a year later. A level comes often enough for such flukes to even out.
	doubt := max(1, min(miss*miss/noise, p.tracks[at.Series].wildness(miss))/fluke)
	var isRare bool
	for _, part := range lift.parts {
		isRare = isRare || part.event.holiday != "" || part.occasions < fewOccasions
		others := lift.without(part)
		// What is new is put down to one event alone, or each would claim all of it.
		if part.occasions == 0 && part.event != vaguest.event || others.mean < leastFactor {
			continue
		}
		own := belief{factor / others.mean, noise*lift.noiseGrowth() + others.variance*part.factor()*part.factor()}
		own.variance /= others.mean * others.mean
		// A day that is out that far anyway shows nothing, unless the event takes it further.
		beyond := math.Copysign(1, part.weekday-1) * (own.mean - 1)
		if part.weekday != 1 && part.effect == 0 && beyond < surprise*math.Sqrt(own.variance) {
			continue
		}
		effect := belief{own.mean*part.weekday - 1, own.variance * part.weekday * part.weekday}
		s := sighting{at.Series, part.event, effect, 1}
		if part.event.holiday != "" {
			s.doubt = doubt
		}
		p.sightings = append(p.sightings, s)
	}
	return isRare && (all.variance > noise || miss*miss > surprise*surprise*noise)
}

// leastFactor is the factor below which an event leaves too little of a value to tell anything by.
const leastFactor = 0.2

// takeOut keeps the plain value of a reading, by what is known once its step is over.
func (p *pass) takeOut(r reading, step, phase int) {
	t := &p.tracks[r.series]
	p.events = p.appendEvents(p.events[:0], r.series, step)
	lift := p.itemLift(p.events, forecast.Origin{Series: r.series, Step: step + 1}, step)
	factor := lift.without(part{}).mean
	v := r.value
	switch {
	case t.count == 0: // A series that has begun must have a past.
	case r.isUnsure || !t.isSigned && factor < leastFactor:
		return
	case t.isSigned:
		v -= lift.unit * (factor - 1)
	default:
		shown := lift.applyTo(r.expected)
		v = newScaler(shown, !t.hasFractions && t.isWarm()).scale(v, 1/factor, sourceAt(r.series, -1-step))
		v = min(v, max(t.largest, r.value))
	}
	if !t.hasFractions {
		v = math.Round(v)
	}
	p.keep(forecast.Origin{Series: r.series, Step: step}, phase, v)
}
