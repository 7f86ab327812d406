package prior

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/prequel/prequel/engine/forecast/learned/internal/history"
	"github.com/prequel/prequel/engine/forecast/learned/internal/synthetic"
	"github.com/prequel/prequel/engine/random"
	"github.com/prequel/prequel/engine/table"
)

// examples are a batch with its leads' outcomes.
type examples struct {
	Batch
	outcomes []Outcome
	isScored []bool
}

func (e *examples) reset() {
	e.Reset()
	e.outcomes = e.outcomes[:0]
	e.isScored = e.isScored[:0]
}

// appendOne takes examples that have one origin.
func (e *examples) appendOne(one *examples) {
	for range one.Leads {
		e.origins = append(e.origins, len(e.Supports))
	}
	e.originFeatures = append(e.originFeatures, one.originFeatures...)
	e.leadFeatures = append(e.leadFeatures, one.leadFeatures...)
	e.Leads = append(e.Leads, one.Leads...)
	e.Supports = append(e.Supports, one.Supports...)
	e.outcomes = append(e.outcomes, one.outcomes...)
	e.isScored = append(e.isScored, one.isScored...)
}

// supply keeps the newest examples, and uses each about twice, since making one costs far more than learning it.
type supply struct {
	simulate func(random.Key) synthetic.Series
	kept     []examples
	made     int
	analysis history.Analysis
}

// draw fills a batch, once it has made some more.
func (s *supply) draw(into *examples, origins int, key random.Key) {
	const fewest, uses, originsInSeries = 2000, 2, 3
	r := rand.New(new(key.Stream()))
	for wanted := max(fewest, s.made+origins/uses); s.made < wanted; {
		series := s.simulate(random.Key(r.Uint64()))
		for range originsInSeries {
			s.add(series, r)
		}
	}
	into.reset()
	for range origins {
		into.appendOne(&s.kept[r.IntN(len(s.kept))])
	}
}

// anniversary is now and then a day a year after one that stood out, and otherwise 0. Such days are too rare to be
// learned from origins at random. They are chosen by the past alone, so the forecasts of them stay unbiased.
func anniversary(series synthetic.Series, r *rand.Rand) int {
	const year = 365
	values := series.Values
	if series.Dates == nil || len(values) < 2*year || series.Horizon > year/2 || r.IntN(2) == 0 {
		return 0
	}
	end := max(year, len(values)-year-r.IntN(year))
	var best int
	var most float64
	for t := max(7, end-year); t < end; t++ {
		change := math.Abs(values[t]-values[t-7]) / (math.Abs(values[t]) + math.Abs(values[t-7])/2)
		if change > most {
			best = t
			most = change
		}
	}
	for t := best + year - 7; t < min(best+year+7, len(values)); t++ {
		if series.Dates[t].IsSameDay(series.Dates[best]) {
			return t
		}
	}
	return 0
}

// afterABreak moves some origins on to the first before which the level has clearly moved, or
// else the last. Such origins are rare too, and are also chosen by the past alone.
func afterABreak(series synthetic.Series, origin int, r *rand.Rand) int {
	const clearly, stride = 2.5, 5 // usual changes, and steps
	length := 3 + r.IntN(20)
	if r.IntN(4) > 0 || origin < 4*length {
		return origin
	}
	for t := origin; t <= len(series.Values)-series.Horizon; t += stride {
		values := series.Values[t-4*length : t]
		change := floats.Distance(values[1:], values[:len(values)-1], 1) / float64(len(values)-1)
		early, middle := stat.Mean(values[:length], nil), stat.Mean(values[2*length:3*length], nil)
		late := stat.Mean(values[3*length:], nil)
		if math.Abs(late-middle) > clearly*change && math.Abs(middle-early) < change {
			return t
		}
	}
	return len(series.Values) - series.Horizon // To go back would tell that no break is coming.
}

// add takes a few leads from one origin of a series. That is mostly late, and now and then very early.
func (s *supply) add(series synthetic.Series, r *rand.Rand) {
	const mostKept, leads = 40_000, 6
	share := math.Pow(r.Float64(), 0.4)
	if r.IntN(20) == 0 {
		share = r.Float64() * r.Float64() / 2
	}
	origin := afterABreak(series, 1+int(share*float64(len(series.Values)-series.Horizon)), r)
	aheads := make([]int, leads)
	for i := range aheads {
		aheads[i] = 1 + int(float64(series.Horizon)*math.Pow(r.Float64(), 1.3))
	}
	if step := anniversary(series, r); step > aheads[0] && step-aheads[0]+series.Horizon < len(series.Values) {
		origin = step - aheads[0] + 1
	}
	if from, to := series.Focus[0], series.Focus[1]; to > 0 && r.IntN(4) > 0 {
		origin = min(max(from+int(float64(to-from)*math.Pow(r.Float64(), 1.5)), 1), len(series.Values)-series.Horizon)
	}
	slices.Sort(aheads)
	past := series.Between(max(0, origin-history.Span(series.Periods)), origin)
	if !slices.ContainsFunc(past.Values, table.Observed) {
		return
	}
	if len(s.kept) < mostKept {
		s.kept = append(s.kept, examples{})
	}
	e := &s.kept[s.made%mostKept]
	s.made++
	e.reset()
	s.analysis.Analyse(past)
	e.AddOrigin(&s.analysis)
	for _, ahead := range slices.Compact(aheads) {
		lead := e.AddLead(&s.analysis, ahead)
		outcome, ok := NewOutcome(series.Values[origin+ahead-1], &s.analysis, lead, random.Key(r.Uint64()))
		e.outcomes = append(e.outcomes, outcome)
		e.isScored = append(e.isScored, ok)
	}
}
