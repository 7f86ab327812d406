package amortize

import (
	"math"

	"github.com/prequel/prequel/engine/formula"
)

// These constants are the seconds of one core for each unit of work, fitted to the runs in docs/reference/limits.md.
const (
	weightSeconds    = 55e-12 // one weight in one row's forward pass
	splineSeconds    = 45e-9
	updateSeconds    = 4e-9   // one weight in one step of Adam
	operationSeconds = 3e-9   // of a formula
	checkSeconds     = 200e-6 // of one row's predictive checks and leave-one-out score
	smcStages        = 10
)

// forwardSeconds is the time of all the networks' forward passes on one data set.
func (j *Job) forwardSeconds() float64 {
	a, splines := j.networks, len(j.Model.Parameters)
	weights, rows := a.layout.Size(), a.reader.rowCount()
	if j.maxRows() > 0 {
		const flowsWeights = 4 // in units of a square layer, for each coupling
		square, trained := j.Settings.Hidden*j.Settings.Hidden, min(rows, mostToTrainOn)
		weights += 10 * square * rows
		if a.likelihood != nil {
			splines, weights = splines+trained*a.width, weights+trained*flowsWeights*square*j.Settings.Layers
		}
	} else if a.likelihood != nil {
		splines, weights = splines+rows*a.width, weights*(1+rows)/2
	}
	return weightSeconds*float64(weights) + splineSeconds*float64(splines*j.Settings.Layers)
}

// modelSeconds is the time of a simulation, or of a likelihood.
func (j *Job) modelSeconds(d formula.Data) float64 {
	if j.Model.Simulate == nil {
		return 0
	}
	return operationSeconds * float64(j.Model.Operations(d))
}

// isCheap is true where a simulation costs no more than a few steps of training on it.
func (j *Job) isCheap() bool {
	const mostSeconds = 300e-6
	return j.Model.Simulate != nil && j.Settings.Forecaster == "" && j.modelSeconds(j.typicalDesign()) < mostSeconds
}

func (j *Job) typicalDesign() formula.Data {
	if j.maxRows() > 0 || j.Model.Design.Rows == 0 {
		return j.Sets[0]
	}
	return j.Model.Design
}

func (j *Job) samplerSeconds(model float64, samples int) float64 {
	stages, moves := float64(smcStages), float64(j.Settings.Thin+1)
	if usesGradient(j.Model) {
		root := math.Sqrt(float64(len(j.Model.Parameters)))
		stages, moves = smcStages+root, float64(j.Settings.Thin)*(12+4*math.Sqrt(root))
	}
	return (model + 3e-7) * stages * moves * float64(islands*particlesFor(samples))
}

// coreSeconds estimates the whole job's work, if a tenth of the data sets that the network could answer need SMC.
func (j *Job) coreSeconds() (seconds float64) {
	s, model := j.Settings, j.modelSeconds(j.Sets[0])
	for _, d := range j.Sets {
		own := model * float64(d.Rows) / float64(max(1, j.Sets[0].Rows))
		sampler := j.samplerSeconds(own, s.Samples)
		seconds += fitDraws*(2+centreReplicates)*own + checkSeconds*float64(d.Rows)
		if j.networks == nil || !j.suits(d) {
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
	model = j.modelSeconds(j.typicalDesign())
	draw := 3.5 * forward
	if s.Method == "npe" {
		draw += model
	}
	epoch := simulations * (3*forward + updateSeconds*float64(j.networks.layout.Size())/float64(s.Batch))
	term := simulations * float64(s.ConsistencyDraws*(s.Epochs-s.firstConsistentEpoch())) * draw
	if j.maxRows() > 0 && s.Method == "nple" {
		term /= 4
	}
	if *s.Fresh {
		epoch += simulations * model
	}
	diagnostics := testSize*(float64(j.trialDraws())*forward+rankDraws*model) +
		float64(s.References)*j.samplerSeconds(model, 2000)
	return seconds + simulations*model + float64(s.Epochs)*epoch + term + diagnostics
}

// drawBytes estimates the memory of the draws in one step.
func (j *Job) drawBytes() float64 {
	sets, longest := j.SetsInAStep()+20, 0
	if j.Model.IsIndexed() {
		sets = j.SetsInAStep() + 4
	}
	for _, d := range j.Sets {
		longest = max(longest, len(d.Values))
	}
	checks := 8 * fitDraws * (3 + centreReplicates) * longest * min(j.SetsInAStep(), j.pool.Size())
	return float64(100+40*len(j.Model.Quantities))*float64(j.Settings.Samples)*float64(sets) + float64(checks)
}

// HeldBytes estimates the memory of the networks, their workspaces and the simulations.
func (j *Job) HeldBytes() (bytes float64) {
	if j.networks == nil {
		return 0
	}
	s := j.Settings
	weights := float64(j.networks.layout.Size())
	rows := max(drawsAtOnce, float64(validationSize+s.Batch)*float64(s.ConsistencyDraws)/16)
	if j.maxRows() > 0 { // A row of the summary takes far less than one of a flow.
		rows += float64(validationSize*j.maxRows()) / 50
	} else if j.networks.likelihood != nil {
		rows *= float64(j.networks.reader.rowCount())
	}
	if j.Trains() {
		values := float64(j.networks.reader.rowCount() * j.networks.reader.scaleCount())
		bytes += 150*weights + float64(s.Simulations)*(300+32*values)
	}
	return bytes + 12*weights + float64(j.pool.Size())*rows*40*weights/float64(s.Hidden)
}
