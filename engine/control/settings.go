package control

import (
	"cmp"
	"slices"

	"github.com/prequel/prequel/engine/environment"
	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/settings"
	"github.com/prequel/prequel/engine/smc"
)

// These are the methods by which an agent can learn.
const (
	ETS       = "ets"
	Thompson  = "thompson"
	ModelFree = "model-free"
)

// These are the learners, for any environment but the pendulum.
const (
	Search      = "search"
	ActorCritic = "actor-critic"
)

// Settings configure a job. See package settings for the tags.
type Settings struct {
	Environment    string   `json:"environment" default:"pendulum" doc:"pendulum, or a name that the operator has registered with --environment."`
	Methods        []string `json:"methods" enum:"ets,thompson,model-free" auto:"all three" doc:"The agents. The sampler's charts and the posterior are those of the first with a model."`
	Episodes       int      `json:"episodes" min:"1" max:"5000" auto:"20 for the pendulum, else 30" doc:"Real episodes that each agent learns from."`
	RandomEpisodes int      `json:"random_episodes" min:"1" max:"1000" auto:"1 for the pendulum, else 4" doc:"How many of those are random. They fix the model's scaling."`
	Evaluations    int      `json:"evaluations" min:"1" max:"1000" auto:"10 for the pendulum, else 3" doc:"Runs that each reported return is the mean of. No agent learns from them."`
	Exploration    float64  `json:"exploration" min:"0" max:"1" default:"0.1" doc:"Of agents with a model: the share of discrete actions that are random, or the sd of noise on continuous ones. For any actor-critic, the lowest that it may learn that sd to be."`

	Hidden int     `json:"hidden" min:"1" max:"512" auto:"16 for the pendulum, else 64" doc:"Units in each of the model's two hidden layers."`
	Gamma  float64 `json:"gamma" above:"0" max:"1e6" default:"10" doc:"The weight of the loss against the prior."`
	smc.Size
	CarrySteps int `json:"carry_steps" min:"0" max:"100000" doc:"The steps of Adam that carry each island in an episode, in at most 20 passes over the data."`

	Worlds  int `json:"worlds" min:"1" max:"256" default:"8" doc:"Particles over which ets averages a policy's value. thompson does the same work in one."`
	Starts  int `json:"starts" min:"1" max:"64" default:"2" doc:"Paths by which a policy is judged in each world."`
	Horizon int `json:"horizon" min:"1" max:"10000" auto:"200 for the pendulum, else 500" doc:"The most steps in such a path. Too few can make an early end look cheap."`

	Learner string `json:"learner" enum:"search,actor-critic" default:"search" doc:"How a policy is found: a linear one by an evolution strategy, or for continuous actions a network by proximal policy optimisation. The pendulum has a learner of its own."`

	EpisodeSteps int     `json:"episode_steps" min:"0" max:"100000" auto:"500 for actor-critic" doc:"The real steps in each of its episodes, over as many runs as that takes. Under search an episode is one run."`
	Rounds       int     `json:"rounds" min:"1" max:"1000" default:"12" doc:"How often, after each episode, it simulates 12,000 steps or more, and learns from them."`
	PolicyHidden int     `json:"policy_hidden" min:"1" max:"512" default:"64" doc:"Units in each of the two hidden layers of its actor and its critic."`
	Rate         float64 `json:"rate" above:"0" max:"0.3" default:"0.0005" doc:"The learning rate of its actor. That of its critic is three times as high."`
	Branch       int     `json:"branch" min:"1" max:"1000" default:"200" doc:"The most steps that it simulates from a real state."`

	SearchSteps    int     `json:"search_steps" min:"1" max:"10000" default:"20" doc:"Steps of policy search in the worlds, after each episode."`
	SurvivalBonus  float64 `json:"survival_bonus" min:"0" max:"1e6" doc:"Taken off each step's reward as every method learns, so that it does not settle for standing still. Reported returns keep it."`
	Directions     int     `json:"directions" min:"1" max:"256" default:"32" doc:"Directions that each step tries, both ways."`
	SearchNoise    float64 `json:"search_noise" above:"0" max:"10" default:"0.05" doc:"How far it tries each weight."`
	SearchRate     float64 `json:"search_rate" above:"0" max:"10" default:"0.03" doc:"Its step size."`
	RealDirections int     `json:"real_directions" min:"1" max:"256" default:"2" doc:"The directions of model-free, whose every trial takes a real episode."`
	RealNoise      float64 `json:"real_noise" above:"0" max:"10" default:"0.02" doc:"Its search_noise."`
	RealRate       float64 `json:"real_rate" above:"0" max:"10" default:"0.02" doc:"Its search_rate."`
}

// AmendKeys implements settings.Amender. The sampler is much smaller than a forecaster's sampler, since every agent has
// one.
func (Settings) AmendKeys(keys map[string]*settings.Key) {
	for name, value := range map[string]string{"chains": "2", "chain_length": "4", "batch": "64", "max_stages": "5"} {
		keys[name].Default = value
		keys[name].Auto = ""
	}
	for name, most := range map[string]float64{"islands": 16, "chains": 32, "chain_length": 32} {
		keys[name].Max = &most
	}
	keys["thin"].Auto = "20 for the pendulum, else 60"
	keys["batch"].Doc = "Transitions in a mini-batch."
	keys["max_stages"].Doc = "The most stages in an episode; the first has four times as many."
}

func (s *Settings) fill() error {
	fallback := Settings{Episodes: 30, RandomEpisodes: 4, Evaluations: 3, Hidden: 64, Horizon: 500}
	thin := 60
	if s.Environment == environment.Pendulum {
		fallback = Settings{Episodes: 20, RandomEpisodes: 1, Evaluations: 10, Hidden: 16, Horizon: 200}
		thin = 20
	}
	s.Episodes = cmp.Or(s.Episodes, fallback.Episodes)
	s.Evaluations = cmp.Or(s.Evaluations, fallback.Evaluations)
	s.RandomEpisodes = cmp.Or(s.RandomEpisodes, min(s.Episodes, fallback.RandomEpisodes))
	s.Hidden = cmp.Or(s.Hidden, fallback.Hidden)
	s.Thin = cmp.Or(s.Thin, thin)
	s.Horizon = cmp.Or(s.Horizon, fallback.Horizon)
	if s.Learner == ActorCritic {
		s.EpisodeSteps = cmp.Or(s.EpisodeSteps, 500)
	} else if s.EpisodeSteps > 0 {
		return fault.Invalidf("episode_steps is for learner=actor-critic")
	}
	if s.Learner == ActorCritic && s.Environment == environment.Pendulum {
		return fault.Invalidf("learner: the pendulum has its own")
	}
	given := s.Methods
	s.Methods = slices.DeleteFunc([]string{ETS, Thompson, ModelFree}, func(method string) bool {
		return len(given) > 0 && !slices.Contains(given, method)
	})
	if s.RandomEpisodes > s.Episodes {
		return fault.Invalidf("random_episodes is %d, and there are only %d episodes", s.RandomEpisodes, s.Episodes)
	}
	return nil
}

// suit refuses an environment that the learner cannot act in.
func (s *Settings) suit(spec environment.Spec) error {
	if s.Learner == ActorCritic && spec.Discrete {
		return fault.Invalidf("learner: actor-critic needs continuous actions, and those of %s are discrete",
			fault.Quote(s.Environment))
	}
	return nil
}
