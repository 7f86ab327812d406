package metric

// Block sums the CRPS of the forecasts that were made in one run of steps. Neighbouring forecasts err
// together and blocks hardly do, so chance is judged between blocks.
type Block struct {
	Cases int
	CRPS  float64
}

// Blocks splits the origins [from, to) evenly into up to 12 blocks, none shorter than shortest unless it is the
// only one.
func Blocks(groups [][]Outcome, from, to, shortest int) []Block {
	const most = 12
	blocks := make([]Block, max(1, min(most, (to-from)/shortest)))
	for _, outcomes := range groups {
		for _, o := range outcomes {
			block := &blocks[(o.Origin-from)*len(blocks)/(to-from)]
			block.Cases++
			block.CRPS += o.CRPS
		}
	}
	return blocks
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
