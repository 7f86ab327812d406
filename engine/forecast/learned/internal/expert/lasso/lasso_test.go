package lasso

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/prequel/prequel/engine/internal/simd"
)

func TestItFindsTheFewRegressorsThatCountThoughSomeOutcomesAreWild(t *testing.T) {
	t.Parallel()
	const cases, width, noise = 1000, 40, 0.3
	r, truth := rand.New(rand.NewPCG(1, 2)), regression{Coefficients: make([]float32, width)}
	truth.Coefficients[3] = 1
	truth.Coefficients[17] = -0.5
	s := sample{simd.Matrix{Rows: cases, Cols: width + 1}, slices.Repeat([]float32{1}, cases), cases}
	for i := range cases {
		for range width {
			s.rows.Data = append(s.rows.Data, float32(r.NormFloat64()))
		}
		y := truth.predict(s.rows.Data[i*(width+1):]) + noise*float32(r.NormFloat64())
		if i%100 == 0 {
			y = 30
		}
		s.rows.Data = append(s.rows.Data, y)
	}
	// The penalty shrinks by under two standard errors, of outcomes whose sd the wild ones double.
	margin := 5 * 2 * noise / math.Sqrt(cases)
	for k, got := range s.regress().Coefficients {
		if math.Abs(float64(got-truth.Coefficients[k])) > margin {
			t.Errorf("coefficient %d is %g", k, got)
		}
	}
}
