package metric

import "slices"

// Sorter sorts draws, which are spread fairly evenly, several times faster than comparisons can.
// The zero value is ready for one thread.
type Sorter struct {
	ends  []int32
	dealt []float64
}

// Sort deals the values into even buckets, and then orders each.
func (s *Sorter) Sort(x []float64) {
	const crowded = 24
	if len(x) < crowded {
		slices.Sort(x)
		return
	}
	low, high := slices.Min(x), slices.Max(x)
	buckets := 2 * len(x)
	perUnit := float64(buckets-1) / (high - low)
	if !(perUnit > 0 && perUnit < 1e300) {
		slices.Sort(x)
		return
	}
	s.ends = slices.Grow(s.ends[:0], buckets)
	s.dealt = append(s.dealt[:0], x...)
	ends := s.ends[:buckets]
	clear(ends)
	for _, v := range x {
		ends[int((v-low)*perUnit)]++
	}
	var end, most int32
	for i, count := range ends {
		ends[i] = end
		end += count
		most = max(most, count)
	}
	for _, v := range s.dealt {
		place := &ends[int((v-low)*perUnit)]
		x[*place] = v
		*place++
	}
	for i, start := 0, int32(0); i < buckets && most > crowded; i, start = i+1, ends[i] {
		if ends[i]-start > crowded {
			slices.Sort(x[start:ends[i]])
		}
	}
	for i, v := range x {
		for ; i > 0 && x[i-1] > v; i-- {
			x[i] = x[i-1]
		}
		x[i] = v
	}
}
