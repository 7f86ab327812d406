package forecast

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/prequel/prequel/engine/parallel"
	"github.com/prequel/prequel/engine/random"
)

// Paths are draws from one origin. The same draw of every lead and target is one joint path.
type Paths struct {
	Leads, Targets, Draws int
	Values                []float64
	// Closed is nil, or marks by lead and target the steps that never have a value. Their draws are 0.
	Closed []bool
}

// IsClosed reports whether a target is closed at a lead, from 0.
func (p Paths) IsClosed(lead, target int) bool {
	return p.Closed != nil && p.Closed[lead*p.Targets+target]
}

// NewPaths returns paths of zeros.
func NewPaths(leads, targets, draws int) Paths {
	return Paths{Leads: leads, Targets: targets, Draws: draws, Values: make([]float64, leads*targets*draws)}
}

// Clone returns paths that share no memory with these.
func (p Paths) Clone() (clone Paths) {
	clone.Set(p)
	return clone
}

// Set copies other paths, into these paths' own memory if that has the room.
func (p *Paths) Set(other Paths) {
	other.Values = append(p.Values[:0], other.Values...)
	other.Closed = slices.Clone(other.Closed)
	*p = other
}

// Cell returns the draws of one target at one lead, from 0.
func (p Paths) Cell(lead, target int) []float64 {
	return p.Values[(lead*p.Targets+target)*p.Draws:][:p.Draws]
}

// Units turn a forecaster's output x into the data's units: Centre + Scale*x.
type Units struct{ Centre, Scale float64 }

// ErrNotFinite means that a forecaster has drawn infinity or NaN.
var ErrNotFinite = errors.New("a forecast is not finite, as can happen when the values are very large and " +
	"are not scaled")

// Decode fills a cell from a forecaster's outputs, with their spread multiplied, and cut off at a floor.
func Decode[T float32 | float64](cell []float64, outputs []T, units Units, spread, floor float64) error {
	var mean float64
	for _, x := range outputs {
		mean += float64(x)
	}
	mean /= float64(len(outputs))
	if math.IsNaN(mean) || math.IsInf(mean, 0) {
		return ErrNotFinite
	}
	for k, x := range outputs {
		cell[k] = units.Centre + units.Scale*(mean+spread*(float64(x)-mean))
		if cell[k] < floor {
			cell[k] = floor
		}
	}
	return nil
}

// Source is any way to forecast, a baseline included. It calls visit, concurrently, with at least that
// many paths from each origin. They are visit's to reorder, and last until it returns.
type Source func(ctx context.Context, origins []Origin, draws int, key random.Key, visit func(i int, p Paths)) error

// SourceOf draws from a mixture on a pool's threads.
func SourceOf(task *Task, f Forecaster, mix Mixture, pool *parallel.Pool) Source {
	const valuesAtOnce = 1 << 18
	return func(ctx context.Context, origins []Origin, draws int, key random.Key, visit func(int, Paths)) error {
		each := (draws + len(mix.Members) - 1) / len(mix.Members)
		atOnce := min(max(1, valuesAtOnce/(task.Horizon*len(task.Targets)*draws)), f.Traits().OriginsAtOnce)
		return pool.Each(ctx, (len(origins)+atOnce-1)/atOnce, func(slot, chunk int) error {
			request := Request{
				Mixture: mix, Origins: origins, From: chunk * atOnce, To: min((chunk+1)*atOnce, len(origins)),
				DrawsEach: each, Key: key,
			}
			return f.Draw(ctx, slot, request, visit)
		})
	}
}
