package rival

import (
	"github.com/prequel/prequel/engine/internal/blob"
	"github.com/prequel/prequel/engine/smc"
)

// StoredForecast is a Forecast as a job's attachment has it. See package blob for the rules.
type StoredForecast struct {
	Rival, Series, Target string
	Cutoff, Time          int64
	Point                 float64
	Levels, Values        []float64
}

// StoreForecast returns the stored form.
func StoreForecast(f Forecast) StoredForecast {
	return StoredForecast{f.Rival, f.Series, f.Target, f.Cutoff, f.Time, f.Point, f.Levels, f.Values}
}

// RestoreForecast is the inverse of StoreForecast.
func RestoreForecast(s StoredForecast) Forecast {
	return Forecast{Subject{s.Rival, s.Series, s.Target, s.Cutoff, s.Time}, s.Point, s.Levels, s.Values}
}

// StoredPosterior is a Posterior as a checkpoint has it.
type StoredPosterior struct {
	Names             []string
	Island            smc.StoredIsland
	Examples, Pending []storedExample
}

type storedExample struct {
	Series, Origin, Lead, Target int
	Median, Spread, Outcome      float64
	Own                          []float64
	Opinions                     []storedOpinion
}

type storedOpinion struct {
	Rival int
	Shift float64
}

// StorePosterior returns nil for one that has met no rival.
func StorePosterior(p Posterior) *StoredPosterior {
	if p.Names == nil {
		return nil
	}
	store := func(x Example) storedExample {
		opinions := blob.Each(x.Opinions, func(o Opinion) storedOpinion { return storedOpinion(o) })
		return storedExample{x.Series, x.Origin, x.Lead, x.Target, x.Median, x.Spread, x.Outcome, x.Own, opinions}
	}
	return &StoredPosterior{
		p.Names, smc.StoreIsland(p.Island), blob.Each(p.Examples, store), blob.Each(p.Pending, store),
	}
}

// RestorePosterior is the inverse of StorePosterior.
func RestorePosterior(s *StoredPosterior) Posterior {
	if s == nil {
		return Posterior{}
	}
	restore := func(x storedExample) Example {
		opinions := blob.Each(x.Opinions, func(o storedOpinion) Opinion { return Opinion(o) })
		return Example{Cell{x.Series, x.Origin, x.Lead, x.Target}, x.Median, x.Spread, x.Own, opinions, x.Outcome}
	}
	return Posterior{
		s.Names, smc.RestoreIsland(s.Island), blob.Each(s.Examples, restore), blob.Each(s.Pending, restore),
	}
}
