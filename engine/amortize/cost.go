package amortize

import "github.com/prequel/prequel/engine/formula"

// Seconds of one core for each unit of work, fitted to the runs in docs/limits.md.
const (
	weightSeconds    = 55e-12 // one weight in one row's forward pass
	splineSeconds    = 45e-9
	updateSeconds    = 4e-9 // one weight in one step of Adam
	operationSeconds = 3e-9 // of a formula
	smcStages        = 10
)

// forwardSeconds is the time of all the networks' forward passes on one data set.
func (j *Job) forwardSeconds() float64 {
	a, splines := j.networks, len(j.Model.Parameters)
	weights := a.layout.Size()
	if a.likelihood != nil {
		splines, weights = splines+a.rows*a.width, weights*(1+a.rows)/2
	}
	return weightSeconds*float64(weights) + splineSeconds*float64(splines*j.Settings.Layers)
}

func (j *Job) modelSeconds(d formula.Data) float64 {
	if j.Model.LogLikelihood == nil {
		return 0
	}
	return operationSeconds * float64(j.Model.Operations(d))
}

func (j *Job) samplerSeconds(model float64, samples int) float64 {
	return (model + 3e-7) * float64(smcStages*islands*particlesFor(samples)*(j.Settings.Thin+1))
}

// coreSeconds estimates the whole job's work, if a tenth of the data sets that the network could answer need SMC.
func (j *Job) coreSeconds() (seconds float64) {
	s, model := j.Settings, j.modelSeconds(j.Sets[0])
	for _, d := range j.Sets {
		sampler := j.samplerSeconds(model*float64(d.Rows)/float64(max(1, j.Sets[0].Rows)), s.Samples)
		if j.networks == nil || !j.Model.FitsDesign(d) {
			seconds += sampler
			continue
		}
		seconds += float64(j.proposalCount()) * (j.forwardSeconds() + model)
		if j.refines() {
			seconds += sampler / 10
		}
	}
	if !j.Trains() {
		return seconds
	}
	forward, simulations := j.forwardSeconds(), float64(s.Simulations)
	model = j.modelSeconds(j.Model.Design)
	draw := 3.5 * forward
	if s.Method == "npe" {
		draw += model
	}
	epoch := simulations * (3*forward + updateSeconds*float64(j.networks.layout.Size())/float64(s.Batch))
	term := simulations * float64(s.ConsistencyDraws*(s.Epochs-s.firstConsistentEpoch())) * draw
	diagnostics := testSize*(float64(j.trialDraws())*forward+rankDraws*model) +
		float64(s.References)*j.samplerSeconds(model, 2000)
	return seconds + simulations*model + float64(s.Epochs)*epoch + term + diagnostics
}

// drawBytes estimates the memory of the draws in one step.
func (j *Job) drawBytes() float64 {
	return float64(100+40*len(j.Model.Parameters)) * float64(j.Settings.Samples) * float64(j.SetsInAStep()+20)
}

// HeldBytes estimates the memory of the networks, their workspaces and the simulations.
func (j *Job) HeldBytes() (bytes float64) {
	if j.networks == nil {
		return 0
	}
	s := j.Settings
	weights := float64(j.networks.layout.Size())
	rows := max(drawsAtOnce, float64(validationSize+s.Batch)*float64(s.ConsistencyDraws)/16)
	if j.networks.likelihood != nil {
		rows *= float64(j.networks.rows)
	}
	if j.Trains() {
		bytes += 150*weights + float64(s.Simulations)*(300+32*float64(j.networks.rows*j.networks.width))
	}
	return bytes + 12*weights + float64(j.pool.Size())*rows*40*weights/float64(s.Hidden)
}
