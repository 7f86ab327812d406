package metric

import "slices"

// Block sums the CRPS of the forecasts that were made in one run of steps. Neighbouring forecasts err
// together and blocks hardly do, so chance is judged between blocks.
type Block struct {
	Cases int
	CRPS  float64
}

// Blocks splits the origins [from, to) evenly into up to 12 blocks, none shorter than shortest unless it is the
// only one.
// The groups' weights may be nil.
func Blocks(groups [][]Outcome, weights []float64, from, to, shortest int) []Block {
	const most = 12
	blocks := make([]Block, max(1, min(most, (to-from)/shortest)))
	weights = evenIfNil(weights, len(groups))
	var cases, total float64
	for i, outcomes := range groups {
		cases += float64(len(outcomes))
		total += float64(len(outcomes)) * weights[i]
	}
	for i, outcomes := range groups {
		for _, o := range outcomes {
			block := &blocks[(o.Origin-from)*len(blocks)/(to-from)]
			block.Cases++
			block.CRPS += o.CRPS * (weights[i] * cases / total)
		}
	}
	return blocks
}

func evenIfNil(weights []float64, count int) []float64 {
	if weights == nil {
		return slices.Repeat([]float64{1}, count)
	}
	return weights
}

// Sum joins some blocks into one.
func Sum(blocks []Block) (all Block) {
	for _, block := range blocks {
		all.Cases += block.Cases
		all.CRPS += block.CRPS
	}
	return all
}

// Mean is the CRPS of one case, on average.
func (b Block) Mean() float64 { return b.CRPS / float64(b.Cases) }
