package history

import (
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/lapack/lapack64"

	"github.com/prequel/prequel/engine/internal/simd"
	"github.com/prequel/prequel/engine/table"
)

// regression is ridge regression. Its columns have a row for each regressor, and a last one for the outcome.
type regression struct {
	columns simd.Matrix
	weights []float32 // 0 where the outcome is a gap, else 1
	cases   float64
	// outcomes are kept until they are scaled to fit a float32.
	outcomes []float64
	// explained is the share of the outcomes' squares that the solution accounts for.
	explained float64
}

func (a *Analysis) newRegression(cases, regressors int) regression {
	return regression{
		columns: a.scratch.Matrix(regressors+1, cases), weights: a.scratch.Zeros(1, cases).Data,
		outcomes: a.floats.zeros(cases),
	}
}

func (r *regression) setOutcome(i int, v float64) {
	if table.Observed(v) {
		r.outcomes[i] = v
		r.weights[i] = 1
		r.cases++
	}
}

// solve returns the coefficients, which are shrunk the more, the less the regressors explain.
func (a *Analysis) solve(r *regression) []float64 {
	k := r.columns.Rows - 1
	coefficients := a.floats.zeros(k)
	var size float64
	for _, v := range r.outcomes {
		size += math.Abs(v)
	}
	if size == 0 || r.cases < 3 {
		return coefficients
	}
	size /= r.cases
	for i, v := range r.outcomes {
		r.columns.Data[k*r.columns.Cols+i] = float32(v / size)
	}
	for j := range k {
		simd.Mul(r.columns.Row(j), r.columns.Row(j), r.weights)
	}
	gram := a.scratch.Zeros(k+1, k+1)
	simd.AddProduct(gram, r.columns, a.scratch.Transposed(r.columns))

	const priorCases, leastPenalty = 8, 1e-4
	unexplained := 1.0
	for range 2 {
		factor := blas64.Symmetric{N: k, Stride: k, Uplo: blas.Upper, Data: a.floats.zeros(k * k)}
		for i := range k {
			for j := i; j < k; j++ {
				factor.Data[i*k+j] = float64(gram.Row(i)[j])
			}
			factor.Data[i*k+i] *= 1 + leastPenalty + priorCases*unexplained/r.cases
			factor.Data[i*k+i] += 1e-6
			coefficients[i] = float64(gram.Row(k)[i])
		}
		triangle, ok := lapack64.Potrf(factor)
		if !ok {
			clear(coefficients)
			break
		}
		vector := blas64.Vector{N: k, Inc: 1, Data: coefficients}
		blas64.Trsv(blas.Trans, triangle, vector)
		r.explained = blas64.Dot(vector, vector) / float64(gram.Row(k)[k])
		blas64.Trsv(blas.NoTrans, triangle, vector)
		unexplained = max(1-r.explained, float64(k)/(r.cases+float64(k))/4)
		if unexplained > 0.5 {
			break
		}
	}
	for i := range coefficients {
		coefficients[i] *= size
	}
	return coefficients
}
