package smc

import (
	"slices"

	"github.com/prequel/prequel/engine/internal/blob"
)

// StoredIsland is an Island as a checkpoint has it.
type StoredIsland struct {
	// The first release stored Particles, and later ones store Packed.
	Particles   [][]float32
	Packed      blob.Vectors
	LogWeights  []float64
	LogEvidence float64
	Tuning      struct {
		GradientSquares       []float32
		LeapfrogStep          float64
		WalkStep, Reach, Jump float64
	}
	Stages, Forced int
}

// StoreIsland returns the stored form of an island, which shares its particles.
func StoreIsland(is Island) StoredIsland {
	return StoredIsland{
		Packed: is.Particles, LogWeights: is.LogWeights, LogEvidence: is.LogEvidence, Tuning: is.Tuning,
		Stages: is.Stages, Forced: is.Forced,
	}
}

// RestoreIsland is the inverse of StoreIsland.
func RestoreIsland(s StoredIsland) Island {
	return Island{slices.Concat(s.Particles, s.Packed), s.LogWeights, s.LogEvidence, s.Tuning, s.Stages, s.Forced}
}

// StoredStage is a Stage as an episode's record has it.
type StoredStage struct {
	Island, Stage    int
	Temperature, ESS float64
	Forced, Moved    bool
	LogEvidence      float64
	Health           struct {
		Kinetic    float64
		Retries    int
		Acceptance float64
	}
}

// StoreStages returns the stored form of some stages.
func StoreStages(stages []Stage) []StoredStage {
	return blob.Each(stages, func(s Stage) StoredStage {
		stored := StoredStage{
			Island: s.Island, Stage: s.Stage, Temperature: s.Temperature, ESS: s.ESS,
			Forced: s.Forced, Moved: s.Moved, LogEvidence: s.LogEvidence,
		}
		stored.Health.Kinetic = s.Kinetic
		stored.Health.Retries = s.Retries
		stored.Health.Acceptance = s.Acceptance
		return stored
	})
}

// RestoreStages is the inverse of StoreStages.
func RestoreStages(stored []StoredStage) []Stage {
	return blob.Each(stored, func(s StoredStage) Stage {
		return Stage{s.Island, s.Stage, s.Temperature, s.ESS, s.Forced, s.Moved, s.LogEvidence, Health(s.Health)}
	})
}
