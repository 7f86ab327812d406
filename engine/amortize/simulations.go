package amortize

import (
	"context"
	"slices"
	"sync"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/formula"
	"github.com/prequel/prequel/engine/random"
)

// example is a data set with the parameters that made it, as standard normals. An observed data set has no parameters.
type example struct {
	z []float32
	formula.Data
}

// corpus is the simulations of a job. Only the first part is trained on.
type corpus struct {
	training, validation, test []example
	failed                     int
}

// These are the numbers of simulations that are made besides the budget, for the loss curves and the diagnostics.
const validationSize, testSize = 256, 1000

// testKey is the same under every seed, so that jobs on one model are judged on the same data sets.
const testKey = random.Key(0x7e57)

// lazyCorpus is made on first use, since most uses of a job have no need of it.
type lazyCorpus struct {
	sync.Mutex
	*corpus
}

func (j *Job) corpus(ctx context.Context) (*corpus, error) {
	j.made.Lock()
	defer j.made.Unlock()
	if j.made.corpus != nil {
		return j.made.corpus, nil
	}
	c := new(corpus)
	var err error
	c.training, err = j.simulate(ctx, j.Settings.Simulations, j.seed.At(trainingStream))
	if err != nil {
		return nil, err
	}
	c.validation, err = j.simulate(ctx, validationSize, j.seed.At(validationStream))
	if err != nil {
		return nil, err
	}
	c.test, err = j.simulate(ctx, testSize, testKey)
	if err != nil {
		return nil, err
	}
	c.failed, j.made.corpus = j.Settings.Simulations-len(c.training), c
	return c, nil
}

// simulateBatch fills in some examples, which share a design. An example that fails stays the zero value.
func (j *Job) simulateBatch(
	ctx context.Context, batch []example, like []formula.Data, key random.Key,
) (failure, err error) {
	m, stream := j.Model, key.Stream()
	thetas := make([][]float64, len(batch))
	for i := range batch {
		batch[i].z = make([]float32, len(m.Parameters))
		stream.Normals(batch[i].z)
		thetas[i] = m.FromNormal(convert[float64](batch[i].z))
	}
	design := m.Design
	if j.maxRows() > 0 {
		design = j.drawDesign(like, &stream)
	}
	all, failure, err := m.SimulateEach(ctx, thetas, design, &stream)
	for i, values := range all {
		if values == nil {
			batch[i] = example{}
		} else {
			batch[i].Data = formula.Data{Rows: design.Rows, Inputs: design.Inputs, Values: withGapsOf(design, values)}
		}
	}
	return failure, err
}

// simulate drops the simulations that fail, unless nearly all do.
func (j *Job) simulate(ctx context.Context, n int, key random.Key) ([]example, error) {
	const programBatch = 32
	all, like := make([]example, n), j.designs()
	failures := make([]error, n)
	if j.Settings.Forecaster != "" {
		failures = failures[:(n+programBatch-1)/programBatch]
	}
	err := j.pool.Each(ctx, len(failures), func(_, i int) (err error) {
		failures[i], err = j.simulateBatch(ctx, part(all, i, len(failures)), like, key.At(i))
		return err
	})
	all = slices.DeleteFunc(all, func(e example) bool { return e.z == nil })
	if err == nil && len(all) < n/5 {
		first := failures[slices.IndexFunc(failures, func(err error) bool { return err != nil })]
		err = fault.Invalidf("formula: %d of %d simulations failed; narrow the priors, or mend the model. "+
			"The first failure was: %v", n-len(all), n, first)
	}
	return all, err
}

// epochSimulations returns the simulations to train on in an epoch, from 0.
func (j *Job) epochSimulations(ctx context.Context, c *corpus, epoch int) ([]example, error) {
	key := j.seed.At(freshStream).At(epoch)
	if *j.Settings.Fresh && epoch > 0 {
		return j.simulate(ctx, j.Settings.Simulations, key)
	}
	return slices.Clone(j.shortened(c.training, key)), nil
}

func shuffle[T any](items []T, stream *random.Stream) {
	for i := len(items) - 1; i > 0; i-- {
		k := below(i+1, stream)
		items[i], items[k] = items[k], items[i]
	}
}
