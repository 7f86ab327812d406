package control

import (
	"github.com/prequel/prequel/engine/kind"
)

// Hopper is the environment of the preset hopper.
const Hopper = "Hopper-v5"

const noSettingsGiven = "The talk gives no settings. The model, the sampler's settings and the policy learner are " +
	"this project's."

var presets = []kind.Preset{
	{
		Name: "pendulum", Title: "Balancing a pendulum",
		Summary: "The talk's Figures 14 and 15. An agent learns to balance from a handful of falls, beside " +
			"ordinary Thompson sampling and a model-free learner.",
		Departures: []string{noSettingsGiven, "The pendulum is that of Lagoudakis and Parr (2003), taken in " +
			"Euler steps."},
		Values: kind.MustParse(`{"environment": "pendulum"}`),
	},
	{
		Name: "hopper", Title: "Hopper",
		Summary: "The same on a one-legged robot in MuJoCo. It needs Python with Gymnasium, and a server started " +
			"with --environment Hopper-v5.",
		Departures: []string{noSettingsGiven, "The policy is a network, and is trained by soft actor-critic on short " +
			"simulated branches from real states."},
		Values: kind.MustParse(`{"environment": "` + Hopper + `", "learner": "actor-critic", "episodes": 120,
			"random_episodes": 3, "evaluations": 2, "exploration": 0.25, "updates": 6, "hidden": 96}`),
	},
}
