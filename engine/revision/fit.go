package revision

import (
	"cmp"
	"math"
	"slices"
)

// fitted is what the cases of one age have taught.
type fitted struct {
	rule
	isSigned, onlyRises bool
	// ladder goes by the reported value alone. The rule has mostly been within usualGap of it, in units of noise.
	ladder   rule
	usualGap float64
	// ownRates add to the rule's rate, by series.
	ownRates map[int]float64
	// bySize has all the errors in order of their sizes, and bySeries has each series' own.
	bySize   []pastError
	bySeries map[int][]pastError
}

type pastError struct{ size, error float64 }

// fit takes cases in the order of their series, and is nil if they tell of no change. If they clearly differ, it keeps
// to those that had been revised or not, as the value has, and then to those of the same day of the week.
func fit(cases []revised, isFirst bool) *fitted {
	if len(cases) < fewestCases {
		return nil
	}
	f := &fitted{rule: fitRule(cases), isSigned: isSigned(cases), bySeries: map[int][]pastError{}}
	cases = f.narrow(cases, fewestCases, func(c revised) bool { return c.isFirst == isFirst })
	cases = f.narrow(cases, fewestWeeks, func(c revised) bool { return c.isSameDay })
	if !slices.ContainsFunc(cases, func(c revised) bool { return c.change != 0 }) {
		return nil
	}
	f.onlyRises = !slices.ContainsFunc(cases, func(c revised) bool { return c.change < 0 })
	f.fitOwnRates(cases)
	for _, c := range cases {
		e := pastError{f.size(c.openValue), c.change + c.toCome - f.change(c.series, c.openValue)}
		f.bySize = append(f.bySize, e)
		f.bySeries[c.series] = append(f.bySeries[c.series], e)
	}
	f.fitLadder(cases)
	slices.SortStableFunc(f.bySize, func(a, b pastError) int { return cmp.Compare(a.size, b.size) })
	return f
}

const fewestCases, fewestWeeks = 2, 4

// narrow takes the rule of some of the cases, and returns those, if it suits them far better than chance would have it.
func (f *fitted) narrow(cases []revised, fewest int, isLike func(revised) bool) []revised {
	const caution = 12
	like := slices.DeleteFunc(slices.Clone(cases), func(c revised) bool { return !isLike(c) })
	if len(like) < fewest || len(like) == len(cases) {
		return cases
	}
	own := fitRule(like)
	if own.miss(like)*(1+caution/math.Pow(float64(len(like)-1), 1.5)) >= f.miss(like) {
		return cases
	}
	f.rule = own
	return like
}

// fitOwnRates shrinks each series' departure from the rule, by how much of the departures chance would explain.
func (f *fitted) fitOwnRates(cases []revised) {
	const fewest = 3
	type departure struct {
		series         int
		rate, variance float64
	}
	var all []departure
	for len(cases) > 0 {
		count := slices.IndexFunc(cases, func(c revised) bool { return c.series != cases[0].series })
		if count < 0 {
			count = len(cases)
		}
		own := rule{byReported: f.byReported, byLevel: f.byLevel}.withRate(cases[:count])
		var total, squares float64
		for _, c := range cases[:count] {
			total += own.base(c.openValue)
			squares += math.Pow(c.change-own.rate*own.base(c.openValue), 2)
		}
		if count >= fewest && total > 0 {
			variance := squares / (total * total) * float64(count) / float64(count-1)
			all = append(all, departure{cases[0].series, own.rate - f.rate, variance})
		}
		cases = cases[count:]
	}
	var between float64
	for _, d := range all {
		between += max(d.rate*d.rate-d.variance, 0) / float64(len(all))
	}
	f.ownRates = map[int]float64{}
	for i := 0; i < len(all) && between > 0; i++ {
		f.ownRates[all[i].series] = all[i].rate * between / (between + all[i].variance)
	}
}

func (f *fitted) fitLadder(cases []revised) {
	f.ladder = f.rule
	if f.byReported > 0 && !isSparse(cases) {
		f.ladder = rule{byReported: 1}.withRate(cases)
	}
	gaps := make([]float64, len(cases))
	for i, c := range cases {
		if size := f.size(c.openValue); size > 0 {
			gaps[i] = math.Abs(f.gap(c.openValue)) / noiseAt(size)
		}
	}
	slices.Sort(gaps)
	f.usualGap = gaps[len(gaps)*3/4]
}

// gap is how much more the chain ladder expects than the rule does.
func (f *fitted) gap(v openValue) float64 { return f.ladder.rate*f.ladder.base(v) - f.rate*f.base(v) }

// predict returns a value's change, and some errors of that. Where a value is unusually far from its level, the series
// has turned or the report is at fault. Two errors in three then go by the report, and the third by the rule.
func (f *fitted) predict(series int, v openValue) (change float64, errors []float64) {
	const unusual = 1.6
	var excess float64
	if gap, usual := f.gap(v), unusual*f.usualGap*noiseAt(f.size(v)); math.Abs(gap) > usual {
		excess = gap * (1 - math.Pow(usual/gap, 4))
	}
	errors = f.errorsFor(series, v)
	for i := range errors {
		errors[i] += excess / 3
		if i%3 == 1 {
			errors[i] -= excess
		}
	}
	return f.change(series, v) + 2*excess/3, errors
}

func (f *fitted) change(series int, v openValue) float64 {
	return (f.rate + f.ownRates[series]) * f.base(v)
}

// errorsFor scales some past errors to a value's size: those of its own series, and a few of about that size.
func (f *fitted) errorsFor(series int, v openValue) (errors []float64) {
	const neighbours = 24
	size, past := f.size(v), f.bySeries[series]
	if len(past) < len(f.bySize) {
		place, _ := slices.BinarySearchFunc(f.bySize, size, func(e pastError, size float64) int {
			return cmp.Compare(e.size, size)
		})
		from := max(min(place-neighbours/2, len(f.bySize)-neighbours), 0)
		past = slices.Concat(past, f.bySize[from:min(from+neighbours, len(f.bySize))])
	}
	// Among very small values, and zeros, an error no longer shrinks with the size.
	small := f.bySize[len(f.bySize)/10].size + f.bySize[len(f.bySize)/2].size/50
	for _, e := range past {
		scale := 1.0
		if small > 0 {
			scale = noiseAt((size + small) / (e.size + small))
		}
		errors = append(errors, scale*e.error)
	}
	return errors
}
