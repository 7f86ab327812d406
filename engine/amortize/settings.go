package amortize

import (
	"cmp"
	"strings"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/forecast/program"
	"github.com/prequel/prequel/engine/formula"
	"github.com/prequel/prequel/engine/simulate"
)

// Settings configure a job that trains. See package settings for the tags.
type Settings struct {
	Formula        string `json:"formula,omitempty" doc:"The model, as text; with simulation_data, its priors. In prequel run, --formula gives it from a file."`
	Simulator      string `json:"simulator,omitempty" enum:"gaussian-mixture,two-moons,sbibm-two-moons,slcp" doc:"A built-in model, in place of a formula."`
	Forecaster     string `json:"forecaster,omitempty" doc:"The name of a program that --forecaster has registered, to simulate with. It takes a step for each row. Its declaration is the formula, unless that is set to give other priors."`
	SimulationData string `json:"simulation_data,omitempty" doc:"The id of a dataset of your own simulations. In prequel run, --simulations stands for it."`

	Method           string  `json:"method" enum:"npe,nple,smc" auto:"npe; nple for a simulator with no likelihood; smc for an indexed model, or where there is a likelihood and no data set is like the simulations" doc:"Learn the posterior; learn the likelihood too; or train nothing, and sample each data set on the model's likelihood."`
	Simulations      int     `json:"simulations" min:"64" max:"1000000" auto:"5,000, or all of yours that are not held out" doc:"The simulations to train on, in each epoch."`
	Fresh            *bool   `json:"fresh" auto:"true if simulations is not set and the model is quick to simulate" doc:"Simulate anew for each epoch."`
	MaxRows          *int    `json:"max_rows" min:"0" max:"1000" auto:"0 if the model has a likelihood, else the rows of the formula or of the longest data set" doc:"Train one network for data sets of up to this many rows, with gaps and with their own inputs. With 0 it serves only those that are just like the formula's."`
	SelfConsistency  float64 `json:"self_consistency" min:"0" max:"1000" default:"1" doc:"The weight of the self-consistency term; 0 is off. It needs a likelihood: the model's under npe, or the learned one under nple."`
	ConsistencyDraws int     `json:"consistency_draws" min:"2" max:"1000" default:"10" doc:"Parameter values over which the term is a variance (K)."`
	WarmUp           float64 `json:"warm_up" min:"0" max:"1" default:"0.5" doc:"The share of the epochs before the term starts."`
	Unlabelled       int     `json:"unlabelled" min:"0" max:"1024" default:"4" doc:"How many of the observed data sets join each batch, in the term alone."`

	Epochs        int      `json:"epochs" min:"1" max:"100000" auto:"enough for 8,000 batches, and from 20 to 200" doc:"Passes over the simulations."`
	Batch         int      `json:"batch" min:"2" max:"4096" default:"64" doc:"Simulations in a step of Adam."`
	Rate          float64  `json:"rate" above:"0" max:"1" default:"0.005" doc:"The learning rate, which falls to zero along a cosine."`
	Dropout       *float64 `json:"dropout" min:"0" max:"0.5" auto:"0.03 up to 1,024 simulations, less in proportion beyond, and 0 with fresh ones" doc:"The share of hidden units that are silenced in the maximum-likelihood terms."`
	Decay         float64  `json:"decay,omitempty" min:"0" max:"10" doc:"The weight decay of AdamW, which can help a network that learns its simulations by heart."`
	EarlyStopping bool     `json:"early_stopping" default:"true" doc:"Keep the weights that did best on held-out simulations, not the last. Fresh simulations need none."`
	Layers        int      `json:"layers" min:"1" max:"32" default:"4" doc:"Coupling layers of a flow, each of which updates every coordinate."`
	Hidden        int      `json:"hidden" min:"2" max:"1024" default:"32" doc:"Units in each of the two hidden layers of a conditioner."`
	Bins          int      `json:"bins" min:"2" max:"64" default:"8" doc:"Bins of a spline."`
	Summary       int      `json:"summary" min:"1" max:"256" default:"16" doc:"Values in the learned summary of exchangeable rows, or of a data set with more values than this."`
	Moments       *bool    `json:"moments" auto:"true" doc:"Add each column's mean and spread over the rows, and their correlations, to that summary."`
	References    int      `json:"references" min:"0" max:"1000" doc:"Fresh data sets on which the draws are compared with the exact posterior, by MMD."`
	Inference

	programs forecast.Programs // may be nil
}

// Inference configures what is done with each observed data set.
type Inference struct {
	Samples int  `json:"samples" min:"100" max:"100000" default:"1000" doc:"Posterior draws for each data set."`
	Refine  bool `json:"refine" default:"true" doc:"Where the model has a likelihood, correct the draws by importance sampling, or else by SMC."`
	Thin    int  `json:"thin" min:"1" max:"1000" auto:"half the parameters, plus 1; or 1 under HMC" doc:"Moves between the particles of SMC."`

	PoolRows     bool `json:"pool_rows" doc:"Take all rows for one data set, as a model with an index does, unless a column named dataset tells them apart."`
	TrustColumns bool `json:"trust_columns" doc:"Take numeric columns for observations even where they look like labels, such as a plate's number or a seed."`
}

// Model returns the priors and, unless the user brings simulations, all the rest.
func (s Settings) Model() (*formula.Model, error) {
	switch {
	case s.Formula+s.Forecaster != "" && s.Simulator != "":
		return nil, fault.Invalidf("formula and simulator each give the model; leave one of them, or the preset, out")
	case s.Forecaster != "":
		return program.Simulator(s.programs, s.Forecaster, s.Formula)
	case s.Simulator != "":
		return simulate.Benchmarks[s.Simulator], nil
	case s.Formula == "":
		return nil, fault.Invalidf("formula: the job needs a model, or the priors of your simulations; " +
			"or choose a preset, such as two-moons")
	}
	return formula.Parse(s.Formula)
}

// fillIn sets the automatic values. isCheap says whether a simulation costs little beside training on it.
func (s *Settings) fillIn(m *formula.Model, isCheap bool) {
	s.Fresh = cmp.Or(s.Fresh, new(isCheap && s.Simulations == 0))
	s.Simulations = cmp.Or(s.Simulations, 5000)
	s.Moments = cmp.Or(s.Moments, new(true))
	s.Epochs = cmp.Or(s.Epochs, min(max(8000*s.Batch/s.Simulations, 20), 200))
	if *s.Fresh {
		s.Dropout = cmp.Or(s.Dropout, new(0.0))
	}
	s.Dropout = cmp.Or(s.Dropout, new(0.03*min(1, 1024/float64(s.Simulations))))
	if usesGradient(m) {
		s.Thin = cmp.Or(s.Thin, 1)
	}
	s.Thin = cmp.Or(s.Thin, len(m.Parameters)/2+1)
}

// firstConsistentEpoch returns the first epoch, from 0, whose loss has the self-consistency term.
func (s Settings) firstConsistentEpoch() int {
	if s.SelfConsistency == 0 {
		return s.Epochs
	}
	return int(s.WarmUp * float64(s.Epochs))
}

// MethodName returns a method's name as the literature writes it, such as SC-NPE.
func MethodName(method string, consistent bool) string {
	if consistent && method != "smc" {
		method = "sc-" + method
	}
	return strings.ToUpper(method)
}
