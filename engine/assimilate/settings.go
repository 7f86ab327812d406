package assimilate

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/prequel/prequel/engine/dataset"
	"github.com/prequel/prequel/engine/fault"
)

// Settings configure a job. See package settings for the tags.
type Settings struct {
	Targets []string `json:"targets" auto:"every numeric column with no other role" doc:"The columns to forecast."`
	Known   []string `json:"known,omitempty" doc:"Covariates whose values are known in advance."`
	Past    []string `json:"past,omitempty" doc:"Covariates whose values are known up to now."`
	Horizon int      `json:"horizon" min:"1" max:"1000" default:"1" doc:"Time steps to forecast."`

	Model    string `json:"model" enum:"gru,linear" default:"gru" doc:"The forecaster: a generative recurrent network, or a linear one whose coefficients can be read."`
	Features string `json:"features" enum:"levels,none" default:"levels" doc:"What the forecaster sees: lags standardised by the first episode, or lags as they are."`
	Window   int    `json:"window" min:"1" max:"2000" auto:"16, less for short series" doc:"Time steps that the forecaster reads."`
	Hidden   int    `json:"hidden" min:"1" max:"1024" default:"16" doc:"Units in the GRU."`
	Head     int    `json:"head" min:"1" max:"1024" default:"16" doc:"Units in the layer after the GRU."`
	Noise    int    `json:"noise" min:"0" max:"256" default:"4" doc:"Noise values that enter that layer."`

	Episode       int   `json:"episode" min:"1" max:"1000000" auto:"100, less for short series" doc:"Time steps that are assimilated together."`
	Holdout       int   `json:"holdout" min:"0" max:"5000000" doc:"Final time steps that are kept out, and scored after every episode."`
	BacktestEvery int   `json:"backtest_every" min:"1" max:"1000000" auto:"the horizon" doc:"Time steps between the origins in backtest.csv."`
	ForecastDraws int   `json:"forecast_draws" min:"64" max:"65536" default:"1024" doc:"Draws behind each written forecast. Metrics use a quarter as many."`
	Spread        Tuned `json:"spread" min:"0.1" max:"10" auto:"learned from earlier episodes where islands of an approximate kernel are pooled, else 1" doc:"Multiplies the spread of every forecast about its mean."`

	Score        string  `json:"score" enum:"energy,squared" default:"energy" doc:"The loss: the energy score, or half the squared error of a point forecast."`
	Gamma        Tuned   `json:"gamma" above:"0" max:"1e12" auto:"set for each episode from the losses on earlier ones" doc:"The weight of the loss against the prior."`
	Prior        string  `json:"prior" enum:"normal,student" default:"normal" doc:"The prior of each weight."`
	PriorScale   float64 `json:"prior_scale" min:"0.000001" max:"1000000" default:"1" doc:"Multiplies the prior's scale."`
	PriorFreedom int     `json:"prior_freedom" min:"1" max:"100" default:"4" doc:"Degrees of freedom of the student prior."`

	Kernel        string  `json:"kernel" enum:"preconditioned,hmc" auto:"hmc for a linear model of up to 64 parameters, else preconditioned" doc:"How particles move."`
	Islands       int     `json:"islands" min:"1" max:"64" default:"2" doc:"Independent samplers, pooled with equal weight."`
	Chains        int     `json:"chains" min:"1" max:"4096" auto:"4, or 16 for hmc" doc:"Ancestors resampled at each stage (M)."`
	ChainLength   int     `json:"chain_length" min:"2" max:"4096" auto:"8, or 32 for hmc" doc:"States kept from each chain (P). An island has M × P particles."`
	Thin          int     `json:"thin" min:"1" max:"10000" auto:"6, or 1 for hmc" doc:"Kernel steps between kept states."`
	Batch         int     `json:"batch" min:"1" max:"65536" default:"32" doc:"Examples in a mini-batch (B); not for hmc."`
	Draws         int     `json:"draws" min:"2" max:"256" default:"8" doc:"Draws that estimate the energy score (m)."`
	ESSTarget     float64 `json:"ess_target" min:"0.01" max:"0.99" default:"0.5" doc:"The fraction of an island's particles to which each stage lowers the effective sample size."`
	MaxStages     int     `json:"max_stages" min:"1" max:"5000" default:"16" doc:"The most stages in any episode but the first; not for hmc."`
	Friction      float64 `json:"friction" above:"0" max:"2" default:"0.1" doc:"The preconditioned kernel's friction in each step."`
	StepScale     float64 `json:"step_scale" above:"0" max:"10" default:"0.005" doc:"Its squared step, as a fraction of a weight's estimated posterior variance."`
	StepCurvature float64 `json:"step_curvature" above:"0" max:"4" default:"0.25" doc:"Its bound on the squared step times the top curvature."`
	Leapfrogs     int     `json:"leapfrogs" min:"1" max:"1000" default:"3" doc:"Leapfrog steps in one hmc proposal."`
}

// Tuned is a positive number, or 0 where the job sets it for each episode.
type Tuned float64

// MarshalJSON writes 0 as "auto".
func (t Tuned) MarshalJSON() ([]byte, error) {
	if t == 0 {
		return json.Marshal("auto")
	}
	return json.Marshal(float64(t))
}

// chooseTargets fills in the targets, and checks that every named column exists and has one role.
func (s *Settings) chooseTargets(table *dataset.Table) error {
	if len(s.Targets) == 0 {
		s.Targets = slices.DeleteFunc(table.Names(), func(name string) bool {
			return slices.Contains(s.Known, name) || slices.Contains(s.Past, name)
		})
	}
	roles := map[string]string{}
	for i, names := range [][]string{s.Targets, s.Known, s.Past} {
		role := []string{"targets", "known", "past"}[i]
		for _, name := range names {
			if _, err := table.Column(name); err != nil {
				return fault.Invalidf("%s: %v", role, err)
			}
			if other, taken := roles[name]; taken {
				return fault.Invalidf("column %s is in %s and again in %s; give it one role", fault.Quote(name), other, role)
			}
			roles[name] = role
		}
	}
	if len(s.Targets) == 0 {
		return fault.Invalidf("targets: every numeric column is a covariate; leave one to forecast")
	}
	return nil
}

// fewestSteps is the length below which nothing useful can be learned.
const fewestSteps = 20

// fitLength fills in what follows from the number of time steps, and checks that there are enough.
func (s *Settings) fitLength(steps int) error {
	if steps < fewestSteps {
		return fault.Invalidf("too few rows: the targets span %d time steps, and at least %d are needed", steps, fewestSteps)
	}
	training := steps - s.Holdout
	if training < fewestSteps {
		return fault.Invalidf("holdout is %d of %d time steps, which leaves too few rows to learn from; lower it to %d or less", s.Holdout, steps, steps-fewestSteps)
	}
	s.Window = cmp.Or(s.Window, min(16, training/5))
	s.Episode = cmp.Or(s.Episode, min(100, max(10, training/5)))
	s.BacktestEvery = cmp.Or(s.BacktestEvery, s.Horizon)
	if needed := s.Window + s.Horizon + fewestSteps/2; training < needed {
		return fault.Invalidf("too few rows: window %d and horizon %d need %d time steps, and there are %d; lower window or horizon, or add rows",
			s.Window, s.Horizon, needed, training)
	}
	return nil
}

// fitSampler fills in what follows from the number of parameters, and checks that the particles fit in memory.
func (s *Settings) fitSampler(parameters int) error {
	if s.Kernel == "" {
		s.Kernel = "preconditioned"
		if s.Model == "linear" && parameters <= 64 {
			s.Kernel = "hmc"
		}
	}
	if s.Kernel == "hmc" || s.Islands == 1 {
		s.Spread = cmp.Or(s.Spread, 1)
	}
	chains, length, thin := 4, 8, 6
	if s.Kernel == "hmc" {
		chains, length, thin = 16, 32, 1
	}
	s.Chains, s.ChainLength, s.Thin = cmp.Or(s.Chains, chains), cmp.Or(s.ChainLength, length), cmp.Or(s.Thin, thin)
	if particles := s.Islands * s.Chains * s.ChainLength; float64(particles)*float64(parameters) > maxValues {
		return fault.Invalidf("%d particles of %d parameters are more than the limit of %d values; lower islands, chains, chain_length, hidden or head",
			particles, parameters, maxValues)
	}
	return nil
}

// maxValues bounds the floats in the particles, and in the work on any one example.
const maxValues = 50_000_000
