package amortize

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/formula"
)

// statistic is something that a posterior predictive check compares. Its words have a %s for the column.
type statistic struct {
	name, words string
	of          func(values []float64) float64
}

// fewestForShape is how many values it takes to say more than where they lie.
const fewestForShape = 5

func neighbourCorrelation(values []float64) float64 {
	return stat.Correlation(values[1:], values[:len(values)-1], nil)
}

// valueStatistics returns the statistics of one column's values, in the order of their rows. Zeros are counted only if
// the model has some, since any rounded measurement may be 0.
func valueStatistics(m *formula.Model, observed []float64, hasZeros bool) []statistic {
	if len(observed) == 0 {
		return nil
	}
	all := []statistic{{"mean", "mean of %s", func(v []float64) float64 { return stat.Mean(v, nil) }}}
	if len(observed) > 1 {
		all = append(all, statistic{"sd", "standard deviation of %s", func(v []float64) float64 {
			return stat.StdDev(v, nil)
		}})
	}
	if len(observed) < fewestForShape {
		return all
	}
	all = append(all,
		statistic{"minimum", "least value of %s", floats.Min},
		statistic{"maximum", "greatest value of %s", floats.Max},
		statistic{"skewness", "skewness of %s", func(v []float64) float64 { return stat.Skew(v, nil) }},
		statistic{"kurtosis", "excess kurtosis of %s", func(v []float64) float64 { return stat.ExKurtosis(v, nil) }},
	)
	if hasZeros {
		all = append(all, statistic{"zeros", "number of zeros in %s", func(v []float64) float64 {
			return float64(floats.Count(func(x float64) bool { return x == 0 }, v))
		}})
	}
	if m.IsOrdered() {
		all = append(all, statistic{"autocorrelation", "correlation of %s with the row before", neighbourCorrelation})
	}
	return all
}

// residualStatistics returns the statistics of one column's distances from the fit, in sds, at some rows.
func residualStatistics(m *formula.Model, d formula.Data, rows []int) []statistic {
	const mostInputs = 4
	if len(rows) < fewestForShape {
		return nil
	}
	all := []statistic{
		{"residual_size", "mean distance of %s from the fit, in sds,", func(r []float64) float64 {
			return floats.Norm(r, 1) / float64(len(r))
		}},
		{"residual_outlier", "greatest distance of %s from the fit, in sds,", func(r []float64) float64 {
			return floats.Norm(r, math.Inf(1))
		}},
	}
	if m.IsOrdered() {
		all = append(all, statistic{
			"residual_autocorrelation", "correlation of the residuals of %s with those before them",
			neighbourCorrelation,
		})
	}
	var used int
	for k, name := range m.Inputs {
		x := make([]float64, len(rows))
		for i, row := range rows {
			x[i] = d.Inputs[row*len(m.Inputs)+k]
		}
		if slices.Min(x) < slices.Max(x) && used < mostInputs { // That is false of one with blanks.
			all = append(all, statisticsAlong(name, centredRanks(x))...)
			used++
		}
	}
	return all
}

// centredRanks returns the centred rank of each value. Equal values have the same rank.
func centredRanks(x []float64) []float64 {
	sorted, ranks := slices.Sorted(slices.Values(x)), make([]float64, len(x))
	for i, v := range x {
		first, _ := slices.BinarySearch(sorted, v)
		end, _ := slices.BinarySearchFunc(sorted, v, func(other, v float64) int {
			return cmp.Or(cmp.Compare(other, v), -1)
		})
		ranks[i] = float64(first+end-len(x)) / 2
	}
	return ranks
}

// statisticsAlong returns statistics that find what a fit has missed along an input.
func statisticsAlong(input string, ranks []float64) []statistic {
	squares := floats.MulTo(make([]float64, len(ranks)), ranks, ranks)
	along := " along " + fault.Quote(input) + ", as a correlation,"
	return []statistic{
		{"residual_trend", "trend in the residuals of %s" + along, func(r []float64) float64 {
			return stat.Correlation(r, ranks, nil)
		}},
		{"residual_bend", "bend in the residuals of %s" + along, func(r []float64) float64 {
			return stat.Correlation(r, squares, nil)
		}},
		{"residual_fanning", "growth of the residuals of %s" + along, func(r []float64) float64 {
			sizes := make([]float64, len(r))
			for i, v := range r {
				sizes[i] = math.Abs(v)
			}
			return stat.Correlation(sizes, ranks, nil)
		}},
	}
}
