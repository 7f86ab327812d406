package field

import (
	"testing"

	"github.com/prequel/prequel/engine/forecast/internal/network"
	"github.com/prequel/prequel/engine/forecast/internal/networktest"
	"github.com/prequel/prequel/engine/score"
)

func TestGradients(t *testing.T) {
	field, strip := networktest.Field, networktest.Strip
	patches := network.Scoring{Rule: score.Textured(score.Patched(5, 6, 3), 6, 1.5), Draws: 2}
	networktest.CheckGradient(t, newUNet(field, widths{3, 2, 2}), field, networktest.Energy(3))
	networktest.CheckGradient(t, newUNet(field, widths{2, 1, 2}), field, patches)
	networktest.CheckGradient(t, newUNet(strip, widths{2, 1, 0}), strip, networktest.Squared)
}
