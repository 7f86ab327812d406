package neural

import (
	"math"
	"slices"
	"testing"

	"github.com/prequel/prequel/engine/forecast/internal/network"
	"github.com/prequel/prequel/engine/forecast/internal/networktest"
)

var small = widths{hidden: 4, head: 9, latent: 2, noises: 2}

func TestGradients(t *testing.T) {
	point := small
	point.noises = 0
	networktest.CheckGradient(t, newGRU(networktest.OneStep, small), networktest.OneStep, networktest.Energy(3))
	networktest.CheckGradient(t, newGRU(networktest.Paths, small), networktest.Paths, networktest.Energy(3))
	networktest.CheckGradient(t, newGRU(networktest.Paths, point), networktest.Paths, networktest.Squared)
}

func TestCachedExamplesGiveTheSameLoss(t *testing.T) {
	t.Parallel()
	gru, from := newGRU(networktest.Paths, small), networktest.Examples{Of: networktest.Paths}
	loss := func(from network.Examples) float64 {
		runner := network.NewRunner(gru, networktest.Energy(3))
		return runner.Loss(networktest.PriorDraw(gru), from, []int{3, 7, 1, 7}, []float32{1, 2, 3, 4}, 9, nil)
	}
	if got, want := loss(network.Cached(from, 8)), loss(from); got != want {
		t.Errorf("got %g, want %g", got, want)
	}
}

func TestAnExamplesLossDoesNotDependOnItsBatch(t *testing.T) {
	t.Parallel()
	const manyPasses = 1_000_000 // floats of scratch
	gru, from := newGRU(networktest.Paths, small), networktest.Examples{Of: networktest.Paths}
	runner, theta := network.NewRunner(gru, networktest.Energy(8)), networktest.PriorDraw(gru)
	examples := make([]int, manyPasses/gru.Footprint(8))
	var separately float64
	for i := range examples {
		examples[i] = i
		separately += runner.Loss(theta, from, []int{i}, []float32{1}, 9, nil)
	}
	together := runner.Loss(theta, from, examples, slices.Repeat([]float32{1}, len(examples)), 9, nil)
	if math.Abs(together-separately) > 1e-6*separately {
		t.Errorf("together %g, separately %g", together, separately)
	}
}
