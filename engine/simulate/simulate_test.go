package simulate

import (
	"bytes"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/prequel/prequel/engine/ingest"
)

func TestRK4IsFourthOrder(t *testing.T) {
	miss := func(steps int) float64 {
		x := []float64{1, 0}
		newRK4(System{size: 2, step: 1 / float64(steps), derivative: func(d, x []float64) {
			d[0] = -x[1]
			d[1] = x[0]
		}}).advance(x, steps)
		return math.Hypot(x[0]-math.Cos(1), x[1]-math.Sin(1))
	}
	if order := math.Log2(miss(10) / miss(20)); math.Abs(order-4) > 0.05 {
		t.Errorf("order %g", order)
	}
}

// Advection and coupling only pass energy around, so forcing and damping account for all its change.
func TestLorenz96BalancesItsEnergy(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	state, d := make([]float64, lorenz96.size), make([]float64, lorenz96.size)
	for i := range state {
		state[i] = r.NormFloat64()
	}
	lorenz96.derivative(d, state)
	y, x := state[:8], state[8:]
	got, want := floats.Dot(state, d), 20*floats.Sum(y)-floats.Dot(y, y)-10*floats.Dot(x, x)
	if math.Abs(got-want) > 1e-8 {
		t.Errorf("energy changes at %g, want %g", got, want)
	}
}

func TestLorenz96HasItsKnownClimate(t *testing.T) {
	const rows = 1000
	var file bytes.Buffer
	if err := Systems["lorenz96"].WriteCSV(t.Context(), &file, rows, 1); err != nil {
		t.Fatal(err)
	}
	table, err := ingest.Read(file.Bytes(), ingest.Options{})
	if err != nil || table.Steps != rows || len(table.Columns) != 8 {
		t.Fatal(table, err)
	}
	all := slices.Concat(table.Series[0].Numbers...)
	// No fewer than one value in four counts as independent.
	if mean, sd := stat.MeanStdDev(all, nil); math.Hypot(mean-3.79, sd-5.08) > 3*5.08/math.Sqrt(8*rows/4) {
		t.Errorf("mean %.2f and sd %.2f", mean, sd)
	}
}
