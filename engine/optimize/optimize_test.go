package optimize

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

func TestAdamFollowsThePublishedAlgorithm(t *testing.T) {
	t.Parallel()
	adam := Adam{Steps: 20, Rate: 0.1, Decay: 0.5}
	slope := func(x float64) float64 { return x*x*x - 1 }
	got, err := adam.Minimise([]float32{3}, func(theta, grad []float32) error {
		grad[0] = float32(slope(float64(theta[0])))
		return nil
	})
	want := 3.0
	var first, second float64
	for step := 1.0; step <= 20; step++ {
		g := slope(want)
		first = 0.9*first + 0.1*g
		second = 0.999*second + 0.001*g*g
		direction := first / (1 - math.Pow(0.9, step)) / math.Sqrt(second/(1-math.Pow(0.999, step)))
		rate := 0.1 * math.Pow(math.Cos(math.Pi/2*(step-1)/20), 2)
		want -= rate * (direction + 0.5*want)
	}
	if err != nil || math.Abs(float64(got[0])-want) > 1e-4 {
		t.Errorf("it ended at %v, not %v: %v", got, want, err)
	}
}

func TestClipShortensOnlyALongGradientAndReportsOneThatIsNotFinite(t *testing.T) {
	t.Parallel()
	short, long := []float32{0.3, -0.4}, []float32{30, -40}
	if !Clip(short) || !slices.Equal(short, []float32{0.3, -0.4}) {
		t.Errorf("a short gradient became %v", short)
	}
	if !Clip(long) || math.Hypot(float64(long[0])-0.6, float64(long[1])+0.8) > 1e-6 {
		t.Errorf("a long gradient became %v", long)
	}
	for _, v := range []float64{math.NaN(), math.Inf(-1)} {
		if Clip([]float32{1, float32(v)}) {
			t.Errorf("%g passes as finite", v)
		}
	}
}

// The valley is a normal energy with sds of 100 and 0.01, and a correlation of 0.99.
var (
	valleyFloor = [2]float64{50, -0.03}
	valleySDs   = [2]float64{100, 0.01}
)

const valleyCorrelation = 0.99

func valley(_ context.Context, theta, grad []float32) (float64, error) {
	const rho, rest = valleyCorrelation, 1 - valleyCorrelation*valleyCorrelation
	x := (float64(theta[0]) - valleyFloor[0]) / valleySDs[0]
	y := (float64(theta[1]) - valleyFloor[1]) / valleySDs[1]
	grad[0] = float32((x - rho*y) / rest / valleySDs[0])
	grad[1] = float32((y - rho*x) / rest / valleySDs[1])
	return (x*x - 2*rho*x*y + y*y) / 2 / rest, nil
}

// roughDraws returns a few draws that have about the valley's shape, and lie two sds from its floor.
func roughDraws() *mat.Dense {
	r, draws := rand.New(rand.NewPCG(1, 2)), mat.NewDense(20, 2, nil)
	for i := range 20 {
		x := 2 + r.NormFloat64()
		y := x + 0.2*r.NormFloat64()
		draws.SetRow(i, []float64{valleyFloor[0] + valleySDs[0]*x, valleyFloor[1] + valleySDs[1]*y})
	}
	return draws
}

func TestAWhitenedValleyGivesItsFloorAndItsCovariance(t *testing.T) {
	t.Parallel()
	w := Whiten(valley, roughDraws())
	theta, err := w.Minimise(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	inverse, err := w.InverseHessian(t.Context(), theta)
	if err != nil || inverse == nil {
		t.Fatalf("there is no inverse Hessian: %v", err)
	}
	for i, sd := range valleySDs {
		// BFGS stops at a slope of 0.001 in units of the draws' sds.
		if miss := (float64(theta[i]) - valleyFloor[i]) / sd; math.Abs(miss) > 0.01 {
			t.Errorf("coordinate %d is %g sds from the floor", i, miss)
		}
		got := []float64{inverse[i][i] / sd / sd, inverse[i][1-i] / sd / valleySDs[1-i]}
		if !floats.EqualApprox(got, []float64{1, valleyCorrelation}, 1e-4) {
			t.Errorf("row %d of the covariance is %v in units of the sds", i, got)
		}
	}
}

func TestASaddleHasNoInverseHessian(t *testing.T) {
	t.Parallel()
	saddle := func(_ context.Context, theta, grad []float32) (float64, error) {
		grad[0] = theta[1]
		grad[1] = theta[0]
		return float64(theta[0] * theta[1]), nil
	}
	inverse, err := Whiten(saddle, roughDraws()).InverseHessian(t.Context(), []float32{0, 0})
	if inverse != nil || err != nil {
		t.Errorf("it gave %v and %v", inverse, err)
	}
}

func TestAnErrorOfTheLossIsPassedOn(t *testing.T) {
	t.Parallel()
	failure := errors.New("the loss failed")
	w := Whiten(func(context.Context, []float32, []float32) (float64, error) { return 0, failure }, roughDraws())
	_, ofBFGS := w.Minimise(t.Context())
	_, ofHessian := w.InverseHessian(t.Context(), []float32{0, 0})
	_, ofAdam := Adam{Steps: 1}.Minimise([]float32{0}, func(_, _ []float32) error { return failure })
	for name, err := range map[string]error{"BFGS": ofBFGS, "the Hessian": ofHessian, "Adam": ofAdam} {
		if !errors.Is(err, failure) {
			t.Errorf("%s gave %v", name, err)
		}
	}
}
