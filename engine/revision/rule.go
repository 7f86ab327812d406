package revision

import (
	"math"
	"slices"
)

// openValue is a value that may be revised.
type openValue struct {
	reported float64
	// level is the size of the values just before it.
	level float64
	// isFirst says that it has not been revised so far.
	isFirst bool
}

// revised is an earlier open value, and how it has changed since.
type revised struct {
	openValue
	series int
	// isSameDay says that it was reported on the same day of the week as the newest.
	isSameDay bool
	change    float64
	// toCome is a draw of how far the change is from its estimate, where the value is still open.
	toCome float64
}

// rule expects a change in proportion to a base. With the reported value as its base it is the chain ladder, and with
// the level it is the method of Bornhuetter and Ferguson. The base blends the two.
type rule struct {
	byReported, byLevel, rate float64
}

func (r rule) base(v openValue) float64 { return r.byReported*max(v.reported, 0) + r.byLevel*v.level }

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

func countReported(cases []revised, isCounted func(reported float64) bool) (count int) {
	for _, c := range cases {
		if isCounted(c.reported) {
			count++
		}
	}
	return count
}

// isSigned is true of values that are often negative, and not only by a refund here and there.
func isSigned(cases []revised) bool {
	return countReported(cases, func(v float64) bool { return v < 0 }) > max(1, len(cases)/10)
}

// isSparse is true where so little has been reported that it is often nothing. One early case then tells of no surge.
func isSparse(cases []revised) bool {
	return 4*countReported(cases, func(v float64) bool { return v == 0 }) > len(cases)
}

// fitRule tries a few blends. The reported value keeps some say if it has any size, since it alone can tell of a surge.
func fitRule(cases []revised) (best rule) {
	const fewestForAChoice = 6
	var reported, level float64
	for _, c := range cases {
		reported += c.reported
		level += c.level
	}
	if isSigned(cases) || reported <= 0 || level == 0 {
		return rule{byLevel: 1}.withRate(cases)
	}
	least, shares := math.Inf(1), []float64{0, 0.25, 0.5, 0.75}
	switch {
	case len(cases) < fewestForAChoice:
		shares = []float64{0.5}
	case isSparse(cases):
		shares = []float64{1, 0.95, 0.75, 0.5, 0}
	}
	for _, share := range shares {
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
