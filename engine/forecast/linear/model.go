// Package linear is the model "linear": a forecast that is linear in its features, plus normal noise.
package linear

import (
	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/forecast/internal/features"
	"github.com/prequel/prequel/engine/forecast/internal/network"
)

// Model is a forecast.Model. See package settings for the tags.
type Model struct{ features.Settings }

// New implements forecast.Model.
func (m *Model) New(task *forecast.Task, threads int) (forecast.Forecaster, error) {
	encoder, err := m.NewEncoder(task, false)
	if err != nil {
		return nil, err
	}
	f, err := network.New(task, network.Design{
		Traits:  forecast.Traits{Name: "linear", OriginsAtOnce: 32},
		Encoder: encoder, Build: newLinear, HasDensity: true,
	}, threads)
	return forecaster{f}, err
}

// forecaster is a network whose weights can be read.
type forecaster struct{ *network.Forecaster }

// Coefficients implements forecast.Readable.
func (f forecaster) Coefficients() []string { return f.Layout().Names() }
