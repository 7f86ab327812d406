package assimilate

import (
	"cmp"
	"math"

	"github.com/prequel/prequel/engine/baseline"
	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/hierarchy"
	"github.com/prequel/prequel/engine/kind"
)

// Seconds of one core for each unit of work, fitted to the runs in docs/reference/limits.md.
const (
	weightSeconds = 2.5e-9  // one weight in one step of a kernel
	DrawSeconds   = 70e-9   // decoding, sorting and scoring one draw of one value
	filterSeconds = 0.6e-6  // one variable of one member of a Kalman baseline, over one step
	rowSeconds    = 5e-6    // storing and writing one row of a table of forecasts
	figureSeconds = 1.0     // drawing all the figures
	numberSeconds = 0.15e-6 // writing one weight of one particle
)

// costing estimates a job from the shapes of its data and its forecaster. It allocates nothing large.
type costing struct {
	Plan
	forecast.Cost
	forecaster  forecast.Forecaster
	parameters  float64
	judgedEvery int
}

func (j *Job) costing() costing {
	return costing{j.Plan, j.Drawer.Cost(), j.Forecaster, float64(j.Forecaster.Layout().Size()), judgedEvery(j)}
}

// Cost estimates the whole job's work, including that of writing its files.
func (j *Job) Cost() kind.Cost {
	c := j.costing()
	return kind.Cost{
		CoreSeconds:  c.Features + c.samplerSeconds() + c.scoringSeconds() + c.baselineSeconds() + c.fileSeconds(),
		WorkingBytes: c.workingBytes(j.Pool.Size()),
		Advice:       j.Settings.adviceOnSize(),
	}
}

// examples is about how many the job learns from.
func (c costing) examples() float64 { return cmp.Or(c.Share, 1) * float64(c.Observations()) }

func (c costing) gradientSeconds(examples float64) float64 {
	seconds := weightSeconds * c.parameters
	if f, ok := c.forecaster.(forecast.Differentiable); ok {
		seconds += examples * f.GradientSeconds()
	}
	return seconds
}

func (c costing) samplerSeconds() float64 {
	s := c.Settings
	episodes, examples := float64(c.Episodes()), c.examples()
	kernelSteps := float64(s.Chains) * float64(s.ChainLength-1) * float64(s.Thin)
	weighing := float64(s.Particles()) * examples / episodes * c.Loss
	// A stage can add to the precision a share that falls with the root of the dimension.
	stagesPerDoubling := math.Sqrt(c.parameters / -math.Log2(s.ESSTarget))

	kernel := s.NewKernel()
	if kernel.Exact() {
		moved := stagesPerDoubling * (examples + 4*examples/episodes)
		if s.Memory > 0 {
			moved = stagesPerDoubling * examples * math.Sqrt(min(float64(s.Memory), episodes))
		}
		stepSeconds := moved * c.Loss
		if kernel.NeedsGradient() {
			stepSeconds = float64(s.Leapfrogs) * c.gradientSeconds(moved)
		}
		return float64(s.Islands) * (kernelSteps*stepSeconds + (episodes+8*stagesPerDoubling)*weighing)
	}
	usualStages := 11 * math.Pow(examples/episodes/100, 0.25) // More examples take more.
	stages := stagesPerDoubling + (episodes-1)*min(float64(s.MaxStages), usualStages)
	if f, ok := c.forecaster.(forecast.Steep); ok {
		stages = float64(f.FirstStages(s.MaxStages)) + (episodes-1)*float64(s.MaxStages)
	}
	if s.Vary == "biases" { // So few weights need about half as many.
		stages /= 2
	}
	const tuningSteps = 6
	gradients := stages*(kernelSteps+tuningSteps) + episodes*float64(*s.CarrySteps)
	return float64(s.Islands) * (stages*weighing + gradients*c.gradientSeconds(float64(s.Batch)))
}

func (c costing) cells() float64 { return float64(c.Horizon * len(c.Targets)) }

// originSeconds is the time of a forecast from one origin.
func (c costing) originSeconds(members, draws int) float64 {
	return c.Origin(members, draws) + DrawSeconds*float64(draws)*c.cells()
}

// judged counts the origins at which a method is scored on some steps after each episode.
func (c costing) judged(steps int) float64 {
	return float64(c.Episodes() * min(mostJudged(c.Task), steps*len(c.Series)))
}

// backtested counts the origins in the backtest.
func (c costing) backtested() float64 {
	return float64(c.Observations()) * (1 - 1/float64(c.Episodes())) / float64(c.Settings.BacktestEvery)
}

// methodSeconds is the time of scoring and backtesting a mixture.
func (c costing) methodSeconds(members, holdoutMembers int) float64 {
	draws := c.Settings.ForecastDraws
	return c.judged(max(c.Episode/c.judgedEvery, 1))*c.originSeconds(members, draws/4) +
		c.judged(c.Holdout)*c.originSeconds(holdoutMembers, draws/4) +
		c.backtested()*c.originSeconds(members, draws)
}

func (c costing) scoringSeconds() float64 {
	seconds := c.methodSeconds(c.Members(), c.holdoutMembers())
	if c.Settings.Gamma == 0 {
		seconds += float64(c.Members()) * c.examples() * c.Loss
	}
	if c.Groupings != nil { // Each member is drawn again, and moved.
		seconds += 1.5 * c.backtested() * c.originSeconds(c.Members(), c.Settings.ForecastDraws)
	}
	if is[forecast.Pretrained](c.forecaster) {
		seconds += c.backtested() * c.originSeconds(1, c.Settings.ForecastDraws)
	}
	further := len(c.Settings.Cutoffs)*len(c.Series) + len(c.Settings.Rivals)/c.Horizon
	if c.Settings.Surprises == "all" {
		further += c.Observations()
	}
	return seconds + float64(further)*c.originSeconds(c.Members(), c.Settings.ForecastDraws)
}

func (c costing) baselineSeconds() (seconds float64) {
	s := c.Settings
	training := float64(s.AdamSteps) * c.gradientSeconds(float64(s.Batch))
	for _, name := range s.Baselines {
		switch name {
		case "offline":
			seconds += float64(min(c.Episodes(), mostOfflineEpisodes)) * training
		case "finetuned":
			seconds += float64(c.Episodes())*training + c.methodSeconds(1, 1)
		case "ensemble":
			seconds += c.samplerSeconds() + c.methodSeconds(s.Islands, s.Islands)
		case "naive", "climatology", "frozen":
			seconds += c.methodSeconds(1, 1)
		default:
			seconds += filterSeconds * float64(len(baseline.NewBank(name))*s.FilterMembers*c.Length*len(c.Targets))
		}
	}
	return seconds
}

func (c costing) fileSeconds() float64 {
	const copies = 2 // Each table is in the bundle too.
	s, series := c.Settings, float64(len(c.Series))
	origins := 2*series*float64(c.DrawsFor(s.Quantiles))/float64(s.ForecastDraws) + float64(c.Holdout)*series
	rows := c.backtested()*c.cells() + float64(c.Holdout*len(c.Targets))*series
	if c.Grid == nil {
		rows += series * c.cells() * float64(s.Paths) / 8 // Those of paths are short.
	}
	tables := origins*c.originSeconds(c.Members(), s.ForecastDraws) + rows*rowSeconds +
		float64(s.Islands*s.Particles())*c.parameters*numberSeconds +
		float64(2*s.AdamSteps)*c.gradientSeconds(float64(s.Batch))
	return figureSeconds + copies*tables
}

// HeldBytes estimates the memory that the job keeps once it has learned or forecast, besides its table.
func (j *Job) HeldBytes() float64 {
	const exampleBytes, summaryBytes = 16, 300
	c := j.costing()
	scratch := float64(j.Pool.Size()) * c.ScratchBytes(j.Settings.Draws)
	newest := summaryBytes*c.cells()*float64(len(j.Series)) + hierarchy.Bytes(j.Task, j.DrawsFor(j.Settings.Quantiles))
	return c.HeldBytes + exampleBytes*c.examples() + scratch + newest
}

// workingBytes estimates the most that an episode or a file takes besides.
func (c costing) workingBytes(threads int) float64 {
	const (
		particleCopies = 7   // before and after a stage, and the checkpoint's encodings
		summaryBytes   = 600 // a row of the backtest, in memory and encoded
		pathBytes      = 32  // a draw of one value, in a thread's working memory
	)
	s := c.Settings
	particles := 4 * particleCopies * float64(s.Islands*s.Particles()) * c.parameters
	paths := float64(threads) * pathBytes * c.cells() * float64(c.DrawsFor(s.Quantiles))
	paths += hierarchy.Bytes(c.Task, s.ForecastDraws)
	backtests := summaryBytes * (c.cells() + 1) * float64(1+len(s.Baselines)) * c.backtested()
	const storedShare = 0.3 // A job with no server keeps every episode's encoded backtest.
	return particles + paths + backtests*(storedShare+1/float64(max(1, c.Episodes()-1)))
}
