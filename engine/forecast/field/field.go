// Package field is the model "unet": a generative U-net that forecasts a whole grid. It learns one step
// ahead, and gets further by feeding its draws back in.
package field

import (
	"cmp"
	"context"
	"slices"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/forecast/internal/network"
	"github.com/prequel/prequel/engine/internal/simd"
	"github.com/prequel/prequel/engine/smc"
)

// Model is a forecast.Model. See package settings for the tags.
type Model struct {
	Features string `json:"features" default:"auto"`
	Window   int    `json:"window" min:"1" max:"2000" auto:"3"`
	Hidden   int    `json:"hidden" min:"1" max:"1024" default:"16" doc:"For unet, channels at full resolution."`
	Noise    int    `json:"noise" min:"0" max:"256" default:"4" doc:"For unet, channels of noise at each coarser level."`
	Wrap     bool   `json:"wrap" default:"true" doc:"For unet, let a grid that circles the globe join up at its edges."`
}

// Suits implements forecast.Model.
func (*Model) Suits(task *forecast.Task) error {
	if task.Grid == nil {
		return fault.Invalidf("model unet is for a whole grid: a NetCDF file, " +
			"or a table with columns time, lat, lon and a value")
	}
	return nil
}

// Advise implements forecast.Model. If particles differ in all of so many weights, one takes nearly all the weight
// at each stage, so the work then goes into one long chain.
func (*Model) Advise(task *forecast.Task) forecast.Advice {
	const mostBacktestRows = 250_000
	episode := cmp.Or(task.Episode, min(365, max(10, (task.Training()+4)/5)))
	rows := task.Training() * len(task.Targets) * task.Horizon
	return forecast.Advice{
		Episode: episode, BacktestEvery: max(task.Horizon, rows/mostBacktestRows) | 1,
		Periods: weatherCycles(task), ScoreDraws: 2, ForecastDraws: 256,
		Sampler:    smc.Size{Chains: 1, ChainLength: 8, Thin: min(50, max(5, episode/7)), Batch: 8, MaxStages: 6},
		CarrySteps: min(1200, 10*episode), ShiftedSampler: smc.Size{Thin: 3, MaxStages: 12},
	}
}

// weatherCycles are the year, and the day if the steps are shorter, but not the week.
func weatherCycles(task *forecast.Task) []float64 {
	cycles := task.Timeline.Cycles()
	return slices.DeleteFunc(append([]float64{}, cycles...), func(cycle float64) bool {
		days := 365.25 * cycle / cycles[len(cycles)-1]
		return days < 0.9 || days > 1.1 && days < 365 || cycle > float64(task.Training())
	})
}

// New implements forecast.Model.
func (m *Model) New(task *forecast.Task, threads int) (forecast.Forecaster, error) {
	if m.Features == "none" {
		return nil, fault.Invalidf("features: model unet scales its fields, by auto or by levels")
	}
	m.Window = cmp.Or(m.Window, 3)
	if err := network.CheckWindow(task, m.Window); err != nil {
		return nil, err
	}
	encoder := newEncoder(task, m)
	oneStep, err := network.New(task, network.Design{
		Traits:  forecast.Traits{Name: "unet", OriginsAtOnce: 1},
		Encoder: encoder,
		Build: func(shape network.Shape, noises int) network.Network {
			return newUNet(shape, widths{m.Hidden, m.Noise, noises, encoder.noiseOffset()})
		},
	}, threads)
	if task.Horizon == 1 {
		return forecaster{oneStep}, err
	}
	return rolling{forecaster{oneStep}, encoder}, err
}

// forecaster is a U-net that sees one step ahead.
type forecaster struct{ *network.Forecaster }

// FirstStages implements forecast.Steep.
func (forecaster) FirstStages(later int) int { return 3 * later }

// rolling forecasts several steps by a network that sees one ahead.
type rolling struct {
	forecaster
	encoder *encoder
}

func (r rolling) Cost() forecast.Cost {
	cost := r.Forecaster.Cost()
	cost.Origin = func(_, draws int) float64 { return float64(draws*r.encoder.Horizon) * r.ForwardSeconds(1) }
	return cost
}

func (r rolling) Draw(ctx context.Context, slot int, request forecast.Request, visit func(int, forecast.Paths)) error {
	for i := request.From; i < request.To; i++ {
		outputs, err := r.rollOut(ctx, slot, request, i)
		if err != nil {
			return err
		}
		paths := forecast.NewPaths(r.encoder.Horizon, len(r.encoder.Targets), outputs.Cols)
		if err := r.Decode(paths, outputs, request.Origins[i], request.Spread); err != nil {
			return err
		}
		visit(i, paths)
	}
	return nil
}

// rollOut returns the draws from one origin, in its Units, with a row for each lead and cell, and a column for each
// path.
func (r rolling) rollOut(ctx context.Context, slot int, request forecast.Request, i int) (simd.Matrix, error) {
	horizon, cells := r.encoder.Horizon, len(r.encoder.Targets)
	draws := request.DrawsEach * len(request.Members)
	outputs := simd.Matrix{Rows: horizon * cells, Cols: draws, Data: make([]float32, horizon*cells*draws)}
	paths := newRollout(r.encoder, request.Origins[i], draws)
	for path := range draws {
		member := forecast.Mixture{Members: request.Members[path/request.DrawsEach:][:1], Noise: request.Noise}
		for lead := range horizon {
			step := r.Runner(slot).Sample(member, paths, []int{path}, 1, request.Key.At(i).At(lead)).Data
			paths.extend(path, step)
			for cell, output := range step {
				outputs.Row(lead*cells + cell)[path] = output
			}
		}
		if err := ctx.Err(); err != nil {
			return outputs, err
		}
	}
	return outputs, nil
}
