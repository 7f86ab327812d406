package control

import (
	"slices"
	"strconv"

	"github.com/prequel/prequel/engine/environment"
	"github.com/prequel/prequel/engine/internal/csv"
)

var linearColumns = []string{"method", "action", "feature", "weight"}

func writeLinear(out *csv.Writer, method string, features []string, p Policy) {
	for i, weight := range p.Unscaled() {
		out.Text(method).Integers(i/len(features) + 1).Text(features[i%len(features)]).Numbers(weight).EndRow()
	}
}

func (search) policyColumns() []string { return linearColumns }

func (l search) writePolicy(out *csv.Writer, method string, spec environment.Spec, p Policy) {
	writeLinear(out, method, l.features(spec), p)
}

func (iteration) policyColumns() []string { return linearColumns }

func (l iteration) writePolicy(out *csv.Writer, method string, spec environment.Spec, p Policy) {
	writeLinear(out, method, l.features(spec), p)
}

func (actorCritic) policyColumns() []string {
	return []string{"method", "layer", "unit", "input", "weight"}
}

// writePolicy writes the actor as it takes observations that are not standardised.
func (l actorCritic) writePolicy(out *csv.Writer, method string, spec environment.Spec, p Policy) {
	if p.Networks == nil {
		return
	}
	theta := slices.Clone(p.Networks.Actor)
	rescaleInputs(l.means, theta, p.Scaling, noScaling(spec.Observations))
	for layer, dense := range l.means {
		weights := dense.In(theta)
		for unit := range dense.Cols {
			write := func(input string, weight float32) {
				out.Text(method).Integers(layer+1, unit+1).Plain(input).Weight(weight).EndRow()
			}
			for input := range weights.Rows {
				write(strconv.Itoa(input+1), weights.Row(input)[unit])
			}
			write("constant", dense.Bias.In(theta).Data[unit])
		}
	}
}
