package metric

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// Importance is a Pareto-smoothed importance sample (Vehtari et al. 2024).
type Importance struct {
	Weights []float64 // which sum to 1
	// K is the shape of the weights' tail. Above 0.7, nothing that they give can be trusted.
	K   float64
	ESS float64
	// LogMean is the log of the raw ratios' mean, and Error is its standard error.
	LogMean, Error float64
}

// Smooth returns the smoothed sample, given the logs of some hundreds of ratios, or more, none of them NaN.
func Smooth(logRatios []float64) Importance {
	n, top := len(logRatios), floats.Max(logRatios)
	if math.IsInf(top, 0) {
		return Importance{K: math.Inf(1), LogMean: top, Error: math.NaN()}
	}
	sorted, order := make([]float64, n), make([]int, n)
	for i, log := range logRatios {
		sorted[i] = math.Exp(log - top)
	}
	mean, sd := stat.MeanStdDev(sorted, nil)
	result := Importance{
		Weights: slices.Clone(sorted), LogMean: top + math.Log(mean), Error: sd / mean / math.Sqrt(float64(n)),
	}
	floats.ArgsortStable(sorted, order)

	start := n - int(min(float64(n)/5, 3*math.Sqrt(float64(n))))
	cutoff := sorted[start-1]
	excesses := slices.Clone(sorted[start:])
	floats.AddConst(-cutoff, excesses)
	switch {
	case cutoff > 0.99: // The largest ratios are all but equal.
	case excesses[len(excesses)/4] <= 1e-300:
		result.K = math.Inf(1)
	default:
		var scale float64
		result.K, scale = fitPareto(excesses)
		for i, at := range order[start:] {
			level := (float64(i) + 0.5) / float64(len(excesses))
			result.Weights[at] = min(1, cutoff+scale*math.Expm1(-result.K*math.Log1p(-level))/result.K)
		}
	}
	floats.Scale(1/floats.Sum(result.Weights), result.Weights)
	result.ESS = 1 / floats.Dot(result.Weights, result.Weights)
	return result
}

// fitPareto fits a generalized Pareto distribution to sorted values, by the method of Zhang and
// Stephens (2009), with the shape drawn a little towards 0.5.
func fitPareto(x []float64) (shape, scale float64) {
	n := float64(len(x))
	shapeAt := func(b float64) (k float64) {
		for _, v := range x {
			k += math.Log1p(-b*v) / n
		}
		return k
	}
	candidates := make([]float64, 30+int(math.Sqrt(n)))
	logs := make([]float64, len(candidates))
	for i := range candidates {
		b := 1/x[len(x)-1] + (1-math.Sqrt(float64(len(candidates))/(float64(i)+0.5)))/(3*x[len(x)/4])
		k := shapeAt(b)
		candidates[i] = b
		logs[i] = n * (math.Log(-b/k) - k - 1)
	}
	var b float64
	total := floats.LogSumExp(logs)
	for i, log := range logs {
		b += candidates[i] * math.Exp(log-total)
	}
	k := shapeAt(b)
	return (n*k + 5) / (n + 10), -k / b
}
