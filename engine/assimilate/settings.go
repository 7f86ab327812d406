package assimilate

import (
	"encoding/json"
	"slices"

	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/rival"
	"github.com/prequel/prequel/engine/settings"
	"github.com/prequel/prequel/engine/smc"
)

// Settings configure a job. See package settings for the tags.
type Settings struct {
	Follow bool `json:"follow" doc:"Carry on whenever rows are appended to the dataset, and keep each forecast to be scored. Not with holdout."`
	forecast.Roles
	Horizon       int  `json:"horizon" min:"1" max:"1000" auto:"a natural stretch for the time step, such as 24 hours, 7 days or 12 months; 3 for a grid; less for short series" doc:"Time steps to forecast."`
	AllowNegative bool `json:"allow_negative" doc:"Let a series that has never been negative get negative forecasts."`
	forecast.Meanings

	FindKnown bool `json:"find_known,omitempty" doc:"Take every column that changes over time, and has values after the targets' newest, as known in advance."`

	Planning
	Evaluation

	Model string `json:"model" auto:"program with a forecaster; unet for a whole grid; else learned" doc:"The forecaster: a pool of a pretrained network and experts that learn from the data, a generative recurrent network, a linear one whose coefficients can be read, a generative U-net for fields, or your own model as a formula or a program."`
	// ModelValues are the values of every model's own keys. Each model takes its own, and passes over the rest.
	ModelValues settings.Values `json:"-"`
	// OwnModel, unless it is nil, is a Go program's model, and takes the place of Model and ModelValues.
	OwnModel forecast.Model `json:"-"`
	// Programs, unless it is nil, are the simulators that model=program can name.
	Programs forecast.Programs `json:"-"`
	Periods  []float64         `json:"periods" min:"2" max:"1000000" auto:"the calendar's cycles and one other clear cycle if there is any; for gru and linear, those that fit twice in the data, and the other only without dates" doc:"The lengths of seasonal cycles, in time steps."`

	Schedule
	forecast.Scoring
	Weighing
	smc.Settings
	Comparing
	Asymptotics bool `json:"asymptotics" doc:"After each episode, set the posterior beside its Bernstein-von Mises limit; for the hmc kernel."`
}

// Planning says which sums and quantiles a forecast gives, besides the usual ones.
type Planning struct {
	Groups    [][]string `json:"groups,omitempty" doc:"Lists of key or static columns to sum over. [[], [\"store\"]] adds the series total, store=A, store=B and so on to every forecast."`
	Quantiles []float64  `json:"quantiles,omitempty" min:"0.001" max:"0.999" doc:"Levels to give besides the 19, each as a column such as q0.99."`
	LeadTime  int        `json:"lead_time,omitempty" min:"1" max:"1000" auto:"the horizon" doc:"The time steps that totals.csv sums over."`
	TotalsBy  string     `json:"totals_by,omitempty" enum:"P1D,P1W,P1M,P3M,P1Y" doc:"Give totals.csv a row for each day, week, month, quarter or year of the calendar, with what has been observed of it."`
}

// Evaluation says which past forecasts are kept, and what becomes of rivals.
type Evaluation struct {
	Cutoffs   []string `json:"cutoffs,omitempty" doc:"Times to forecast from for cross_validation.csv. Each is that of the last row that its forecast knows."`
	Windows   int      `json:"windows,omitempty" min:"0" max:"10000" doc:"The number of cutoffs, a horizon apart and up to the end, in place of their times."`
	Combine   bool     `json:"combine,omitempty" doc:"Let each rival's forecasts move the job's own, by the weight that the rival has earned."`
	Surprises string   `json:"surprises,omitempty" enum:"recent,all" doc:"With all, surprises.csv covers the whole history, for any job."`
	// Rivals are the forecasts that were made elsewhere.
	Rivals []rival.Forecast `json:"-"`
}

// Schedule says what is learned when, and which forecasts are written.
type Schedule struct {
	Episode       int   `json:"episode" min:"1" max:"1000000" auto:"100, less for short series; 365 for unet; for formula a twentieth of the steps, up to 1000, or 100 if it follows" doc:"Time steps that are assimilated together."`
	Memory        int   `json:"memory" min:"0" max:"1000000" doc:"Episodes that the posterior remembers, for a process that drifts; 0 is all."`
	Holdout       int   `json:"holdout" min:"0" max:"5000000" doc:"Final time steps that are kept out, and scored after every episode."`
	BacktestEvery int   `json:"backtest_every" min:"1" max:"1000000" auto:"1, or more where the file would be large" doc:"Time steps between the origins in backtest.csv."`
	Paths         int   `json:"paths" min:"1" max:"65536" default:"100" doc:"Joint sample paths in paths.csv, at most forecast_draws."`
	ForecastDraws int   `json:"forecast_draws" min:"64" max:"65536" auto:"1,024, or 256 for unet" doc:"Draws behind each written forecast. Metrics use a quarter as many, and the newest forecast more if a quantile needs them."`
	Spread        Tuned `json:"spread" min:"0.1" max:"10" auto:"for gru, linear and unet, learned from earlier episodes where islands of an approximate kernel are pooled; else 1" doc:"Multiplies the spread of every forecast about its mean."`
}

// Weighing sets the loss against the prior.
type Weighing struct {
	Gamma        Tuned   `json:"gamma" above:"0" max:"1e12" auto:"set for each episode from the losses on earlier ones" doc:"The weight of the loss against the prior."`
	Prior        string  `json:"prior" enum:"normal,student" default:"normal" doc:"The prior of each weight."`
	PriorScale   float64 `json:"prior_scale" min:"0.000001" max:"1000000" default:"1" doc:"Multiplies the prior's scale."`
	PriorFreedom int     `json:"prior_freedom" min:"1" max:"100" default:"4" doc:"Degrees of freedom of the student prior."`
}

// Comparing has the settings of the baselines.
type Comparing struct {
	Baselines     []string `json:"baselines" enum:"naive,climatology,frozen,finetuned,ensemble,offline,enkf,enkf-inflated,wolf" doc:"Other methods to score beside the posterior."`
	FrozenAfter   int      `json:"frozen_after" min:"1" max:"1000000" auto:"a tenth of the episodes" doc:"The episode after which the frozen baseline stops learning."`
	AdamSteps     int      `json:"adam_steps" min:"1" max:"1000000" default:"500" doc:"Steps of the finetuned baseline in each episode. offline takes as many for each episode, up to 100, at once."`
	AdamRate      float64  `json:"adam_rate" above:"0" max:"1" default:"0.003" doc:"Their learning rate, which falls to zero along a cosine."`
	AdamDecay     float64  `json:"adam_decay" min:"0" max:"10" default:"0.03" doc:"Their weight decay."`
	FilterMembers int      `json:"filter_members" min:"10" max:"2000" default:"100" doc:"Members of the Kalman baselines' ensembles."`
}

// HasBaseline reports whether the job scores a baseline.
func (c Comparing) HasBaseline(baseline string) bool { return slices.Contains(c.Baselines, baseline) }

// Tuned is a positive number, or 0 where the job sets it for each episode.
type Tuned float64

// MarshalJSON writes 0 as "auto".
func (t Tuned) MarshalJSON() ([]byte, error) {
	if t == 0 {
		return json.Marshal("auto")
	}
	return json.Marshal(float64(t))
}

// AmendKeys implements settings.Amender.
func (Settings) AmendKeys(keys map[string]*settings.Key) { keys["model"].Enum = modelNames() }

// Keys lists a job's own keys, with the models' keys after "model".
func Keys() []settings.Key {
	own := settings.Keys[Settings]()
	return slices.Insert(own, slices.Index(settings.Names(own), "model")+1, modelKeys()...)
}

// Decode reads the values of the Keys, and passes over any others. It applies no default.
func Decode(values settings.Values) (Settings, error) {
	s, err := settings.Pick[Settings](values)
	if err != nil {
		return s, err
	}
	s.ModelValues, err = settings.Normalise(values, modelKeys())
	return s, err
}

// Values is the inverse of Decode.
func (s Settings) Values() settings.Values { return settings.Merge(settings.Encode(s), s.ModelValues) }
