package assimilate

import (
	"math"
	"slices"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/features"
	"github.com/prequel/prequel/engine/table"
)

// series is one series' columns by role, and how far they reach.
type series struct {
	features.Series
	first, end int   // the targets are observed within the steps [first, end)
	firsts     []int // each target's first observed step
	negatives  []int // each target's first negative step, or -1
	begins     int   // the first step with a value in any role
	knownUntil int   // the first step past the end of some known covariate
}

func seriesOf(data *table.Table, s Settings) []series {
	all := make([]series, len(data.Series))
	add := func(names []string, role func(*series) *[][]float64) {
		for _, name := range names {
			column, _ := data.Column(name) // chooseRoles has checked the names.
			for i := range all {
				*role(&all[i]) = append(*role(&all[i]), data.Series[i].Values(column).Between(0, data.Steps))
			}
		}
	}
	add(s.Targets, func(s *series) *[][]float64 { return &s.Targets })
	add(s.Known, func(s *series) *[][]float64 { return &s.Known })
	add(s.Past, func(s *series) *[][]float64 { return &s.Past })
	for i := range all {
		s := &all[i]
		s.first, s.end, s.knownUntil = math.MaxInt, 0, math.MaxInt
		for _, column := range s.Targets {
			first, end := features.Span(column)
			s.first, s.end, s.firsts = min(s.first, first), max(s.end, end), append(s.firsts, first)
			s.negatives = append(s.negatives, slices.IndexFunc(column, func(v float64) bool { return v < 0 }))
		}
		s.begins = s.first
		for _, column := range slices.Concat(s.Known, s.Past) {
			first, _ := features.Span(column)
			s.begins = min(s.begins, first)
		}
		for _, column := range s.Known {
			_, end := features.Span(column)
			s.knownUntil = min(s.knownUntil, end)
		}
	}
	return all
}

func (j *Job) newEncoder() features.Encoder {
	s := j.Settings
	config := features.Config{
		Window: s.Window, Horizon: s.Horizon, FirstEpisode: min(s.Episode, j.length-s.Holdout), Recurrent: s.Model == "gru",
		Targets: s.Targets, Known: s.Known, Past: s.Past,
		Periods: s.Periods, TrustOutliers: s.TrustOutliers, ClockStep: j.Timeline.ClockStep,
	}
	if s.Model == "unet" {
		return features.NewField(config, j.series[0].Targets, len(j.Grid.Latitudes), len(j.Grid.Longitudes))
	}
	columns := make([]features.Series, len(j.series))
	for i, series := range j.series {
		columns[i] = series.Series
	}
	newEncoder := map[string]func(features.Config, []features.Series) features.Encoder{
		"auto": features.NewAuto, "levels": features.NewLevels, "none": features.NewRaw,
	}[s.Features]
	return newEncoder(config, columns)
}

// listExamples lists every origin with something observed on both sides of it.
func (j *Job) listExamples(encoder features.Encoder) error {
	j.examples, j.episodeEnds = &features.Examples{Encoder: encoder}, []int{0}
	horizon, observed := j.trainedLeads(), 0
	for e := 1; e <= j.Episodes(); e++ {
		from, to := j.StepsOf(e)
		for _, at := range j.origins(from+1-horizon, to+1-horizon, 1) {
			if j.observedLeads(at) == 0 {
				continue
			}
			if observed++; encoder.Trains(at) {
				j.examples.Origins = append(j.examples.Origins, at)
			}
		}
		j.episodeEnds = append(j.episodeEnds, len(j.examples.Origins))
	}
	if observed < FewestSteps/2 {
		return fault.Invalidf("too few rows: only %d forecasts of %s can be checked against observations, and at least %d are needed; add rows, or lower horizon or holdout",
			observed, fault.List(j.Settings.Targets), FewestSteps/2)
	}
	return nil
}

// origins lists the multiples of every in [from, to) at which a series has begun.
func (j *Job) origins(from, to, every int) (all []features.Origin) {
	for step := (max(from, 1) + every - 1) / every * every; step < to; step += every {
		for i := range j.series {
			if step > j.series[i].first {
				all = append(all, features.Origin{Series: i, Step: step})
			}
		}
	}
	return all
}

// observedLeads counts the leads of an origin at which some target is observed.
func (j *Job) observedLeads(at features.Origin) (n int) {
	for step := at.Step; step < at.Step+j.trainedLeads(); step++ {
		if slices.ContainsFunc(j.series[at.Series].Targets, func(column []float64) bool { return features.Observed(features.At(column, step)) }) {
			n++
		}
	}
	return n
}
