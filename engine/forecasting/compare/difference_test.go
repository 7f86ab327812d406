package compare

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/prequel/prequel/engine/assimilate"
	"github.com/prequel/prequel/engine/metric"
)

// Two rows are equally good, and differ by the luck of their seeds and of each block.
func TestTheIntervalOfADifferenceCoversTheTruth(t *testing.T) {
	t.Parallel()
	const trials = 4000
	source := rand.New(rand.NewPCG(1, 2))
	for _, seeds := range []int{1, 3} {
		var covered float64
		for range trials {
			var rows [2][]assimilate.Metric
			for side := range rows {
				blocks := make([]metric.Block, 8)
				for i := range blocks {
					blocks[i] = metric.Block{Cases: 10, CRPS: 10 * (float64(5+i*i) + source.NormFloat64())}
				}
				for range seeds {
					luck := float64(seeds-1) * source.NormFloat64() / 2
					crps := metric.Value(metric.Sum(blocks).Mean() + luck)
					m := assimilate.Metric{Scores: metric.Scores{CRPS: crps}, Blocks: blocks}
					rows[side] = append(rows[side], m)
				}
			}
			if d := pairedDifference(rows[0], rows[1]); d.Low < 0 && d.High > 0 {
				covered++
			}
		}
		// Satterthwaite's approximation is good to about a point.
		if share := covered / trials; math.Abs(share-0.95) > 0.01+4*math.Sqrt(0.95*0.05/trials) {
			t.Errorf("with %d seeds it covers %.3f", seeds, share)
		}
	}
}
