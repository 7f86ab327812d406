package simulate

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/prequel/prequel/engine/formula"
	"github.com/prequel/prequel/engine/random"
)

// A likelihood that matches its simulator has mass 1, and the entropy of the simulator's draws.
func TestBenchmarkLikelihoodsMatchTheirSimulators(t *testing.T) {
	const n = 20000
	for name, m := range Benchmarks {
		theta := []float64{0.4, -0.7, 0.9, -1.1, 0.6}
		stream := random.Key(1).Stream()
		logs := make([]float64, n)
		point := formula.Data{Rows: 1, Values: make([]float64, 2)}
		for i := range logs {
			_ = m.Simulate(theta, point, &stream)
			logs[i] = m.LogLikelihood(theta, point)
		}
		reach, cells, mass, want := 8.0, 400, 0.0, 0.0
		if len(m.Parameters) == 2 && m.Flat(0) {
			reach, cells = 1, 2000
		}
		step := 2 * reach / float64(cells)
		for i := range cells * cells {
			point.Values[0] = step*float64(i/cells) - reach
			point.Values[1] = step*float64(i%cells) - reach
			if log := m.LogLikelihood(theta, point); log > -50 {
				mass, want = mass+step*step*math.Exp(log), want+step*step*math.Exp(log)*log
			}
		}
		got, sd := stat.MeanStdDev(logs, nil)
		if math.Abs(mass-1) > 0.005 || math.Abs(got-want/mass) > 4*sd/math.Sqrt(n) {
			t.Errorf("%s: mass %g, and a mean log density of %g against %g", name, mass, got, want/mass)
		}
	}
}
