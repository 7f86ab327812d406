package metric

import (
	"math"
	"slices"
)

// Sorter sorts draws, which are spread fairly evenly, several times faster than comparisons can.
// The zero value is ready for one thread.
type Sorter struct {
	buckets []int32 // of each value
	ends    []int32 // of each bucket
	dealt   []float64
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

// Quantiles replaces each of some rising probabilities by its Quantile. It orders only the buckets that those fall in.
func (s *Sorter) Quantiles(x, levels []float64) {
	ends := s.deal(x, len(x)/2)
	var ordered int32 // the end of the last bucket that is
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

// deal orders the values by even buckets, and returns where each ends. Values that it cannot deal share one.
func (s *Sorter) deal(x []float64, count int) (ends []int32) {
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
		s.ends = append(s.ends[:0], int32(len(x)))
		return s.ends
	}
	s.ends = slices.Grow(s.ends[:0], count)
	s.buckets = slices.Grow(s.buckets[:0], len(x))
	s.dealt = append(s.dealt[:0], x...)
	ends = s.ends[:count]
	buckets := s.buckets[:len(x)]
	clear(ends)
	for i, v := range x {
		buckets[i] = int32((v - low) * perUnit)
		ends[buckets[i]]++
	}
	var end int32
	for bucket, size := range ends {
		ends[bucket] = end
		end += size
	}
	for i, bucket := range buckets {
		x[ends[bucket]] = s.dealt[i]
		ends[bucket]++
	}
	return ends
}
