package assimilate

import (
	"math"
	"slices"

	"github.com/prequel/prequel/engine/forecast"
)

// ExpertRecord says how far one expert of a pooled forecaster is believed after an episode.
type ExpertRecord struct {
	Name string
	// Error is its loss on the posterior's examples, over the first expert's. It is NaN until it has any.
	Error float64
	// Weights are by target, and then by the WeighedLeads.
	Weights [][]Marginal
}

// WeighedLeads are those at which the experts' weights are recorded: the first, the last, and one between.
func (p Plan) WeighedLeads() []int {
	return slices.Compact([]int{1, int(math.Round(math.Sqrt(float64(p.Horizon)))), p.Horizon})
}

// summariseExperts is nil unless the forecaster is pooled. Any rivals that it is combined with come last.
func (j *Job) summariseExperts(s State) (all []ExpertRecord) {
	pooled, ok := j.Forecaster.(forecast.Pooled)
	if !ok {
		return nil
	}
	for k, loss := range pooled.Errors(s.Fit) {
		all = append(all, ExpertRecord{pooled.Experts()[k], loss, make([][]Marginal, len(j.Targets))})
	}
	for _, name := range s.Rivals.Names {
		all = append(all, ExpertRecord{name, math.NaN(), make([][]Marginal, len(j.Targets))})
	}
	members := j.Mixture(s, j.Members()).Members
	for target := range j.Targets {
		for _, ahead := range j.WeighedLeads() {
			weights := withRivals(pooled.Weights(s.Fit, members, target, ahead), s.Rivals.Weights(ahead, j.Horizon))
			for k, draws := range weights {
				all[k].Weights[target] = append(all[k].Weights[target], MarginalOf(draws))
			}
		}
	}
	return all
}

// withRivals leaves the experts, draw by draw, the weight that the rivals do not take.
func withRivals(experts, rivals [][]float64) [][]float64 {
	for _, draws := range experts {
		for i := range draws {
			left := 1.0
			for _, theirs := range rivals {
				left -= theirs[i%len(theirs)]
			}
			draws[i] *= left
		}
	}
	return append(experts, rivals...)
}
