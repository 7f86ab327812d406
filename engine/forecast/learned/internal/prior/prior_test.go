package prior

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/prequel/prequel/engine/forecast/learned/internal/history"
	"github.com/prequel/prequel/engine/forecast/learned/internal/synthetic"
	"github.com/prequel/prequel/engine/internal/gradcheck"
	"github.com/prequel/prequel/engine/internal/nn"
	"github.com/prequel/prequel/engine/internal/simd"
	"github.com/prequel/prequel/engine/parallel"
	"github.com/prequel/prequel/engine/random"
	"github.com/prequel/prequel/engine/smc"
	. "github.com/prequel/prequel/internal/fixture"
)

func isWild(v float32) bool { return !(math.Abs(float64(v)) < 100) }

func TestEverySimulatedSeriesHasModerateFeatures(t *testing.T) {
	t.Parallel()
	Slow(t)
	s := shard{supply: supply{simulate: synthetic.WithMishaps.New}}
	for key := range random.Key(300) {
		s.fill(key)
		origins, leads := history.Numbers(s.originFeatures), history.Numbers(s.leadFeatures)
		if i := slices.IndexFunc(origins, isWild); i >= 0 {
			t.Fatalf("batch %d: %+v", key, s.originFeatures[i/history.OriginWidth])
		}
		if i := slices.IndexFunc(leads, isWild); i >= 0 {
			t.Fatalf("batch %d: %+v", key, s.leadFeatures[i/history.LeadWidth])
		}
	}
}

// Training that has run away shows as outputs in the hundreds, and as quantiles that have collapsed on each other.
func TestTheShippedWeightsAreCalibratedOnFreshSimulations(t *testing.T) {
	t.Parallel()
	const origins = 2000
	var e examples
	(&supply{simulate: synthetic.Usual.New}).draw(&e, origins, 77)
	pass := Forward(new(nn.Scratch), Weights(), &e.Batch)
	if i := slices.IndexFunc(pass.outputs.Data, isWild); i >= 0 {
		t.Errorf("output %d is %g", i%outputs, pass.outputs.Data[i])
	}
	var below [Knots]float64
	var count float64
	for i, outcome := range e.outcomes {
		if !e.isScored[i] || !outcome.IsBetween() {
			continue
		}
		count++
		for k, quantile := range pass.Distribution(i).Quantiles {
			if outcome.Value < quantile {
				below[k]++
			}
		}
	}
	for k, level := range levels {
		// Three origins share a series, and the batch has some of them twice.
		sd := math.Sqrt(float64(level*(1-level)) / (origins / 4))
		if share := below[k] / count; math.Abs(share-float64(level)) > 3*sd {
			t.Errorf("%.4f of the outcomes are below the quantile at %.4f", share, level)
		}
	}
}

func TestTheNetworksGradientMatchesFiniteDifferences(t *testing.T) {
	t.Parallel()
	const directions = 12
	var e examples
	(&supply{simulate: synthetic.Usual.New}).draw(&e, 4, 1)
	stream := random.Key(2).Stream()
	normals := func(n int) []float32 {
		values := make([]float32, n)
		stream.Normals(values)
		return values
	}
	by := make([]Distribution, len(e.Leads))
	for i := range by {
		by[i] = Distribution{[Knots]float32(normals(Knots)), [2]float32(normals(2)), Link{normals(1)[0], normals(1)[0]}}
	}
	// The loss is linear in the distributions, and the weights move along a few directions.
	along := smc.NewPrior(layout.PriorSD(), 0).Draws(directions, 3)
	x := make([]float32, directions)
	grad := make([]float32, layout.Size())
	loss := func() (sum float64) {
		weights := slices.Clone(Weights())
		for k, direction := range along {
			simd.AddScaled(weights, weights, direction, x[k])
		}
		s := new(nn.Scratch)
		pass := Forward(s, weights, &e.Batch)
		byOutputs := s.Matrix(len(by), outputs)
		for i := range by {
			var d decoded
			d.decode(pass.outputs.Row(i), &e.Leads[i])
			d.backward(byOutputs.Row(i), &by[i], &e.Leads[i])
			sum += dot(d.Quantiles[:], by[i].Quantiles[:]) + dot(d.Odds[:], by[i].Odds[:])
			sum += float64(d.Link.Share*by[i].Link.Share + d.Link.Fading*by[i].Link.Fading)
		}
		clear(grad)
		pass.backward(s, weights, grad, byOutputs)
		return sum
	}
	loss()
	slopes := make([]float32, directions)
	for k, direction := range along {
		slopes[k] = float32(dot(grad, direction))
	}
	gradcheck.Compare(t, loss, x, slopes)
}

func dot(x, y []float32) (sum float64) {
	for i, v := range x {
		sum += float64(v) * float64(y[i])
	}
	return sum
}

func TestTheLinkLossIsThatOfANormalCopula(t *testing.T) {
	t.Parallel()
	earlier := Scored{Link{Share: 1}, 2, 0.7}
	later := Scored{Link{Share: 2, Fading: -0.5}, 5, -1.2}
	r := 0.995 * earlier.Loading() * later.Loading() * later.Memory(2, 5)
	given := distuv.Normal{Mu: r * 0.7, Sigma: math.Sqrt(1 - r*r)}
	want := distuv.UnitNormal.LogProb(-1.2) - given.LogProb(-1.2)
	if got, _, _ := LinkLoss(earlier, later); math.Abs(float64(got)-want) > 1e-5 {
		t.Errorf("the loss is %g, not %g", got, want)
	}
}

func TestTrainingGivesTheSameWeightsAtAnyThreadCount(t *testing.T) {
	t.Parallel()
	Slow(t)
	train := func(threads int) []float32 {
		weights, phase := FirstWeights(1), Phase{Seed: 1, Steps: 5, Rate: 0.002, Simulate: synthetic.WithMishaps.New}
		Check(phase.Train(t.Context(), weights, parallel.NewPool(threads), func(int, float64) {}))
		return weights
	}
	if !slices.Equal(train(1), train(3)) {
		t.Error("the weights differ")
	}
}

func BenchmarkTrainingStep(b *testing.B) {
	weights := smc.NewPrior(layout.PriorSD(), 0).Draws(1, 1)[0]
	s := shard{supply: supply{simulate: synthetic.WithMishaps.New}}
	for key := random.Key(0); b.Loop(); key++ {
		s.fill(key)
		s.differentiate(weights)
	}
}
