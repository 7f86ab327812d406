package field

import (
	"slices"
	"testing"

	"github.com/prequel/prequel/engine/forecast/internal/network"
	"github.com/prequel/prequel/engine/forecast/internal/networktest"
	"github.com/prequel/prequel/engine/score"
)

func TestGradients(t *testing.T) {
	field, strip := networktest.Field, networktest.Strip
	patches := network.Scoring{Rule: score.Textured(score.Patched(5, 6, 3), 6, 1.5), Draws: 2}
	networktest.CheckGradient(t, newUNet(field, widths{3, 2, 2, -1}), field, networktest.Energy(3))
	networktest.CheckGradient(t, newUNet(field, widths{2, 1, 2, -1}), field, patches)
	networktest.CheckGradient(t, newUNet(strip, widths{2, 1, 0, -1}), strip, networktest.Squared)

	globe := field
	globe.Wraps = true
	byArea := network.Scoring{Rule: score.Weighted(patches.Rule, slices.Repeat([]float64{0.2, 1, 1.8}, 10)), Draws: 2}
	networktest.CheckGradient(t, newUNet(globe, widths{2, 1, 2, -1}), globe, byArea)
}
