package figure

import (
	"math"
	"strconv"
	"testing"

	"gonum.org/v1/plot/vg"

	. "github.com/prequel/prequel/internal/fixture"
)

func TestAColourBarsLabelsAreTrueAndDoNotOverprint(t *testing.T) {
	t.Parallel()
	const length = 2 * vg.Inch // of the shortest bar
	for _, span := range [][2]float64{
		{0, 3e-7}, {-3.3e-7, 3.3e-7}, {2.9e-7, 3.1e-7}, {-4e-3, 4e-3}, {0, 1}, {5100, 5900}, {-8e14, 8e14},
		{250000.12, 250000.126},
	} {
		bar := NewScale("", LevelRamp, span[:]).bar()
		ticks := bar.X.Tick.Marker.Ticks(span[0], span[1])
		if len(ticks) < 2 {
			t.Fatalf("%v has the ticks %v", span, ticks)
		}
		apart := length * vg.Length((ticks[1].Value-ticks[0].Value)/(span[1]-span[0]))
		for _, tick := range ticks {
			wrong := math.Abs(Must(strconv.ParseFloat(tick.Label, 64))-tick.Value) > 1e-6*(span[1]-span[0])
			if wrong || bar.X.Tick.Label.Width(tick.Label) > apart {
				t.Errorf("%v has the ticks %v", span, ticks)
			}
		}
	}
}
