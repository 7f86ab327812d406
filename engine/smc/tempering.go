package smc

import (
	"context"
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
)

// ErrDiverged means that no particle is left with a finite loss.
var ErrDiverged = errors.New("no particle has a finite loss")

// ErrStalled means that the loss is too steep to be tempered in.
var ErrStalled = errors.New("the temperature hardly rises")

// stageLimit ends a run whose temperature would take for ever to reach 1.
const stageLimit = 5000

// Stage reports one step in temperature on one island.
type Stage struct {
	Island      int     `json:"island"`
	Stage       int     `json:"stage"`
	Temperature float64 `json:"temperature"`
	ESS         float64 `json:"ess"`
	// Forced says that the step was longer than the ESS target allows, to keep within MaxStages.
	Forced      bool    `json:"forced"`
	Moved       bool    `json:"moved"`
	LogEvidence float64 `json:"log_evidence"`
	Health
}

// Health is a kernel's report on its move. Each kernel fills in its own part.
type Health struct {
	Kinetic    float64 `json:"kinetic_temperature,omitempty"` // the mean squared momentum; 1 is right
	Retries    int     `json:"retries,omitempty"`             // moves that diverged and were redone with a smaller step
	Acceptance float64 `json:"acceptance,omitempty"`
}

// population is one island's weighted particles.
type population[P any] struct {
	particles   []P
	logWeights  []float64 // normalised
	logEvidence float64
}

// tempering is the loop of every sampler here. It is handed its weighting and its move, and never looks inside a
// particle. Stages are numbered from 1.
type tempering[P any] struct {
	essTarget float64
	// maxStages, unless it is 0, bounds the stages.
	maxStages int
	// losses returns how much each particle's energy rises between the temperatures 0 and 1.
	losses func(ctx context.Context, stage int, particles []P) ([]float64, error)
	// needsMove says whether a stage moves its particles. If it does not, they keep their weights.
	needsMove func(Stage) bool
	// move resamples a stage's particles, and returns as many new ones of equal weight.
	move func(ctx context.Context, stage Stage, from population[P]) ([]P, Health, error)
	// report is called as each stage ends, with the weights that the stage gave before its move.
	report func(stage Stage, logWeights []float64)
}

// run takes a population from the temperature 0 to 1, and leaves its argument as it is.
func (t tempering[P]) run(ctx context.Context, p population[P]) (population[P], error) {
	stage := Stage{LogEvidence: p.logEvidence}
	for stage.Temperature < 1 {
		losses, err := t.losses(ctx, stage.Stage+1, p.particles)
		if err != nil {
			return p, err
		}
		var logWeights []float64
		stage, logWeights, err = t.reweight(stage, p.logWeights, losses)
		if err != nil {
			return p, err
		}
		p = population[P]{p.particles, logWeights, stage.LogEvidence}
		stage.Moved = t.needsMove(stage)
		if stage.Moved {
			p.particles, stage.Health, err = t.move(ctx, stage, p)
			if err != nil {
				return p, err
			}
			p.logWeights = equalLogWeights(len(p.particles))
		}
		t.report(stage, logWeights)
	}
	return p, nil
}

// reweight raises the temperature until the ESS falls to its target share, or further where maxStages
// would be passed otherwise. It returns the stage that this makes, and the particles' new weights.
func (t tempering[P]) reweight(last Stage, logWeights, losses []float64) (Stage, []float64, error) {
	if last.Stage == stageLimit {
		return Stage{}, nil, fmt.Errorf("%w: it is still %.3g after %d stages",
			ErrStalled, last.Temperature, stageLimit)
	}
	survivors := reweighted(logWeights, losses, 0)
	if math.IsInf(floats.Max(survivors), -1) {
		return Stage{}, nil, ErrDiverged
	}

	left := 1 - last.Temperature
	target := t.essTarget * float64(floats.Count(finite, survivors))
	step := largestStep(logWeights, losses, left, target)
	stage := Stage{Stage: last.Stage + 1, Temperature: 1}
	least := left / float64(t.maxStages-last.Stage)
	if t.maxStages > 0 && step < least {
		step, stage.Forced = least, true
	}
	if step < left {
		stage.Temperature = last.Temperature + step
	}
	logWeights = reweighted(logWeights, losses, step)
	gain := floats.LogSumExp(logWeights)
	floats.AddConst(-gain, logWeights)
	stage.ESS = effectiveSize(logWeights)
	stage.LogEvidence = last.LogEvidence + gain
	return stage, logWeights, nil
}
