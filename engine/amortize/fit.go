package amortize

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/formula"
	"github.com/prequel/prequel/engine/metric"
	"github.com/prequel/prequel/engine/table"
)

// These are the grades of a Fit.
const (
	GoodFit    = "good"
	PoorFit    = "poor"
	UnknownFit = "unknown"
)

// Fit says whether a model could have given a data set, by posterior predictive checks (Gelman, Meng and Stern 1996).
type Fit struct {
	Grade     string `json:"fit" enum:"good,poor,unknown"`
	Statistic string `json:"fit_statistic" doc:"The one that failed worst, if any did."`
	Failure   string `json:"fit_reason" doc:"The same in words."`
}

// A statistic fails if data from the model goes as far with less than leastChance. That is judged on fitDraws.
const (
	fitDraws    = 600
	leastChance = 0.001
)

// centreReplicates is how many further data sets from the same parameters give the values that residuals are from.
const centreReplicates = 3

// judgeFit completes an answer's Fit, unless that has a grade.
func (j *Job) judgeFit(ctx context.Context, slot int, n *Network, d formula.Data, draws Draws, a *Posterior) error {
	if a.Grade != "" {
		return nil
	}
	a.Grade = UnknownFit
	if !j.CanPredict() || a.Verdict == Unreliable {
		return nil
	}
	m, replicates := j.Model, 1
	if d.Rows > 1 && (m.IsOrdered() || m.IsIndexed() || varyingInput(m, d) >= 0) {
		replicates += centreReplicates
	}
	stream := j.seed.At(predictionStream).Stream()
	draws = spaced(draws, fitDraws)
	all, err := j.predict(ctx, slot, n, d, spaced(draws, fitDraws*replicates), &stream)
	if err != nil {
		return err
	}
	groups := slices.DeleteFunc(slices.Collect(slices.Chunk(all, replicates)), func(group [][]float64) bool {
		return slices.ContainsFunc(group, func(values []float64) bool { return values == nil })
	})
	if len(groups) < fitDraws/2 {
		return nil
	}
	a.Grade = GoodFit
	worst := leastChance
	for k, name := range m.Observed {
		for _, t := range testsOf(m, d, k, groups) {
			if chance := t.tailChance(); chance < worst {
				worst = chance
				a.Fit = Fit{PoorFit, t.name, t.inWords(name)}
			}
		}
	}
	if a.Grade == GoodFit && m.LogLikelihood != nil {
		a.Fit = fitByLikelihood(m, d, draws, spaced(all, fitDraws))
	}
	if a.Grade == PoorFit && a.Verdict == Amortized {
		a.Verdict = Unreliable
		a.Reason = strings.TrimSpace(a.Reason + " The network's draws do not give data like it. Since no likelihood " +
			"has corrected them, the fault may be the network's or the model's.")
	}
	return nil
}

// fitByLikelihood finds a misfit that is spread over the rows, or lies in a tail that is short in the data's units.
// It says less than the other statistics about what is wrong. Each draw has one replicate, which may be nil.
func fitByLikelihood(m *formula.Model, d formula.Data, draws Draws, replicates [][]float64) Fit {
	var observed, replicated, gaps []float64
	for i, values := range replicates {
		if values == nil {
			continue
		}
		like := d
		like.Values = slices.Clone(values)
		for cell, value := range d.Values {
			if !table.Observed(value) {
				like.Values[cell] = math.NaN()
			}
		}
		own, other := m.LogLikelihood(draws[i], d), m.LogLikelihood(draws[i], like)
		if gap := other - own; !math.IsNaN(gap) && !math.IsInf(gap, 0) {
			observed, replicated, gaps = append(observed, own), append(replicated, other), append(gaps, gap)
		}
	}
	if len(gaps) < fitDraws/2 {
		return Fit{Grade: GoodFit}
	}
	if asUnlikely, _ := metric.TailChances(gaps, 0); asUnlikely >= leastChance {
		return Fit{Grade: GoodFit}
	}
	low, high := central95(replicated)
	return Fit{PoorFit, "log_likelihood", fmt.Sprintf(
		"The log likelihood of the data is %.3g, where data from the model has %.3g to %.3g.",
		stat.Mean(observed, nil), low, high)}
}

// test has a statistic's values under each draw: on the data, and on a replicate of it.
type test struct {
	statistic
	observed, replicated []float64
}

func (t *test) add(observed, replicated []float64) {
	a, b := t.of(observed), t.of(replicated)
	if table.Observed(a - b) {
		t.observed = append(t.observed, a)
		t.replicated = append(t.replicated, b)
	}
}

func (t *test) tailChance() float64 {
	if len(t.observed) < fitDraws/2 {
		return 1
	}
	below, above := metric.TailChances(floats.SubTo(make([]float64, len(t.observed)), t.replicated, t.observed), 0)
	return min(below, above)
}

func (t *test) inWords(column string) string {
	low, high := central95(t.replicated)
	return fmt.Sprintf("The %s is %.3g, where data from the model has %.3g to %.3g.",
		fmt.Sprintf(t.words, fault.Quote(column)), stat.Mean(t.observed, nil), low, high)
}

// testsOf returns the tests of one observed column. Each group has a replicate, and perhaps more that give its centre.
func testsOf(m *formula.Model, d formula.Data, k int, groups [][][]float64) []*test {
	var rows []int
	for row := range d.Rows {
		if table.Observed(d.Values[row*len(m.Observed)+k]) {
			rows = append(rows, row)
		}
	}
	if m.IsIndexed() { // A row's neighbour in time is one of its own group.
		slices.SortStableFunc(rows, func(a, b int) int {
			return slices.Compare(part(d.Labels, a, d.Rows), part(d.Labels, b, d.Rows))
		})
	}
	pick := func(values []float64) []float64 {
		picked := make([]float64, len(rows))
		for i, row := range rows {
			picked[i] = values[row*len(m.Observed)+k]
		}
		return picked
	}
	observed, replicates := pick(d.Values), make([][]float64, len(groups))
	hasZeros := m.IsCount(k)
	for i, group := range groups {
		replicates[i] = pick(group[0])
		hasZeros = hasZeros || slices.Contains(replicates[i], 0)
	}
	ofValues, ofResiduals := newTests(valueStatistics(m, observed, hasZeros)), newTests(residualStatistics(m, d, rows))
	for _, t := range ofValues {
		for _, replicate := range replicates {
			t.add(observed, replicate)
		}
	}
	if len(groups[0]) == 1 || ofResiduals == nil {
		return ofValues
	}
	spreads := spreadsOf(replicates)
	for i, group := range groups {
		centre := make([]float64, len(rows))
		for _, values := range group[1:] {
			floats.AddScaled(centre, 1.0/centreReplicates, pick(values))
		}
		residuals := func(values []float64) []float64 {
			gaps := floats.SubTo(make([]float64, len(rows)), values, centre)
			return floats.DivTo(gaps, gaps, spreads)
		}
		own, replicated := residuals(observed), residuals(replicates[i])
		for _, t := range ofResiduals {
			t.add(own, replicated)
		}
	}
	return append(ofValues, ofResiduals...)
}

func newTests(statistics []statistic) (tests []*test) {
	for _, s := range statistics {
		tests = append(tests, &test{statistic: s})
	}
	return tests
}

// spreadsOf returns each row's sd over some replicates. None is far below the usual, or a rare count would outweigh
// all.
func spreadsOf(replicates [][]float64) []float64 {
	spreads := make([]float64, len(replicates[0]))
	for row := range spreads {
		spreads[row] = stat.StdDev(column(replicates, row), nil)
	}
	least := cmp.Or(metric.Quantile(slices.Sorted(slices.Values(spreads)), 0.5)/4, slices.Max(spreads)/4, 1)
	for row, sd := range spreads {
		spreads[row] = max(sd, least)
	}
	return spreads
}

// conflictOf names the first few parameters whose posterior lies where their prior has almost no mass. Data from the
// model gives that about once in 200.
func conflictOf(m *formula.Model, z [][]float64) string {
	const ofShared, ofIndexed, mostNamed = 0.002, 0.0005, 3 // The first two are chances, for each tail.
	shared := m.Shared()
	var pulls []string
	for k := 0; k < len(m.Parameters) && len(z) > 0 && len(pulls) < mostNamed; k++ {
		chance := ofIndexed / float64(len(m.Parameters))
		if slices.Contains(shared, k) {
			chance = ofShared / float64(len(shared))
		}
		if mean := stat.Mean(column(z, k), nil); math.Abs(mean) > -distuv.UnitNormal.Quantile(chance) {
			side := map[bool]string{true: "upper", false: "lower"}[mean > 0]
			pulls = append(pulls, fmt.Sprintf("The data pulls %s far into the %s tail of its prior.", m.Parameters[k],
				side))
		}
	}
	return strings.Join(pulls, " ")
}
