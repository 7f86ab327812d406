// Package neural is the model "gru": a generative recurrent network, with a linear path beside it.
package neural

import (
	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/forecast/internal/features"
	"github.com/prequel/prequel/engine/forecast/internal/network"
)

// Model is a forecast.Model. See package settings for the tags.
type Model struct {
	features.Settings
	Hidden int `json:"hidden" min:"1" max:"1024" default:"16" doc:"Units in the GRU."`
	Head   int `json:"head" min:"1" max:"1024" default:"16" doc:"Units in the layer after the GRU."`
	Noise  int `json:"noise" min:"0" max:"256" default:"4" doc:"Noise values that enter the layer after the GRU."`
}

// New implements forecast.Model.
func (m *Model) New(task *forecast.Task, threads int) (forecast.Forecaster, error) {
	encoder, err := m.NewEncoder(task, true)
	if err != nil {
		return nil, err
	}
	return network.New(task, network.Design{
		Traits:  forecast.Traits{Name: "gru", OriginsAtOnce: 32},
		Encoder: encoder,
		Build: func(shape network.Shape, noises int) network.Network {
			return newGRU(shape, widths{hidden: m.Hidden, head: m.Head, latent: m.Noise, noises: noises})
		},
	}, threads)
}
