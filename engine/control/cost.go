package control

import "slices"

// Cost estimates the job's core-seconds and bytes. Another environment is not started for this, and is taken to be Hopper's size.
func (j *Job) Cost() (seconds, bytes float64) {
	s, spec, realStep := j.Settings, Spec{Observations: 11, Actions: 3, Steps: 1000}, 2e-4
	imagined, startUp := float64(s.SearchSteps*2*s.Directions), 1.0
	if s.Environment == Pendulum {
		spec, realStep, imagined, startUp = new(pendulum).Spec(), 2e-7, 30, 0
	}
	weights, steps := float64(j.dynamics(World{Spec: spec}).layout.Size()), float64(spec.Steps)/2
	forward, particles := 2e-7+weights*4e-11, float64(s.Islands*s.Chains*s.ChainLength)
	sampling := float64(s.MaxStages) * particles * (steps*forward + float64(s.Thin)*(3*float64(s.Batch)*forward+weights*2.5e-9))
	planning := imagined * float64(s.Worlds*s.Starts*s.Horizon) * forward * 0.7
	modelled := float64(len(slices.DeleteFunc(slices.Clone(s.Methods), func(method string) bool { return method == ModelFree })))
	playing := float64(len(s.Methods)) * steps
	const copies = 8 // the state, its checkpoints and their encodings
	return float64(s.Episodes) * (startUp + playing*float64(1+s.Evaluations)*realStep + modelled*(sampling+planning)),
		4 * copies * (modelled*particles*weights + float64(s.Episodes)*playing*float64(2*spec.Observations+spec.Actions+2))
}
