package assimilate

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/prequel/prequel/engine/optimize"
	"github.com/prequel/prequel/engine/parallel"
	"github.com/prequel/prequel/engine/random"
	"github.com/prequel/prequel/engine/smc"
)

// mostWhitened is the largest model whose posterior covariance is worth factorising.
const mostWhitened = 256

// minimise runs Adam on mini-batches of a block's examples.
func (l *learning) minimise(
	ctx context.Context, adam optimize.Adam, start []float32, on smc.Block, key random.Key,
) (theta []float32, err error) {
	const stepsInATurn = 64
	if on.From >= on.To {
		return start, nil
	}
	stream := key.Stream()
	batch := make([]int, l.Batch)
	weights := slices.Repeat([]float32{1 / float32(len(batch))}, len(batch))
	err = l.Pool.InTurns(ctx, 1, func(turn *parallel.Turn, _ int) (err error) {
		var steps int
		theta, err = adam.Minimise(start, func(theta, grad []float32) error {
			for i := range batch {
				batch[i] = on.From + int(stream.Float64()*float64(on.To-on.From))
			}
			l.Loss(turn.Slot, theta, batch, weights, stream.Key(), grad)
			steps++
			if steps%stepsInATurn == 0 {
				return turn.Pass(ctx)
			}
			return ctx.Err()
		})
		return err
	})
	return theta, err
}

// wholeLoss is the data's term of the posterior after an episode, on the noise that an exact kernel fixes.
func (j *Job) wholeLoss(s State) (loss optimize.Loss, examples []int) {
	l := j.learningIn(s)
	examples, weights := smc.Examples(l.blocks(s.Gammas, j.Settings.Memory))
	return func(ctx context.Context, theta, grad []float32) (value float64, err error) {
		err = j.Pool.Each(ctx, 1, func(slot, _ int) error {
			value = l.Loss(slot, theta, examples, weights, l.FixedNoise, grad)
			return nil
		})
		return value, err
	}, examples
}

// matrixOf has a row for each draw from the posterior.
func matrixOf(islands [][][]float32) *mat.Dense {
	particles := slices.Concat(islands...)
	draws := mat.NewDense(len(particles), len(particles[0]), nil)
	draws.Apply(func(row, column int, _ float64) float64 { return float64(particles[row][column]) }, draws)
	return draws
}

// Minimizer is the point estimate: the weights that minimise the prequential loss, with no prior.
// For a network it is a local minimum near one of the particles, found roughly. It needs a gradient.
func (j *Job) Minimizer(ctx context.Context, s State) ([]float32, error) {
	loss, examples := j.wholeLoss(s)
	start := j.Posterior(s)[0][0]
	if len(examples) == 0 {
		return start, nil
	}
	if j.Settings.NewKernel().Exact() && len(start) <= mostWhitened {
		return optimize.Whiten(loss, matrixOf(j.Posterior(s))).Minimise(ctx)
	}
	adam := optimize.Adam{Steps: 2 * j.Settings.AdamSteps, Rate: j.Settings.AdamRate / 3}
	remembered := smc.Block{From: examples[0], To: examples[len(examples)-1] + 1}
	return j.learningIn(s).minimise(ctx, adam, start, remembered, j.Seed.At(baselineStream).At(0))
}

// Asymptotics set the posterior beside its Bernstein-von Mises limit: the normal at the loss
// minimizer whose precision is the Hessian of the weighted loss.
type Asymptotics struct {
	Examples           int
	Mean, SD, Skewness []float64
	Minimizer          []float64
	Covariance         [][]float64 // nil while the Hessian is not positive definite
}

func (j stepper) asymptotics(ctx context.Context, s State) (*Asymptotics, error) {
	loss, examples := j.wholeLoss(s)
	a := &Asymptotics{Examples: len(examples)}
	draws := matrixOf(j.Posterior(s))
	whitened := optimize.Whiten(loss, draws)
	theta, err := whitened.Minimise(ctx)
	if err != nil {
		return nil, err
	}
	for i, v := range theta {
		column := mat.Col(nil, i, draws)
		a.Mean = append(a.Mean, stat.Mean(column, nil))
		a.SD = append(a.SD, stat.StdDev(column, nil))
		a.Skewness = append(a.Skewness, stat.Skew(column, nil))
		a.Minimizer = append(a.Minimizer, float64(v))
	}
	a.Covariance, err = whitened.InverseHessian(ctx, theta)
	return a, err
}
