package control

import (
	"context"
	"slices"

	"github.com/prequel/prequel/engine/environment"
)

// spec returns the spec of the job's environment.
func (j *Job) spec(ctx context.Context) (environment.Spec, error) {
	if j.Settings.Environment == environment.Pendulum {
		return new(pendulum).Spec(), nil
	}
	return j.environments.Describe(ctx, j.Settings.Environment)
}

// cost estimates the job's core-seconds and bytes, if episodes last half as long as they can.
func (j *Job) cost(spec environment.Spec) (seconds, bytes float64) {
	s, policy := j.Settings, float64(spec.Actions*(spec.Observations+1))
	realStep := 2e-4 + 2e-6*float64(spec.Observations)
	imagined := float64(s.SearchSteps * 2 * s.Directions)
	startUp := 1.0
	if s.Environment == environment.Pendulum {
		realStep, imagined, startUp = 2e-7, 30, 0
	}
	weights := float64(j.dynamics(World{Spec: spec}).layout.Size())
	steps := float64(spec.Steps) / 2
	played := steps
	if s.Learner == ActorCritic {
		played = float64(s.EpisodeSteps)
	}
	forward := 2e-7 + weights*4e-11
	particles := float64(s.Islands * s.Chains * s.ChainLength)
	sampling := float64(s.MaxStages) * particles *
		(played*forward + float64(s.Thin)*(3*float64(s.Batch)*forward+weights*2.5e-9))
	sampling += float64(s.Islands*s.CarrySteps) * (3*float64(s.Batch)*forward + weights*1e-9)
	planning := imagined * float64(s.Worlds*s.Starts*s.Horizon) * (forward + policy*1e-9) * 0.7
	var round float64 // the most steps that one simulates
	if s.Learner == ActorCritic {
		round = float64(stepsInARound + s.Worlds*branchesAtOnce*min(s.Branch, spec.Steps))
		pass := 1e-7 + float64(newNetworks(spec, s.PolicyHidden).actorLayout.Size())*4e-11
		planning = float64(s.Rounds) * max(stepsInARound, round/2) * (forward + float64(3+6*imaginedPasses)*pass)
	}
	modelled := float64(
		len(slices.DeleteFunc(slices.Clone(s.Methods), func(method string) bool { return method == ModelFree })))
	agents := float64(len(s.Methods))

	const copies = 10 // the state, its checkpoints, their encodings and garbage
	experience := float64(s.Episodes) * agents * played * float64(2*spec.Observations+spec.Actions+2)
	state := 4 * (modelled*particles*weights + experience)
	paths := float64(j.pool.Size()*2*s.Directions*s.Starts) * 16 * float64(4*s.Hidden+6*spec.Observations+
		2*spec.Actions)
	rollouts := 4 * round * float64(spec.Observations+spec.Actions+3)
	acting := agents * (played + steps*float64(s.Evaluations)) * realStep
	return float64(s.Episodes) * (startUp + acting + modelled*(sampling+planning)),
		copies*(state+rollouts) + paths + modelled*float64(2*s.Directions)*policy*32
}
