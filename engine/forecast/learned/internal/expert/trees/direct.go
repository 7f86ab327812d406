package trees

import (
	"context"
	"math"
	"slices"

	"github.com/prequel/prequel/engine/forecast/learned/internal/expert"
	"github.com/prequel/prequel/engine/internal/boost"
	"github.com/prequel/prequel/engine/internal/nn"
	"github.com/prequel/prequel/engine/internal/simd"
)

// Direct is an expert.Expert whose trees forecast the target itself, from its recent level and in its recent sds. It
// does not lean on the network, so their errors differ.
type Direct struct {
	Expert
	Describer *expert.Describer
}

// Fit implements expert.Expert.
func (d Direct) Fit(ctx context.Context, t *expert.Training, _ expert.Fitted) (expert.Fitted, error) {
	if t.Outcomes < fewestOutcomes {
		return nil, nil
	}
	features := simd.Matrix{Rows: t.Features.Rows, Cols: t.Features.Cols, Data: slices.Clone(t.Features.Data)}
	outcomes, weights := make([]float32, features.Rows), make([]float32, features.Rows)
	for i, c := range t.Cases {
		level, sd := d.Describer.Detach(features.Row(i))
		if !math.IsNaN(float64(c.Miss)) {
			outcomes[i] = (c.Miss - level) / sd
			weights[i] = 1
		}
	}
	settings := settingsFor(t)
	settings.Trees = 120
	settings.Rate = 0.16
	shift, _, err := boost.NewTable(features).Fit(ctx, settings, huberDescent(outcomes, weights))
	return fitted{shift: shift}, err
}

// Forecast implements expert.Expert.
func (d Direct) Forecast(scratch *nn.Scratch, fit expert.Fitted, s *expert.Situation, opinions []expert.Opinion) {
	features := scratch.Vector(s.Features.Cols)
	for i := range s.Leads {
		copy(features, s.Features.Row(i))
		level, sd := d.Describer.Detach(features)
		opinions[i].Shift = level + sd*fit.(fitted).shift.Predict(features)
	}
}
