package optimize

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/optimize"
	"gonum.org/v1/gonum/stat"
)

// Loss returns a loss at theta that is not random, and overwrites grad with its gradient.
type Loss func(ctx context.Context, theta, grad []float32) (float64, error)

// Whitened is a loss in the coordinates where some draws are uncorrelated, with unit variance.
// There, float32 can resolve its minimum however strongly the weights depend on each other.
type Whitened struct {
	loss   Loss
	centre []float32
	axes   mat.TriDense // in its columns
}

// Whiten returns a loss in the coordinates that whiten some draws, one in each row.
func Whiten(loss Loss, draws *mat.Dense) *Whitened {
	w := &Whitened{loss: loss}
	var covariance mat.SymDense
	stat.CovarianceMatrix(&covariance, draws, nil)
	for i := range covariance.SymmetricDim() {
		mean := stat.Mean(mat.Col(nil, i, draws), nil)
		// This leaves room to move where the draws have none.
		covariance.SetSym(i, i, covariance.At(i, i)*(1+1e-6)+1e-10*(1+mean*mean))
		w.centre = append(w.centre, float32(mean))
	}
	var factors mat.Cholesky
	factors.Factorize(&covariance)
	factors.LTo(&w.axes)
	return w
}

// moved returns the weights that lie at z from an origin.
func (w *Whitened) moved(origin []float32, z []float64) []float32 {
	var step mat.VecDense
	step.MulVec(&w.axes, mat.NewVecDense(len(z), z))
	theta := slices.Clone(origin)
	for i := range theta {
		theta[i] += float32(step.AtVec(i))
	}
	return theta
}

// at returns the loss at z from an origin, and its gradient in z.
func (w *Whitened) at(ctx context.Context, origin []float32, z []float64) (float64, []float64, error) {
	grad := make([]float32, len(z))
	slopes := make([]float64, len(z))
	value, err := w.loss(ctx, w.moved(origin, z), grad)
	for i := range slopes {
		for k := i; k < len(z); k++ {
			slopes[i] += w.axes.At(k, i) * float64(grad[k])
		}
	}
	return value, slopes, err
}

// Minimise runs BFGS from the draws' mean, until it can no longer lower the loss.
func (w *Whitened) Minimise(ctx context.Context) ([]float32, error) {
	var failure error
	var newest, slopes []float64
	var value float64
	evaluate := func(z []float64) float64 {
		if failure == nil && !slices.Equal(z, newest) {
			newest = slices.Clone(z)
			value, slopes, failure = w.at(ctx, w.centre, newest)
		}
		return value
	}
	// A line search that fails has met a kink or rounding, and the best point so far still stands.
	result, err := optimize.Minimize(optimize.Problem{
		Func:   evaluate,
		Grad:   func(grad, z []float64) { evaluate(z); copy(grad, slopes) },
		Status: func() (optimize.Status, error) { return optimize.NotTerminated, failure },
	}, make([]float64, len(w.centre)),
		&optimize.Settings{GradientThreshold: 1e-3, FuncEvaluations: 100 + 20*len(w.centre)}, &optimize.BFGS{})
	if failure != nil {
		return nil, failure
	}
	if result == nil {
		return nil, err
	}
	return w.moved(w.centre, result.X), nil
}

// InverseHessian returns the inverse of the Hessian at theta, or nil if the Hessian is not positive definite. The loss
// may have kinks, so its gradient is differenced over the draws' own width.
func (w *Whitened) InverseHessian(ctx context.Context, theta []float32) (inverse [][]float64, err error) {
	n := len(theta)
	hessian := mat.NewSymDense(n, nil)
	for i := range n {
		for _, side := range []float64{-1, 1} {
			z := make([]float64, n)
			z[i] = side
			_, slopes, err := w.at(ctx, theta, z)
			if err != nil {
				return nil, err
			}
			slopes[i] *= 2 // Each element off the diagonal is met twice.
			for k, slope := range slopes {
				hessian.SetSym(i, k, hessian.At(i, k)+side*slope/4)
			}
		}
	}
	var factors mat.Cholesky
	if factors.Factorize(hessian) && factors.InverseTo(hessian) == nil {
		var product mat.Dense
		product.Product(&w.axes, hessian, w.axes.T())
		for i := range n {
			inverse = append(inverse, mat.Row(nil, i, &product))
		}
	}
	return inverse, nil
}
