// Package features decides what the networks for series see of a series, and in what units they answer.
package features

import (
	"cmp"
	"math"
	"sync"

	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/forecast/internal/network"
	"github.com/prequel/prequel/engine/table"
)

// Settings choose the features. See package settings for the tags.
type Settings struct {
	Features      string `json:"features" enum:"auto,levels,none" default:"auto" doc:"What the forecaster sees: scaled changes, seasons and the calendar; lags standardised by the first episode; or lags as they are. For unet, auto gives each cell its own climate, and levels gives all one scale."`
	TrustOutliers bool   `json:"trust_outliers" doc:"Under auto features, believe at once a reading that jumps ten times further than any before it."`
	Window        int    `json:"window" min:"1" max:"2000" auto:"16, less for short series" doc:"Time steps that the forecaster reads."`
}

// Suits implements forecast.Model.
func (*Settings) Suits(*forecast.Task) error { return nil }

// Advise implements forecast.Model.
func (s *Settings) Advise(*forecast.Task) (advice forecast.Advice) {
	if s.Features != "auto" {
		advice.Periods = []float64{}
	}
	return advice
}

// NewEncoder fills in the window. A recurrent network reads it step by step, and any other all at once.
func (s *Settings) NewEncoder(task *forecast.Task, recurrent bool) (network.Encoder, error) {
	s.Window = cmp.Or(s.Window, min(16, task.Training()/5))
	if err := network.CheckWindow(task, s.Window); err != nil {
		return nil, err
	}
	c := config{Task: task, Settings: *s, recurrent: recurrent, firstEpisode: min(task.Episode, task.Training())}
	switch s.Features {
	case "levels":
		return newLags(c, func(column []float64) forecast.Units {
			return firstEpisodeUnits(column, c.firstEpisode)
		}), nil
	case "none":
		return newLags(c, func([]float64) forecast.Units { return forecast.Units{Scale: 1} }), nil
	}
	return newAuto(c), nil
}

// config is what all encoders need to know.
type config struct {
	*forecast.Task
	Settings
	recurrent    bool
	firstEpisode int // its length
}

// everyStep returns some columns over the whole timeline.
func (c config) everyStep(columns []table.Values) (all [][]float64) {
	for _, values := range columns {
		all = append(all, values.Between(0, c.Steps))
	}
	return all
}

// forEachSeries returns functions that each prepare one series, when they are first called.
func forEachSeries[T any](c config, prepare func(forecast.Series) *T) []func() *T {
	all := make([]func() *T, len(c.Series))
	for i := range all {
		all[i] = sync.OnceValue(func() *T { return prepare(c.Series[i]) })
	}
	return all
}

// valueAt returns NaN beyond the column's end.
func valueAt(column []float64, step int) float64 {
	if step >= len(column) {
		return math.NaN()
	}
	return column[step]
}

// position tells a head that is shared by the leads which one it is forecasting.
func position(lead, horizon int) (ramp, decay float32) {
	return 2*float32(lead)/float32(horizon-1) - 1, 2/float32(lead+1) - 1
}
