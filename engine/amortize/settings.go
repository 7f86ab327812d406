package amortize

import (
	"cmp"
	"strings"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/formula"
	"github.com/prequel/prequel/engine/simulate"
)

// Settings configure a job that trains. See package settings for the tags.
type Settings struct {
	Formula        string `json:"formula,omitempty" doc:"The model, as text; with simulation_data, its priors. In prequel run, --formula gives it from a file."`
	Simulator      string `json:"simulator,omitempty" enum:"gaussian-mixture,two-moons,sbibm-two-moons,slcp" doc:"A built-in model, in place of a formula."`
	SimulationData string `json:"simulation_data,omitempty" doc:"The id of a dataset of your own simulations. In prequel run, --simulations stands for it."`

	Method           string  `json:"method" enum:"npe,nple,smc" auto:"npe, or smc where no data set is like the simulations" doc:"Learn the posterior; learn the likelihood too; or train nothing, and sample each data set on the model's likelihood."`
	Simulations      int     `json:"simulations" min:"64" max:"1000000" auto:"5,000, or all of yours that are not held out" doc:"The simulations to train on."`
	SelfConsistency  float64 `json:"self_consistency" min:"0" max:"1000" default:"1" doc:"The weight of the self-consistency term; 0 is off. It needs a likelihood: the model's under npe, or the learned one under nple."`
	ConsistencyDraws int     `json:"consistency_draws" min:"2" max:"1000" default:"10" doc:"Parameter values over which the term is a variance (K)."`
	WarmUp           float64 `json:"warm_up" min:"0" max:"1" default:"0.5" doc:"The share of the epochs before the term starts."`
	Unlabelled       int     `json:"unlabelled" min:"0" max:"1024" default:"4" doc:"How many of the observed data sets join each batch, in the term alone."`

	Epochs        int      `json:"epochs" min:"1" max:"100000" auto:"enough for 8,000 batches, and from 20 to 200" doc:"Passes over the simulations."`
	Batch         int      `json:"batch" min:"2" max:"4096" default:"64" doc:"Simulations in a step of Adam."`
	Rate          float64  `json:"rate" above:"0" max:"1" default:"0.005" doc:"The learning rate, which falls to zero along a cosine."`
	Dropout       *float64 `json:"dropout" min:"0" max:"0.5" auto:"0.03 up to 1,024 simulations, and less in proportion beyond" doc:"The share of hidden units that are silenced in the maximum-likelihood terms."`
	EarlyStopping bool     `json:"early_stopping" default:"true" doc:"Keep the weights that did best on held-out simulations, not the last."`
	Layers        int      `json:"layers" min:"1" max:"32" default:"4" doc:"Coupling layers of a flow, each of which updates every coordinate."`
	Hidden        int      `json:"hidden" min:"2" max:"1024" default:"32" doc:"Units in each of the two hidden layers of a conditioner."`
	Bins          int      `json:"bins" min:"2" max:"64" default:"8" doc:"Bins of a spline."`
	Summary       int      `json:"summary" min:"1" max:"256" default:"16" doc:"Values in the learned summary of exchangeable rows, or of a data set with more values than this."`
	References    int      `json:"references" min:"0" max:"1000" doc:"Fresh data sets on which the draws are compared with the exact posterior, by MMD."`
	Inference
}

// Inference configures what is done with each observed data set.
type Inference struct {
	Samples int  `json:"samples" min:"100" max:"100000" default:"1000" doc:"Posterior draws for each data set."`
	Refine  bool `json:"refine" default:"true" doc:"Where the model has a likelihood, correct the draws by importance sampling, or else by SMC."`
	Thin    int  `json:"thin" min:"1" max:"1000" auto:"half the parameters, plus 1" doc:"Metropolis steps between the particles of SMC."`

	TrustColumns bool `json:"trust_columns" doc:"Take numeric columns for observations even where they look like labels, such as a plate's number or a seed."`
}

// Model returns the priors and, unless the user brings simulations, all the rest.
func (s Settings) Model() (*formula.Model, error) {
	switch {
	case s.Formula != "" && s.Simulator != "":
		return nil, fault.Invalidf("formula and simulator each give the model; leave one of them, or the preset, out")
	case s.Simulator != "":
		return simulate.Benchmarks[s.Simulator], nil
	case s.Formula == "":
		return nil, fault.Invalidf("formula: the job needs a model, or the priors of your simulations; " +
			"or choose a preset, such as two-moons")
	}
	return formula.Parse(s.Formula)
}

func (s *Settings) fillIn(parameters int) {
	s.Simulations = cmp.Or(s.Simulations, 5000)
	s.Epochs = cmp.Or(s.Epochs, min(max(8000*s.Batch/s.Simulations, 20), 200))
	s.Dropout = cmp.Or(s.Dropout, new(0.03*min(1, 1024/float64(s.Simulations))))
	s.Thin = cmp.Or(s.Thin, parameters/2+1)
}

// firstConsistentEpoch counts from 0.
func (s Settings) firstConsistentEpoch() int {
	if s.SelfConsistency == 0 {
		return s.Epochs
	}
	return int(s.WarmUp * float64(s.Epochs))
}

// MethodName is as the talk writes it, such as SC-NPE.
func MethodName(method string, consistent bool) string {
	if consistent && method != "smc" {
		method = "sc-" + method
	}
	return strings.ToUpper(method)
}
