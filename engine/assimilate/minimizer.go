package assimilate

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/prequel/prequel/engine/optimize"
	"github.com/prequel/prequel/engine/random"
	"github.com/prequel/prequel/engine/smc"
)

// minimise runs Adam on mini-batches of the examples [first, end).
func (j *Job) minimise(ctx context.Context, adam optimize.Adam, start []float32, first, end int, key random.Key) (theta []float32, err error) {
	if first >= end {
		return start, nil
	}
	stream, batch := key.Stream(), make([]int, j.Settings.Batch)
	weights := slices.Repeat([]float32{1 / float32(len(batch))}, len(batch))
	err = j.pool.Each(ctx, 1, func(slot, _ int) (err error) {
		theta, err = adam.Minimise(ctx, start, func(theta, grad []float32) {
			for i := range batch {
				batch[i] = first + int(stream.Float64()*float64(end-first))
			}
			j.sampler.Loss(slot, theta, batch, weights, stream.Key(), grad)
		})
		return err
	})
	return theta, err
}

// wholeLoss is the data's term of the posterior after an episode, on the noise that hmc fixes.
func (j *Job) wholeLoss(s State) (loss func(slot int, theta, grad []float32) float64, examples []int) {
	examples, weights := smc.Examples(j.blocks(s.Gammas))
	return func(slot int, theta, grad []float32) float64 {
		return j.sampler.Loss(slot, theta, examples, weights, j.sampler.FixedNoise, grad)
	}, examples
}

// residualSD is the root mean squared error of a point forecaster on all the training examples.
func (j *Job) residualSD(ctx context.Context, theta []float32) (sd float32, err error) {
	loss, examples := j.wholeLoss(State{Gammas: slices.Repeat([]float64{1}, j.Episodes())})
	err = j.pool.Each(ctx, 1, func(slot, _ int) error {
		sd = float32(math.Sqrt(2 * loss(slot, theta, nil) / float64(max(1, len(examples)*len(j.Settings.Targets)))))
		return nil
	})
	return sd, err
}

// marginals returns each weight's draws from the posterior.
func (j *Job) marginals(s State) [][]float64 {
	all := make([][]float64, j.layout.Size())
	for _, theta := range slices.Concat(j.Posterior(s)...) {
		for i, v := range theta {
			all[i] = append(all[i], float64(v))
		}
	}
	return all
}

// Minimizer is the point estimate: the weights that minimise the prequential loss, with no prior.
// For a network it is a local minimum near one of the particles, found roughly.
func (j *Job) Minimizer(ctx context.Context, s State) (theta []float32, err error) {
	loss, examples := j.wholeLoss(s)
	start := j.Posterior(s)[0][0]
	if len(examples) == 0 {
		return start, nil
	} else if j.Settings.Kernel != "hmc" {
		adam := optimize.Adam{Steps: 2 * j.Settings.AdamSteps, Rate: j.Settings.AdamRate / 3}
		return j.minimise(ctx, adam, start, examples[0], examples[len(examples)-1]+1, j.seed.At(baselineStream).At(0))
	}
	// Steps in proportion to the posterior's width find the minimum to a small part of that width.
	adam, start := optimize.Adam{Steps: 200, Rate: 0.3}, nil
	for _, draws := range j.marginals(s) {
		mean, sd := stat.MeanStdDev(draws, nil)
		start, adam.Scales = append(start, float32(mean)), append(adam.Scales, float32(sd))
	}
	err = j.pool.Each(ctx, 1, func(slot, _ int) (err error) {
		theta, err = adam.Minimise(ctx, start, func(theta, grad []float32) { loss(slot, theta, grad) })
		return err
	})
	return theta, err
}

// Asymptotics set the posterior beside its Bernstein-von Mises limit: the normal at the loss
// minimizer whose precision is the Hessian of the weighted loss.
type Asymptotics struct {
	Examples           int
	Mean, SD, Skewness []float64
	Minimizer          []float64
	Covariance         [][]float64 // nil while the Hessian is not positive definite
}

func (j *Job) asymptotics(ctx context.Context, s State) (*Asymptotics, error) {
	theta, err := j.Minimizer(ctx, s)
	if err != nil {
		return nil, err
	}
	loss, examples := j.wholeLoss(s)
	a, n := &Asymptotics{Examples: len(examples)}, len(theta)
	for i, draws := range j.marginals(s) {
		a.Mean, a.SD, a.Skewness = append(a.Mean, stat.Mean(draws, nil)), append(a.SD, stat.StdDev(draws, nil)), append(a.Skewness, stat.Skew(draws, nil))
		a.Minimizer = append(a.Minimizer, float64(theta[i]))
	}
	// The energy score has kinks, so its gradient is differenced over the posterior's own width.
	slopes := mat.NewDense(n, n, nil)
	err = j.pool.Each(ctx, n, func(slot, i int) error {
		for _, side := range []float64{-1, 1} {
			moved, grad := slices.Clone(theta), make([]float32, n)
			moved[i] += float32(side * a.SD[i])
			loss(slot, moved, grad)
			for k, g := range grad {
				slopes.Set(i, k, slopes.At(i, k)+side*float64(g)/(2*a.SD[i]))
			}
		}
		return nil
	})
	hessian := mat.NewSymDense(n, nil)
	for i := range n * n {
		hessian.SetSym(i/n, i%n, (slopes.At(i/n, i%n)+slopes.At(i%n, i/n))/2)
	}
	var factors mat.Cholesky
	if factors.Factorize(hessian) && factors.InverseTo(hessian) == nil {
		for i := range n {
			a.Covariance = append(a.Covariance, mat.Row(nil, i, hessian))
		}
	}
	return a, err
}
