package forecast

import (
	"cmp"
	"context"
	"slices"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/parallel"
	"github.com/prequel/prequel/engine/random"
	"github.com/prequel/prequel/engine/smc"
	"github.com/prequel/prequel/engine/table"
)

// Posterior is the prequential posterior of a simulator's parameters, given one series so far. Set its
// fields before the first Update. It is not safe for concurrent use.
type Posterior struct {
	Simulator Simulator
	// Gamma weighs the loss against the prior. About one over the sd of the noise in a step makes the
	// posterior as wide as Bayes' rule would. The default is 1.
	Gamma float64
	// Size is the size of the sampler. Its zero values give 2 islands of 512 particles.
	Size smc.Size
	Seed random.Key

	values   []float64
	examples int
	updates  int
	islands  []smc.Island
}

// The children of a Posterior's seed.
const (
	priorStream = iota
	noiseStream
	temperStream
	memberStream
	pathStream
)

func (p *Posterior) prepare(values []float64, horizon int) (*Task, *simulated, error) {
	roles := Roles{Targets: []string{"y"}}
	data, err := table.New(table.Numbered(), nil, roles.Targets, table.Series{Numbers: [][]float64{values}})
	if err != nil {
		return nil, nil, err
	}
	task, err := NewTask(data, roles)
	if err != nil {
		return nil, nil, err
	}
	task.Horizon = horizon
	task.AllowNegative = true
	task.Scoring = Scoring{Score: "energy", Beta: 1, Draws: p.Simulator.Advise(task).ScoreDraws}
	forecaster, err := p.Simulator.newForecaster(task)
	return task, forecaster, err
}

// Update takes in the values that come next. NaN is a gap. After an error, the posterior is as it was.
func (p *Posterior) Update(ctx context.Context, values ...float64) error {
	values = slices.Concat(p.values, values)
	task, forecaster, err := p.prepare(values, 1)
	if err != nil {
		return err
	}
	examples := slices.DeleteFunc(task.Origins(0, task.Length, 1), func(at Origin) bool {
		return !table.Observed(values[at.Step]) || !forecaster.Trains(at)
	})
	settings := smc.Settings{Size: p.Size}
	settings.Fill(1, false, true)
	sampler := smc.Sampler{
		Prior: smc.NewPrior(forecaster.Layout().PriorSD(), 0), Loss: forecaster.Loss(examples),
		Kernel: settings.NewKernel(), Size: settings.Size, Pool: parallel.NewPool(0),
		FixedNoise: p.Seed.At(noiseStream),
	}
	islands := p.islands
	if islands == nil {
		islands = sampler.Start(p.Seed.At(priorStream))
	}
	gamma := cmp.Or(p.Gamma, 1)
	plan := smc.Plan{
		Blocks: []smc.Block{
			{To: p.examples, Start: gamma, End: gamma}, {From: p.examples, To: len(examples), End: gamma},
		},
		Key: p.Seed.At(temperStream).At(p.updates),
	}
	islands, _, err = sampler.Temper(ctx, plan, islands, nil)
	if err != nil {
		return err
	}
	p.values = values
	p.examples = len(examples)
	p.updates++
	p.islands = islands
	return nil
}

func (p *Posterior) members() [][]float32 {
	return slices.Concat(smc.EqualDraws(p.islands, p.Seed.At(memberStream))...)
}

// Draws returns each parameter's draws, by its name. They have equal weight, and the same place in each list is one
// joint draw. There are none before the first Update.
func (p *Posterior) Draws() map[string][]float64 {
	draws := map[string][]float64{}
	for _, theta := range p.members() {
		for k, parameter := range p.Simulator.Parameters {
			draws[parameter.Name] = append(draws[parameter.Name], float64(theta[k]))
		}
	}
	return draws
}

// Forecast returns one path for each of the Draws, from the end of the values so far.
func (p *Posterior) Forecast(ctx context.Context, horizon int) (paths Paths, err error) {
	if horizon < 1 || !slices.ContainsFunc(p.values, table.Observed) {
		return paths, fault.Invalidf("a forecast needs a horizon of 1 or more, and an Update with some value")
	}
	_, forecaster, err := p.prepare(p.values, horizon)
	if err != nil {
		return paths, err
	}
	request := Request{
		Mixture: Mixture{Members: p.members(), Spread: 1}, Origins: []Origin{{Step: len(p.values)}}, To: 1,
		DrawsEach: 1, Key: p.Seed.At(pathStream),
	}
	err = forecaster.Draw(ctx, 0, request, func(_ int, drawn Paths) { paths = drawn })
	return paths, err
}
