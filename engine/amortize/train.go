package amortize

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/prequel/prequel/engine/internal/nn"
	"github.com/prequel/prequel/engine/internal/simd"
	"github.com/prequel/prequel/engine/optimize"
	"github.com/prequel/prequel/engine/random"
)

// Epoch is the losses in one pass over the simulations, and on the held-out ones after it.
type Epoch struct{ Training, HeldOut Losses }

// Training is what the next epoch needs besides the weights.
type Training struct {
	Moments  optimize.Moments
	Best     []float32 // the weights with the lowest held-out loss so far
	BestLoss float64
}

// trainer runs the epochs of one step.
type trainer struct {
	*Job
	data     *corpus
	state    *State
	observed []example
	grads    [][]float32 // one for each shard
}

// train runs the epochs [from, to).
func (j *Job) train(ctx context.Context, state *State, from, to int) (epochs []Epoch, err error) {
	t := &trainer{Job: j, state: state}
	t.data, err = j.corpus(ctx)
	if err != nil {
		return nil, err
	}
	for _, d := range j.Sets {
		if j.Model.FitsDesign(d) {
			t.observed = append(t.observed, example{Data: d})
		}
	}
	if from == 0 {
		state.Network = Network{
			Weights: j.networks.initialWeights(j.seed.At(weightStream)),
			Scales:  fitScales(t.data.training, j.networks.width),
		}
	}
	for e := from; e < to; e++ {
		var epoch Epoch
		consistent := e >= j.Settings.firstConsistentEpoch()
		epoch.Training, err = t.runEpoch(ctx, consistent, j.seed.At(epochStream).At(e))
		if err != nil {
			return nil, err
		}
		epoch.HeldOut, err = t.losses(ctx, t.data.validation, nil, consistent, j.seed.At(validationStream).At(-1), nil)
		if err != nil {
			return nil, err
		}
		t.keepIfBest(epoch.HeldOut, consistent)
		epochs = append(epochs, epoch)
	}
	if to == j.Settings.Epochs {
		if state.Training.Best != nil {
			state.Network.Weights = state.Training.Best
		}
		state.Training = Training{}
	}
	return epochs, nil
}

// keepIfBest judges by the maximum-likelihood terms, which a posterior that drops a mode cannot
// flatter. Where the term is to be used, only epochs that used it compete.
func (t *trainer) keepIfBest(held Losses, consistent bool) {
	s, best, loss := t.Settings, &t.state.Training, held.Posterior
	if t.networks.likelihood != nil {
		loss += held.Likelihood
	}
	if s.EarlyStopping && (consistent || s.firstConsistentEpoch() == s.Epochs) &&
		(best.Best == nil || loss < best.BestLoss || math.IsNaN(best.BestLoss)) {
		best.Best = slices.Clone(t.state.Network.Weights)
		best.BestLoss = loss
	}
}

func (t *trainer) runEpoch(ctx context.Context, consistent bool, key random.Key) (mean Losses, err error) {
	s := t.Settings
	order := slices.Clone(t.data.training)
	stream := key.Stream()
	shuffle(order, &stream)
	batches, weights := (len(order)+s.Batch-1)/s.Batch, t.state.Network.Weights
	adam := optimize.Adam{Steps: s.Epochs * batches, Rate: s.Rate}
	grad := make([]float32, len(weights))
	skipped := 0
	for b := range batches {
		var observed []example
		for consistent && len(observed) < min(s.Unlabelled, len(t.observed)) {
			observed = append(observed, t.observed[int(stream.Float64()*float64(len(t.observed)))])
		}
		losses, err := t.losses(ctx, part(order, b, batches), observed, consistent, stream.Key(), grad)
		if err != nil {
			return mean, err
		}
		if !clip(grad) {
			skipped++
			continue
		}
		mean.add(losses, 1/float64(batches))
		adam.Step(weights, grad, &t.state.Training.Moments)
	}
	if 2*skipped > batches {
		return mean, errors.New("training diverged; lower rate")
	}
	return mean, nil
}

// part is one of n nearly equal parts.
func part[T any](all []T, i, n int) []T { return all[i*len(all)/n : (i+1)*len(all)/n] }

// clip bounds the gradient's length by 1, and reports whether it is finite.
func clip(grad []float32) bool {
	var square float64
	for _, g := range grad {
		square += float64(g) * float64(g)
	}
	if square > 1 {
		simd.Scale(grad, grad, float32(1/math.Sqrt(square)))
	}
	return square < math.Inf(1)
}

// losses overwrites grad, unless that is nil. How a batch is shared out depends on its size alone,
// so that the result does not depend on the threads.
func (t *trainer) losses(
	ctx context.Context, batch, observed []example, consistent bool, key random.Key, grad []float32,
) (mean Losses, err error) {
	const rowsInAShard, mostShards = 192, 16
	s, rows := t.Settings, len(batch)
	if consistent {
		rows *= s.ConsistencyDraws
	}
	shards := min(2*((rows+2*rowsInAShard-1)/(2*rowsInAShard)), mostShards, len(batch))
	for grad != nil && len(t.grads) < shards {
		t.grads = append(t.grads, make([]float32, len(grad)))
	}
	sums, share := make([]Losses, shards), 1/float32(len(batch))
	err = t.pool.Each(ctx, shards, func(slot, i int) error {
		w := t.workspaces[slot]
		examples := part(batch, i, shards)
		stream := key.At(i).Stream()
		var own []float32
		dropout := nn.Dropout{Stream: &stream}
		if grad != nil {
			own, dropout.Rate = t.grads[i], *s.Dropout
			clear(own)
		}
		sums[i].Posterior, sums[i].Likelihood = w.use(&t.state.Network).fit(examples, dropout, share, own)
		sums[i].Consistency = math.NaN()
		if consistent {
			examples = slices.Concat(examples, part(observed, i, shards))
			z := w.use(&t.state.Network).propose(examples, s.ConsistencyDraws, &stream)
			sums[i].Consistency = w.consistency(examples, z, share*float32(s.SelfConsistency), own)
		}
		return nil
	})
	clear(grad)
	for i, sum := range sums {
		mean.add(sum, float64(share))
		if grad != nil {
			simd.Add(grad, grad, t.grads[i])
		}
	}
	return mean, err
}
