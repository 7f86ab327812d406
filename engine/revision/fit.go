package revision

import (
	"cmp"
	"math"
	"slices"
)

// openValue is a value that may be revised.
type openValue struct {
	reported float64
	// level is the size of the values just before it.
	level float64
}

// revised is an earlier open value, and how it has changed since.
type revised struct {
	openValue
	series int
	// isSameDay says that it was reported on the same day of the week as the newest.
	isSameDay bool
	change    float64
}

// rule expects a change in proportion to a base. With the reported value as its base it is the chain ladder, and with
// the level it is the method of Bornhuetter and Ferguson. The base blends the two.
type rule struct {
	byReported, byLevel, rate float64
}

func (r rule) base(v openValue) float64 { return r.byReported*v.reported + r.byLevel*v.level }

// size is what an error is taken to grow with.
func (r rule) size(v openValue) float64 {
	return (math.Abs(v.reported+r.rate*r.base(v)) + v.level) / 2
}

// noiseAt grows faster than that of a count, and slower than that of a share.
func noiseAt(size float64) float64 { return math.Sqrt(size * math.Sqrt(size)) }

// miss sums the rule's errors on some cases, each in units that owe nothing to the rule.
func (r rule) miss(cases []revised) (sum float64) {
	for _, c := range cases {
		if size := max(math.Abs(c.reported), math.Abs(c.reported+c.change), c.level); size > 0 {
			sum += math.Abs(c.change-r.rate*r.base(c.openValue)) / noiseAt(size)
		}
	}
	return sum
}

// fitRule tries a few blends. The reported value keeps some say if it has any size, since it alone can tell of a surge.
func fitRule(cases []revised, isSigned bool) (best rule) {
	var reported, level float64
	for _, c := range cases {
		reported += c.reported
		level += c.level
	}
	if isSigned || reported == 0 || level == 0 {
		return rule{byLevel: 1}.withRate(cases)
	}
	least := math.Inf(1)
	for _, share := range []float64{0, 0.25, 0.5, 0.75} {
		r := rule{byReported: 1 - share, byLevel: share * reported / level}.withRate(cases)
		if miss := r.miss(cases); miss < 0.98*least {
			best = r
			least = miss
		}
	}
	return best
}

// withRate takes a mean of the changes over their bases. It clips the extremes of both, so that a slip of the pen and
// its correction count for little.
func (r rule) withRate(cases []revised) rule {
	var rates, bases []float64
	for _, c := range cases {
		if base := r.base(c.openValue); base > 0 {
			rates = append(rates, c.change/base)
			bases = append(bases, base)
		}
	}
	clip(rates)
	clip(bases)
	var total float64
	for i, base := range bases {
		total += base
		r.rate += (rates[i] - r.rate) * base / total
	}
	return r
}

// clip brings the highest and the lowest few values in to the next.
func clip(values []float64) {
	const fewest, share = 5, 50
	if len(values) < fewest {
		return
	}
	sorted := slices.Sorted(slices.Values(values))
	few := 1 + len(values)/share
	for i, v := range values {
		values[i] = min(max(v, sorted[few]), sorted[len(values)-1-few])
	}
}

// fitted is what the cases of one age have taught.
type fitted struct {
	rule
	// ownRates add to the rule's rate, by series.
	ownRates map[int]float64
	// bySize has all the errors in order of their sizes, and bySeries has each series' own.
	bySize   []pastError
	bySeries map[int][]pastError
}

type pastError struct{ size, error float64 }

// fit takes cases in the order of their series. It keeps to those of the same day of the week, if they clearly differ.
func fit(cases []revised, isSigned bool) *fitted {
	const fewest = 2
	f := &fitted{rule: fitRule(cases, isSigned), bySeries: map[int][]pastError{}}
	sameDay := slices.DeleteFunc(slices.Clone(cases), func(c revised) bool { return !c.isSameDay })
	if n := float64(len(sameDay)); n >= fewest && len(sameDay) < len(cases) {
		own := fitRule(sameDay, isSigned)
		if own.miss(sameDay)*(n+2)/(n-1) < f.miss(sameDay) {
			f.rule = own
			cases = sameDay
		}
	}
	f.fitOwnRates(cases)
	for _, c := range cases {
		e := pastError{f.size(c.openValue), c.change - f.change(c.series, c.openValue)}
		f.bySize = append(f.bySize, e)
		f.bySeries[c.series] = append(f.bySeries[c.series], e)
	}
	slices.SortStableFunc(f.bySize, func(a, b pastError) int { return cmp.Compare(a.size, b.size) })
	return f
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
