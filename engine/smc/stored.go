package smc

import "github.com/prequel/prequel/engine/internal/blob"

// StoredIsland is an Island as a checkpoint has it.
type StoredIsland struct {
	Particles   [][]float32
	LogWeights  []float64
	LogEvidence float64
	Tuning      struct {
		GradientSquares []float32
		LeapfrogStep    float64
		WalkStep        float64
	}
}

// StoreIslands returns their stored form, which shares their particles.
func StoreIslands(islands []Island) []StoredIsland {
	return blob.Each(islands, func(is Island) StoredIsland {
		return StoredIsland{is.Particles, is.LogWeights, is.LogEvidence, is.Tuning}
	})
}

// RestoreIslands is the inverse of StoreIslands.
func RestoreIslands(stored []StoredIsland) []Island {
	return blob.Each(stored, func(s StoredIsland) Island {
		return Island{s.Particles, s.LogWeights, s.LogEvidence, s.Tuning}
	})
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

// StoreStages returns their stored form.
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
