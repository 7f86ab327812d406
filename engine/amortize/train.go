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
		if j.suits(d) {
			t.observed = append(t.observed, example{Data: d})
		}
	}
	if from == 0 {
		state.Network = Network{
			Weights: j.networks.initialWeights(j.seed.At(weightStream)),
			Scales:  j.networks.reader.fitScales(t.data.training),
		}
	}
	validation := j.shortened(t.data.validation, j.seed.At(validationStream).At(-2))
	for e := from; e < to; e++ {
		var epoch Epoch
		consistent := e >= j.Settings.firstConsistentEpoch()
		epoch.Training, err = t.runEpoch(ctx, consistent, e)
		if err != nil {
			return nil, err
		}
		epoch.HeldOut, err = t.losses(ctx, validation, nil, consistent, j.seed.At(validationStream).At(-1), nil)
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

// keepIfBest keeps the weights if they are the best so far. It judges by the maximum-likelihood terms, which a
// posterior that drops a mode cannot flatter. Where the term is to be used, only epochs that used it compete.
func (t *trainer) keepIfBest(held Losses, consistent bool) {
	s, best, loss := t.Settings, &t.state.Training, held.Posterior
	if t.networks.likelihood != nil {
		loss += held.Likelihood
	}
	if s.EarlyStopping && !*s.Fresh && (consistent || s.firstConsistentEpoch() == s.Epochs) &&
		(best.Best == nil || loss < best.BestLoss || math.IsNaN(best.BestLoss)) {
		best.Best = slices.Clone(t.state.Network.Weights)
		best.BestLoss = loss
	}
}

func (t *trainer) runEpoch(ctx context.Context, consistent bool, epoch int) (mean Losses, err error) {
	s := t.Settings
	order, err := t.epochSimulations(ctx, t.data, epoch)
	if err != nil {
		return mean, err
	}
	stream := t.seed.At(epochStream).At(epoch).Stream()
	shuffle(order, &stream)
	batches, weights := (len(order)+s.Batch-1)/s.Batch, t.state.Network.Weights
	if *s.Fresh { // Each epoch loses another number of simulations, and the learning rate counts steps.
		batches = min((len(t.data.training)+s.Batch-1)/s.Batch, len(order))
	}
	adam := optimize.Adam{Steps: s.Epochs * batches, Rate: s.Rate, Decay: s.Decay}
	grad := make([]float32, len(weights))
	skipped := 0
	for b := range batches {
		var observed []example
		for consistent && len(observed) < min(s.Unlabelled, len(t.observed)) {
			observed = append(observed, t.observed[below(len(t.observed), &stream)])
		}
		losses, err := t.losses(ctx, part(order, b, batches), observed, consistent, stream.Key(), grad)
		if err != nil {
			return mean, err
		}
		if !optimize.Clip(grad) {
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

// losses returns the losses of a batch. It overwrites grad, unless that is nil. How a batch is shared out depends on
// its size alone, so that the result does not depend on the threads.
func (t *trainer) losses(
	ctx context.Context, batch, observed []example, consistent bool, key random.Key, grad []float32,
) (mean Losses, err error) {
	const rowsInAShard, mostShards = 192, 16
	s, rows := t.Settings, len(batch)
	if consistent {
		rows *= s.ConsistencyDraws
	}
	if t.maxRows() > 0 {
		rows = min(rows, 2*rowsInAShard)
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
			all := slices.Concat(examples, part(observed, i, shards))
			some := t.affordable(all)
			z := w.use(&t.state.Network).propose(some, s.ConsistencyDraws, &stream)
			sums[i].Consistency = w.consistency(some, z, share*float32(s.SelfConsistency), own) *
				float64(len(all)) / float64(len(some))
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

// affordable returns the data sets that the self-consistency term is taken on. A likelihood that is learned row by row
// would otherwise cost many times all the rest.
func (t *trainer) affordable(all []example) []example {
	const rowsForEach = 2
	if t.maxRows() == 0 || t.networks.likelihood == nil {
		return all
	}
	var rows, count int
	for ; count < len(all) && rows < rowsForEach*len(all); count++ {
		rows += all[count].Rows
	}
	return all[:count]
}
