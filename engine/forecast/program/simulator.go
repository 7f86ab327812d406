package program

import (
	"context"

	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/forecast/internal/filter"
	"github.com/prequel/prequel/engine/formula"
	"github.com/prequel/prequel/engine/random"
)

// Declaration returns the declaration of a registered program. The programs may be nil.
func Declaration(programs forecast.Programs, name string) (string, error) {
	text, _, err := (&Model{Forecaster: name, programs: programs}).ask()
	return text, err
}

// Simulator returns a model that has a program take a step for each row. The program is not started until then.
func Simulator(programs forecast.Programs, name, declaration string) (*formula.Model, error) {
	return formula.ParseExternal(declaration, func(d *formula.Dynamics) formula.Stepper {
		s := (&Model{Forecaster: name, programs: programs, dynamics: d}).stepper()
		return func(ctx context.Context, ensembles []*formula.Ensemble, inputs *formula.Inputs, key random.Key) error {
			return s.step(ctx, ensembles, inputs, filter.Noise{Key: key})
		}
	})
}
