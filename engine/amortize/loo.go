package amortize

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/prequel/prequel/engine/formula"
	"github.com/prequel/prequel/engine/metric"
)

// LeaveOneOut is how well a model foretells each row of a data set from the others, by Pareto-smoothed importance
// sampling (Vehtari, Gelman and Gabry 2017). It is NaN with no likelihood, or with one row.
type LeaveOneOut struct {
	Score    metric.Value `json:"elpd" doc:"The sum over the rows of the log predictive density. Higher is better."`
	Error    metric.Value `json:"standard_error" doc:"From the spread of the rows' scores."`
	Doubtful int          `json:"doubtful_rows" doc:"Those whose Pareto k is above 0.7, and whose scores are likely too high."`

	// rows has the score of each row that has a value, in the file's order. It is stored apart.
	rows []float64
}

var noLeaveOneOut = LeaveOneOut{Score: metric.Value(math.NaN()), Error: metric.Value(math.NaN())}

func leaveOneOut(m *formula.Model, d formula.Data, draws Draws, verdict string) LeaveOneOut {
	const mostDraws = 1000
	rows := rowsInFileOrder(d)
	if m.RowLogLikelihoods == nil || len(rows) < 2 || verdict == Unreliable {
		return noLeaveOneOut
	}
	var byDraw [][]float64
	for _, theta := range spaced(draws, min(len(draws), mostDraws)) {
		byDraw = append(byDraw, m.RowLogLikelihoods(theta, d))
	}
	var l LeaveOneOut
	for _, row := range rows {
		logs := column(byDraw, row)
		smoothed := metric.Smooth(floats.ScaleTo(make([]float64, len(logs)), -1, logs))
		if smoothed.Weights == nil { // An uncorrected draw is impossible.
			return noLeaveOneOut
		}
		if smoothed.K > worstK && smoothed.ESS < 0.9*float64(len(logs)) {
			l.Doubtful++
		}
		for i, weight := range smoothed.Weights {
			logs[i] += math.Log(weight)
		}
		l.rows = append(l.rows, floats.LogSumExp(logs))
	}
	l.Score, l.Error = sumWithError(l.rows)
	return l
}

// sumWithError returns the sum of some terms, and its standard error if they are independent.
func sumWithError(terms []float64) (sum, standardError metric.Value) {
	return metric.Value(floats.Sum(terms)), metric.Value(stat.StdDev(terms, nil) * math.Sqrt(float64(len(terms))))
}

// rowsInFileOrder lists the rows that have a value. One model may have sorted them by time, and another not.
func rowsInFileOrder(d formula.Data) []int {
	rows := rowsWithValues(d)
	if d.FileRows != nil {
		slices.SortFunc(rows, func(a, b int) int { return d.FileRows[a] - d.FileRows[b] })
	}
	return rows
}

// digestsOf returns two digests that identify a data set by its observed values, whatever the order of their columns:
// one with the rows in the file's order, and one whatever their order.
func digestsOf(d formula.Data) (ordered, unordered string) {
	var rows [][]float64
	for _, row := range rowsInFileOrder(d) {
		values := slices.DeleteFunc(slices.Clone(part(d.Values, row, d.Rows)), math.IsNaN)
		slices.Sort(values)
		rows = append(rows, values)
	}
	digest := func() string {
		sum := sha256.New()
		_ = binary.Write(sum, binary.LittleEndian, slices.Concat(rows...)) // A hash takes any bytes.
		return fmt.Sprintf("%.8x", sum.Sum(nil))
	}
	ordered = digest()
	slices.SortFunc(rows, slices.Compare)
	return ordered, digest()
}
