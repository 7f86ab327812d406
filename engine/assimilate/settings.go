package assimilate

import "encoding/json"

// Settings configure a job. See package settings for the tags.
type Settings struct {
	Targets       []string `json:"targets" auto:"every numeric column that varies, has no other role and does not run ahead of the others" doc:"The columns to forecast."`
	Known         []string `json:"known,omitempty" auto:"none if targets are given, else the columns that run ahead of the others in trailing rows" doc:"Covariates whose values are known in advance."`
	Past          []string `json:"past,omitempty" doc:"Covariates whose values are known up to now."`
	Horizon       int      `json:"horizon" min:"1" max:"1000" auto:"a natural stretch for the time step, such as 24 hours, 7 days or 12 months; 3 for a grid; less for short series" doc:"Time steps to forecast."`
	AllowNegative bool     `json:"allow_negative" doc:"Let a series that has never been negative get negative forecasts."`

	Model         string    `json:"model" enum:"gru,linear,unet" auto:"unet for a whole grid, else gru" doc:"The forecaster: a generative recurrent network, a linear one whose coefficients can be read, or a generative U-net for fields."`
	Features      string    `json:"features" enum:"auto,levels,none" default:"auto" doc:"What the forecaster sees: scaled changes, seasons and the calendar; lags standardised by the first episode; or lags as they are."`
	Periods       []float64 `json:"periods" min:"2" max:"1000000" auto:"the calendar's cycles that fit twice in the data, or without dates one clear cycle if there is any" doc:"The lengths of seasonal cycles, in time steps, for auto features."`
	TrustOutliers bool      `json:"trust_outliers" doc:"Under auto features, believe at once a reading that jumps ten times further than any before it."`
	Window        int       `json:"window" min:"1" max:"2000" auto:"16, less for short series; 3 for unet" doc:"Time steps that the forecaster reads."`
	Hidden        int       `json:"hidden" min:"1" max:"1024" default:"16" doc:"Units in the GRU, or channels in the U-net at full resolution."`
	Head          int       `json:"head" min:"1" max:"1024" default:"16" doc:"Units in the layer after the GRU."`
	Noise         int       `json:"noise" min:"0" max:"256" default:"4" doc:"Noise values that enter that layer, or channels of noise at each of the U-net's coarser levels."`

	Episode       int   `json:"episode" min:"1" max:"1000000" auto:"100, less for short series; 365 for unet" doc:"Time steps that are assimilated together."`
	Memory        int   `json:"memory" min:"0" max:"1000000" doc:"Episodes that the posterior remembers, for a process that drifts; 0 is all."`
	Holdout       int   `json:"holdout" min:"0" max:"5000000" doc:"Final time steps that are kept out, and scored after every episode."`
	BacktestEvery int   `json:"backtest_every" min:"1" max:"1000000" auto:"1, or up to the horizon where the file would be large" doc:"Time steps between the origins in backtest.csv."`
	Paths         int   `json:"paths" min:"1" max:"65536" default:"100" doc:"Joint sample paths in paths.csv, at most forecast_draws."`
	ForecastDraws int   `json:"forecast_draws" min:"64" max:"65536" auto:"1,024, or 256 for unet" doc:"Draws behind each written forecast. Metrics use a quarter as many."`
	Spread        Tuned `json:"spread" min:"0.1" max:"10" auto:"learned from earlier episodes where islands of an approximate kernel are pooled, else 1" doc:"Multiplies the spread of every forecast about its mean."`

	Score        string  `json:"score" enum:"energy,kernel,variogram,squared,log" default:"energy" doc:"The loss. squared makes a point forecaster, and log is for the linear model."`
	Beta         float64 `json:"beta" min:"0.1" max:"1.9" default:"1" doc:"The power of the distances in the energy score."`
	Bandwidth    float64 `json:"bandwidth" above:"0" max:"1e12" auto:"the square root of the number of targets" doc:"The width of the kernel score's Gaussian, in the features' units."`
	Patch        int     `json:"patch" min:"0" max:"256" doc:"For a grid: the side, in cells, of the patches over which the energy score is summed; 0 scores whole fields."`
	Texture      float64 `json:"texture" min:"0" max:"100" default:"1" doc:"For a grid under the energy score: the weight of the same score of the differences between neighbouring cells."`
	EnergyWeight float64 `json:"energy_weight" min:"0" max:"1000" default:"1" doc:"The weight of the energy score that is added to the variogram score, which alone cannot place a forecast."`
	TotalWeight  float64 `json:"total_weight" min:"0" max:"100" default:"0.5" doc:"The weight of the score of a path's mean, which trains how its leads depend on each other."`
	Gamma        Tuned   `json:"gamma" above:"0" max:"1e12" auto:"set for each episode from the losses on earlier ones" doc:"The weight of the loss against the prior."`
	Prior        string  `json:"prior" enum:"normal,student" default:"normal" doc:"The prior of each weight."`
	PriorScale   float64 `json:"prior_scale" min:"0.000001" max:"1000000" default:"1" doc:"Multiplies the prior's scale."`
	PriorFreedom int     `json:"prior_freedom" min:"1" max:"100" default:"4" doc:"Degrees of freedom of the student prior."`

	Kernel        string  `json:"kernel" enum:"preconditioned,hmc,santa" auto:"hmc for a linear model of up to 64 parameters, else preconditioned" doc:"How particles move."`
	Islands       int     `json:"islands" min:"1" max:"64" default:"2" doc:"Independent samplers, pooled with equal weight."`
	Chains        int     `json:"chains" min:"1" max:"4096" auto:"2; 4 for santa; 16 for hmc; 1 for unet" doc:"Ancestors resampled at each stage (M)."`
	ChainLength   int     `json:"chain_length" min:"2" max:"4096" auto:"16; 8 for santa and unet; 32 for hmc" doc:"States kept from each chain (P). An island has M × P particles."`
	Thin          int     `json:"thin" min:"1" max:"10000" auto:"3; 6 for santa; 1 for hmc; up to 50 for unet" doc:"Kernel steps between kept states."`
	Batch         int     `json:"batch" min:"1" max:"65536" auto:"32, or 8 for unet" doc:"Examples in a mini-batch (B); not for hmc."`
	Draws         int     `json:"draws" min:"2" max:"256" auto:"8, or 4 beyond horizon 1; 2 for unet" doc:"Draws that estimate the energy score (m)."`
	ESSTarget     float64 `json:"ess_target" min:"0.01" max:"0.99" default:"0.5" doc:"The fraction of an island's particles to which each stage lowers the effective sample size."`
	MaxStages     int     `json:"max_stages" min:"1" max:"5000" auto:"16, or 6 for unet" doc:"The most stages in any episode but the first, which under unet has three times as many; not for hmc."`
	Friction      float64 `json:"friction" above:"0" max:"2" default:"0.1" doc:"The preconditioned kernel's friction in each step."`
	StepScale     float64 `json:"step_scale" above:"0" max:"10" default:"0.005" doc:"Its squared step, as a fraction of a weight's estimated posterior variance."`
	StepCurvature float64 `json:"step_curvature" above:"0" max:"4" default:"0.25" doc:"Its bound on the squared step times the top curvature."`
	Leapfrogs     int     `json:"leapfrogs" min:"1" max:"1000" default:"3" doc:"Leapfrog steps in one hmc proposal."`
	SantaRate     float64 `json:"santa_rate" above:"0" max:"1" default:"1e-8" doc:"The santa kernel's learning rate, eta."`

	Baselines     []string `json:"baselines" enum:"naive,climatology,frozen,finetuned,offline,enkf,enkf-inflated,wolf" doc:"Other methods to score beside the posterior."`
	FrozenAfter   int      `json:"frozen_after" min:"1" max:"1000000" auto:"a tenth of the episodes" doc:"The episode after which the frozen baseline stops learning."`
	AdamSteps     int      `json:"adam_steps" min:"1" max:"1000000" default:"500" doc:"Steps of the finetuned baseline in each episode. offline takes as many for each episode, up to 100, at once."`
	AdamRate      float64  `json:"adam_rate" above:"0" max:"1" default:"0.003" doc:"Their learning rate, which falls to zero along a cosine."`
	AdamDecay     float64  `json:"adam_decay" min:"0" max:"10" default:"0.03" doc:"Their weight decay."`
	FilterMembers int      `json:"filter_members" min:"10" max:"2000" default:"100" doc:"Members of the Kalman baselines' ensembles."`
	Asymptotics   bool     `json:"asymptotics" doc:"After each episode, set the posterior beside its Bernstein-von Mises limit; for the hmc kernel."`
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
