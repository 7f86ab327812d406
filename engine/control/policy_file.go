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

// writePolicy has the actor as it takes observations that are not standardised, and only its outputs for the means.
func (l actorCritic) writePolicy(out *csv.Writer, method string, spec environment.Spec, p Policy) {
	if p.Networks == nil {
		return
	}
	theta := slices.Clone(p.Networks.Actor)
	rescaleInputs(l.softNetworks.actor, theta, p.Scaling, noScaling(spec.Observations))
	for layer, dense := range l.softNetworks.actor {
		weights, units := dense.In(theta), dense.Cols
		if layer == len(l.softNetworks.actor)-1 {
			units = spec.Actions
		}
		for unit := range units {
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
