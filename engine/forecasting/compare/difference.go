package compare

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/prequel/prequel/engine/assimilate"
	"github.com/prequel/prequel/engine/experiment"
	"github.com/prequel/prequel/engine/metric"
)

const (
	fewestBlocks = 4
	// leastShare is the part of the CRPS below which a difference is a tie, however sure it is.
	leastShare = 0.01
)

// rank sets each row, which has a metric for each of its seeds, against the one with the lowest CRPS.
// It returns the verdict.
func rank(rows []experiment.Row, seeds [][]assimilate.Metric) string {
	var ranked []int
	for i := range rows {
		lacksBlocks := func(m assimilate.Metric) bool { return m.Blocks == nil }
		if len(seeds[i]) > 0 && !slices.ContainsFunc(seeds[i], lacksBlocks) {
			ranked = append(ranked, i)
		}
	}
	if len(ranked) < 2 {
		return ""
	}
	crps := func(i int) float64 { return float64(rows[i].Scores["crps"].Mean) }
	slices.SortStableFunc(ranked, func(a, b int) int { return cmp.Compare(crps(a), crps(b)) })
	leader := ranked[0]
	tied := []string{rows[leader].Label}
	for _, i := range ranked[1:] {
		d := pairedDifference(seeds[i], seeds[leader])
		if math.IsNaN(float64(d.Low)) {
			return "These are too few time steps to say which is ahead."
		}
		rows[i].Difference, rows[i].Standing = &d, "behind"
		if d.Low <= 0 || float64(d.Mean) < leastShare*crps(leader) {
			rows[i].Standing, tied = "tie", append(tied, rows[i].Label)
		}
	}

	var caveat string
	if slices.ContainsFunc(ranked, func(i int) bool { return len(seeds[i]) == 1 }) {
		caveat = " Where a row has one seed, the interval leaves out how much another seed would differ."
	}
	if len(tied) > 1 {
		rows[leader].Standing = "tie"
		return fmt.Sprintf("It is a tie between %s: their errors (CRPS) differ by no more than chance, or by "+
			"under 1%%.%s",
			inWords(tied), caveat)
	}
	rows[leader].Standing = "ahead"
	second := rows[ranked[1]]
	return fmt.Sprintf("“%s” is ahead. Its error (CRPS) is %.0f%% lower than that of the next best, “%s”: "+
		"by %.3g, with a 95%% interval from %.3g to %.3g.%s", rows[leader].Label, 100*(1-crps(leader)/crps(ranked[1])),
		second.Label, second.Difference.Mean, second.Difference.Low, second.Difference.High, caveat)
}

// inWords lists two labels or more.
func inWords(labels []string) string {
	const most = 4
	if len(labels) > most {
		return fmt.Sprintf("“%s” and %d others", labels[0], len(labels)-1)
	}
	last := len(labels) - 1
	return "“" + strings.Join(labels[:last], "”, “") + "” and “" + labels[last] + "”"
}

// pairedDifference is a's CRPS less b's CRPS. Its variance adds that between blocks of time, in which all that the two
// have in common cancels, to that between each one's seeds. The degrees of freedom are Satterthwaite's (1946). The
// interval is NaN if the blocks are too few.
func pairedDifference(a, b []assimilate.Metric) experiment.Difference {
	var variance, squaresByFreedom float64
	add := func(part, freedom float64) {
		variance += part
		squaresByFreedom += part * part / freedom
	}
	add(varianceOverTime(pooledBlocks(a), pooledBlocks(b)))
	var means [2]float64
	for side, seeds := range [][]assimilate.Metric{a, b} {
		var values []float64
		for _, seed := range seeds {
			values = append(values, float64(seed.CRPS))
		}
		means[side] = stat.Mean(values, nil)
		if n := float64(len(values)); n > 1 {
			add(stat.Variance(values, nil)/n, n-1)
		}
	}
	margin := math.Sqrt(variance)
	if variance > 0 {
		margin *= distuv.StudentsT{Sigma: 1, Nu: variance * variance / squaresByFreedom}.Quantile(0.975)
	}
	mean := means[0] - means[1]
	return experiment.Difference{
		Mean: metric.Value(mean), Low: metric.Value(mean - margin), High: metric.Value(mean + margin),
	}
}

// pooledBlocks joins the seeds' blocks, time by time.
func pooledBlocks(seeds []assimilate.Metric) []metric.Block {
	pooled := make([]metric.Block, len(seeds[0].Blocks))
	for _, seed := range seeds {
		for i, block := range seed.Blocks {
			pooled[i] = metric.Sum([]metric.Block{pooled[i], block})
		}
	}
	return pooled
}

// varianceOverTime is the variance of the mean gap between two rows' blocks, each weighted by its cases.
func varianceOverTime(a, b []metric.Block) (variance, freedom float64) {
	var gaps, weights []float64
	for i := range a {
		if a[i].Cases > 0 && b[i].Cases > 0 {
			gaps = append(gaps, a[i].Mean()-b[i].Mean())
			weights = append(weights, float64(a[i].Cases))
		}
	}
	if len(gaps) < fewestBlocks {
		return math.NaN(), math.NaN()
	}
	mean, total := stat.Mean(gaps, weights), floats.Sum(weights)
	for i, gap := range gaps {
		miss := weights[i] / total * (gap - mean)
		variance += miss * miss
	}
	n := float64(len(gaps))
	return variance * n / (n - 1), n - 1
}
