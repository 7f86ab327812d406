package query

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"

	"github.com/prequel/prequel/engine/metric"
	"github.com/prequel/prequel/engine/report"
)

// Coefficient summarises the posterior of one weight.
type Coefficient struct {
	Name   string  `json:"name"`
	Mean   float64 `json:"mean"`
	SD     float64 `json:"sd"`
	Low    float64 `json:"q0.05"`
	Median float64 `json:"q0.5"`
	High   float64 `json:"q0.95"`
}

// Coefficients summarises the posterior of every weight after the selected episode.
func (r Results) Coefficients(s report.Selection) ([]Coefficient, error) {
	sample, err := r.Posterior(s)
	if err != nil {
		return nil, err
	}
	draws := slices.Concat(sample.Islands...)
	var all []Coefficient
	values := make([]float64, len(draws))
	for i, name := range sample.Layout.Names() {
		for k, theta := range draws {
			values[k] = float64(theta[i])
		}
		slices.Sort(values)
		mean, sd := stat.MeanStdDev(values, nil)
		all = append(all, Coefficient{
			name, mean, sd, metric.Quantile(values, 0.05), metric.Quantile(values, 0.5), metric.Quantile(values, 0.95),
		})
	}
	return all, nil
}

// ClearestCoefficients returns as many coefficients as a chart can show: those furthest from zero for their
// uncertainty, in the model's order.
func (r Results) ClearestCoefficients(s report.Selection) ([]Coefficient, error) {
	const most = 20
	all, err := r.Coefficients(s)
	// The noise is on another scale.
	all = slices.DeleteFunc(all, func(c Coefficient) bool { return strings.HasPrefix(c.Name, "log_") })
	if len(all) <= most {
		return all, err
	}
	ranked := slices.SortedFunc(slices.Values(all), func(a, b Coefficient) int {
		return cmp.Compare(math.Abs(b.Mean)/b.SD, math.Abs(a.Mean)/a.SD)
	})
	return slices.DeleteFunc(all, func(c Coefficient) bool { return !slices.Contains(ranked[:most], c) }), nil
}
