package learned

import (
	"math"
)

// subject is one target of one series.
type subject struct{ series, target int }

// record has fading sums over a subject's examples, in the network's spreads. It lets the same few parameters trust an
// expert on one series and not on another. Its zero value says nothing.
type record struct {
	count, misses, sizes float32
	// gains are how much nearer than the network each expert has been.
	gains []float32
}

// with returns the record after one more example.
func (r record) with(p *pool, entry []float32, miss float32) record {
	const kept, farthest = 0.99, 4
	size := func(x float32) float32 { return min(max(x, -x), 2*farthest) }
	gains := make([]float32, p.experts)
	copy(gains, r.gains)
	for k := range gains {
		gains[k] = kept*gains[k] + size(miss) - size(miss-entry[p.shiftOf(k)])
	}
	held := min(max(miss, -farthest), farthest)
	return record{kept*r.count + 1, kept*r.misses + held, kept*r.sizes + size(held), gains}
}

// enter sets an entry's inputs that come from a record.
func (r record) enter(p *pool, entry []float32) {
	const usualSize, priorCount, perGain = 0.8, 20, 5
	sizes := r.sizes + priorCount*usualSize
	entry[inWidthRecord] = float32(math.Log(float64(sizes / (usualSize * (r.count + priorCount)))))
	entry[inBiasRecord] = r.misses / (r.count + priorCount)
	for k, gain := range r.gains {
		entry[p.recordOf(k)] = perGain * max(gain/sizes, -1)
	}
}
