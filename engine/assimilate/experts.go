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

// summariseExperts is nil unless the forecaster is pooled.
func (j *Job) summariseExperts(s State) (all []ExpertRecord) {
	pooled, ok := j.Forecaster.(forecast.Pooled)
	if !ok {
		return nil
	}
	for k, loss := range pooled.Errors(s.Fit) {
		all = append(all, ExpertRecord{pooled.Experts()[k], loss, make([][]Marginal, len(j.Targets))})
	}
	members := j.Mixture(s, j.Members()).Members
	for target := range j.Targets {
		for _, ahead := range j.WeighedLeads() {
			for k, draws := range pooled.Weights(s.Fit, members, target, ahead) {
				all[k].Weights[target] = append(all[k].Weights[target], MarginalOf(draws))
			}
		}
	}
	return all
}
