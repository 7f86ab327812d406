package control

import (
	"github.com/prequel/prequel/engine/kind"
)

// Hopper is the environment of the preset hopper.
const Hopper = "Hopper-v5"

const noSettingsGiven = "The source gives no settings. The model, the sampler's settings and the policy learner are " +
	"this project's."

var presets = []kind.Preset{
	{
		Name: "pendulum", Title: "Balancing a pendulum",
		Summary: "An agent learns to balance a pole from a handful of falls, beside two rivals that learn in other " +
			"ways.",
		Departures: []string{noSettingsGiven, "The pendulum is that of Lagoudakis and Parr (2003), taken in " +
			"Euler steps."},
		Values: kind.MustParse(`{"environment": "pendulum"}`),
	},
	{
		Name: "hopper", Title: "Hopper",
		Summary: "A one-legged robot learns to hop. It needs Python with Gymnasium and MuJoCo, and a server " +
			"started with --environment Hopper-v5.",
		Departures: []string{noSettingsGiven, "The policy is a network, and is trained by proximal policy " +
			"optimisation on simulated branches from real states.", "Adam carries each island of the model."},
		Values: kind.MustParse(`{"environment": "` + Hopper + `", "learner": "actor-critic", "episodes": 120,
			"random_episodes": 3, "evaluations": 2, "exploration": 0.25, "hidden": 128, "carry_steps": 2000,
			"chains": 1, "thin": 10, "max_stages": 2}`),
	},
}
