package assimilate

import (
	"math"

	"github.com/prequel/prequel/engine/model"
)

// Seconds of one core for each unit of work, fitted to the runs in docs/limits.md.
const (
	productSeconds = 18e-12  // a multiplication and its addition
	floatSeconds   = 0.22e-9 // all else that a forward pass does to one float of its footprint
	exampleSeconds = 60e-9
	weightSeconds  = 2.5e-9 // one weight in one step of a kernel
	drawSeconds    = 70e-9  // decoding, sorting and scoring one draw of one value
	filterSeconds  = 5e-6   // one member of a Kalman baseline over one step
	backwardFactor = 2.7    // a gradient against a forward pass
)

// forwardSeconds is the time of one example's forward pass.
func (j *Job) forwardSeconds(draws int) float64 {
	return exampleSeconds + productSeconds*float64(j.forecaster.Products(draws)) + floatSeconds*float64(j.forecaster.Footprint(draws))
}

// CoreSeconds estimates the whole job's work.
func (j *Job) CoreSeconds() float64 {
	return j.samplerSeconds() + j.scoringSeconds() + j.baselineSeconds()
}

func (j *Job) gradientSeconds(examples float64) float64 {
	return examples*backwardFactor*j.forwardSeconds(j.runners[0].Draws) + weightSeconds*float64(j.layout.Size())
}

func (j *Job) samplerSeconds() float64 {
	s, episodes, examples := j.Settings, float64(j.Episodes()), float64(len(j.examples.Origins))
	steps := float64(s.Chains) * float64(s.ChainLength-1) * float64(s.Thin)
	weighting := float64(s.Chains*s.ChainLength) * examples / episodes * j.forwardSeconds(j.runners[0].Draws)
	// A stage can add to the precision a share that falls with the root of the dimension.
	stagesPerDoubling := math.Sqrt(float64(j.layout.Size()) / -math.Log2(s.ESSTarget))
	if s.Kernel == "hmc" {
		moved := stagesPerDoubling * (examples + 4*examples/episodes)
		if s.Memory > 0 {
			moved = stagesPerDoubling * examples * math.Sqrt(min(float64(s.Memory), episodes))
		}
		return float64(s.Islands) * (steps*float64(s.Leapfrogs)*j.gradientSeconds(moved) + (episodes+8*stagesPerDoubling)*weighting)
	}
	stages := stagesPerDoubling + (episodes-1)*min(float64(s.MaxStages), 14)
	if s.Model == "unet" {
		stages = (episodes + 2) * float64(s.MaxStages)
	}
	return float64(s.Islands) * stages * (weighting + (steps+6)*j.gradientSeconds(float64(s.Batch)))
}

// originSeconds is the time of a forecast from one origin.
func (j *Job) originSeconds(members, draws int) float64 {
	forward := float64(members) * j.forwardSeconds(max(1, draws/members))
	if j.trainedLeads() < j.Settings.Horizon {
		forward = float64(draws*j.Settings.Horizon) * j.forwardSeconds(1)
	}
	return forward + drawSeconds*float64(draws*j.Settings.Horizon*len(j.Settings.Targets))
}

// judgedOrigins counts those at which a method is scored, over all episodes.
func (j *Job) judgedOrigins() float64 {
	most := j.mostJudged()
	return float64(j.Episodes() * (min(most, j.Settings.Episode*len(j.series)) + min(most, j.Settings.Holdout*len(j.series))))
}

func (j *Job) backtestOrigins() float64 {
	return float64(j.length*len(j.series)) / float64(j.Settings.BacktestEvery)
}

func (j *Job) scoringSeconds() float64 {
	draws := j.Settings.ForecastDraws
	return j.judgedOrigins()*j.originSeconds(j.holdoutMembers(), draws/4) + j.backtestOrigins()*j.originSeconds(j.members(), draws)
}

func (j *Job) baselineSeconds() (seconds float64) {
	s := j.Settings
	for _, name := range s.Baselines {
		if _, isFilter := filterBanks[name]; isFilter {
			seconds += filterSeconds * float64(len(newBank(name))*s.FilterMembers*j.length*len(s.Targets)) / 8
			continue
		}
		if name == "finetuned" || name == "offline" {
			seconds += float64(j.Episodes()*s.AdamSteps) * j.gradientSeconds(float64(s.Batch))
		}
		if name != "offline" {
			seconds += j.judgedOrigins() * j.originSeconds(1, s.ForecastDraws/4)
			seconds += j.backtestOrigins() * j.originSeconds(1, s.ForecastDraws)
		}
	}
	return seconds
}

// Bytes estimates the most memory that the job holds at once, besides its table.
func (j *Job) Bytes() float64 {
	const (
		particleCopies = 14  // before and after a stage, the checkpoint's encodings, and garbage
		stepBytes      = 100 // the features and the example of one column at one step
		forecastBytes  = 600 // a row of the backtest, in memory and encoded
	)
	s := j.Settings
	particles := 4 * particleCopies * float64(s.Islands*s.Chains*s.ChainLength) * float64(j.layout.Size())
	columns := stepBytes * float64(j.length*len(j.series)) * float64(len(s.Targets)+len(s.Known)+len(s.Past))
	cells := float64(s.Horizon * len(s.Targets))
	scratch := float64(j.pool.Size()) * (16*float64(j.forecaster.Footprint(s.Draws)) + 32*cells*float64(s.ForecastDraws))
	backtests := forecastBytes * cells * float64(1+len(s.Baselines)) * j.backtestOrigins() / float64(j.Episodes())
	return model.CacheBytes + particles + columns + scratch + backtests
}
