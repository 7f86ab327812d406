package metric

import (
	"math"
	"slices"

	"github.com/prequel/prequel/engine/internal/buffer"
)

// Sorter sorts draws, which are spread fairly evenly, several times faster than comparisons can.
// The zero value is ready for one thread.
type Sorter struct {
	buckets []int32 // of each value
	bounds  []int32 // of each bucket
	dealt   []float64
	order   []int
}

// crowded is the number of values beyond which an insertion sort is slow.
const crowded = 24

// Sort deals the values into even buckets, and then orders each.
func (s *Sorter) Sort(x []float64) {
	ends := s.deal(x, 2*len(x))
	var start int32
	for _, end := range ends {
		if end-start > crowded {
			slices.Sort(x[start:end])
		}
		start = end
	}
	for i, v := range x {
		for ; i > 0 && x[i-1] > v; i-- {
			x[i] = x[i-1]
		}
		x[i] = v
	}
}

// Order returns the places of the values from the least to the greatest, with equal values in the order that they
// came in. It suits some hundreds of values. The next call overwrites the result.
func (s *Sorter) Order(x []float64) []int {
	starts := s.assign(x, 2*len(x))
	order := buffer.Resize(&s.order, len(x))
	for place, bucket := range s.buckets {
		order[starts[bucket]] = place
		starts[bucket]++
	}
	for i, place := range order {
		for ; i > 0 && x[order[i-1]] > x[place]; i-- {
			order[i] = order[i-1]
		}
		order[i] = place
	}
	return order
}

// Quantiles replaces each of some rising probabilities by its Quantile. It orders only the buckets that those fall in.
func (s *Sorter) Quantiles(x, levels []float64) {
	ends := s.deal(x, len(x)/2)
	var ordered int32 // the end of the last bucket that is in order
	for k, p := range levels {
		first, _ := quantilePlace(len(x), p)
		for i := int32(first); i <= int32(first)+1; i++ {
			if i < ordered {
				continue
			}
			bucket, _ := slices.BinarySearch(ends, i+1)
			var start int32
			if bucket > 0 {
				start = ends[bucket-1]
			}
			ordered = ends[bucket]
			slices.Sort(x[start:ordered])
		}
		levels[k] = Quantile(x, p)
	}
}

// deal orders the values by even buckets, and returns where each bucket ends.
func (s *Sorter) deal(x []float64, count int) (ends []int32) {
	ends = s.assign(x, count)
	s.dealt = append(s.dealt[:0], x...)
	for i, bucket := range s.buckets {
		x[ends[bucket]] = s.dealt[i]
		ends[bucket]++
	}
	return ends
}

// assign puts each value in one of some even buckets, and returns where each bucket will start. Values that are too
// few for that, or not all finite, share one bucket.
func (s *Sorter) assign(x []float64, count int) (starts []int32) {
	buckets := buffer.Resize(&s.buckets, len(x))
	var low, high, sum float64
	if len(x) >= crowded {
		low = x[0]
		high = x[0]
	}
	for _, v := range x {
		sum += v
		if v < low {
			low = v
		}
		if v > high {
			high = v
		}
	}
	perUnit := float64(count-1) / (high - low)
	if len(x) < crowded || math.IsNaN(sum) || !(perUnit > 0 && perUnit < 1e300) {
		clear(buckets)
		s.bounds = append(s.bounds[:0], 0)
		return s.bounds
	}
	starts = buffer.Resize(&s.bounds, count)
	clear(starts)
	for i, v := range x {
		buckets[i] = int32((v - low) * perUnit)
		starts[buckets[i]]++
	}
	var start int32
	for bucket, size := range starts {
		starts[bucket] = start
		start += size
	}
	return starts
}
