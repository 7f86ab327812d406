package model

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/prequel/prequel/engine/internal/gradcheck"
	"github.com/prequel/prequel/engine/internal/nn"
	"github.com/prequel/prequel/engine/internal/simd"
	"github.com/prequel/prequel/engine/random"
	"github.com/prequel/prequel/engine/score"
)

// noiseExamples are made of standard normal values. Every third lacks its first observation, and one is censored.
type noiseExamples struct{ shape Shape }

func (e noiseExamples) Shape() Shape { return e.shape }

func (e noiseExamples) Fill(b *Batch, i, example int) {
	stream, h := random.Key(example).Stream(), e.shape.Horizon
	for step := range e.shape.Window {
		stream.Normals(b.Sequence.Row(step*b.Size + i))
	}
	stream.Normals(b.Origin.Row(i))
	stream.Normals(b.Lead.Slice(i*h, (i+1)*h).Data)
	stream.Normals(b.Observed.Slice(i*h, (i+1)*h).Data)
	if example == 7 {
		b.Censor(i*h, 0, 0.3)
	}
	if example%3 == 0 {
		b.Observed.Row(i * h)[0] = float32(math.NaN())
	}
}

func priorDraw(f Forecaster) []float32 {
	theta, stream := make([]float32, f.Layout().Size()), random.Key(5).Stream()
	stream.Normals(theta)
	simd.Mul(theta, theta, f.Layout().PriorSD())
	simd.Scale(theta, theta, 0.7)
	return theta
}

var (
	oneStep = Shape{Window: 3, Horizon: 1, Targets: nn.Count(3), Step: nn.Count(3)}
	lags    = Shape{Horizon: 2, Targets: nn.Count(2), Origin: nn.Axes{nn.Count(3)}, Lead: nn.Count(1)}
	paths   = Shape{Window: 3, Horizon: 5, Targets: nn.Count(1), Step: nn.Count(2), Origin: nn.Axes{nn.Count(3)}, Lead: nn.Count(2), Smooth: true}
	field   = Shape{Window: 2, Horizon: 1, Targets: nn.Count(30), Step: nn.Count(30), Height: 5, Width: 6}
	strip   = Shape{Window: 1, Horizon: 1, Targets: nn.Count(3), Step: nn.Count(3), Height: 1, Width: 3}
	small   = GRUSize{Hidden: 4, Head: 9, Latent: 2, Noises: 2}
)

func TestLossGradients(t *testing.T) {
	point := small
	point.Noises = 0
	for name, c := range map[string]struct {
		shape  Shape
		runner *Runner
	}{
		"gru, one step":   {oneStep, NewRunner(NewGRU(oneStep, small), Scoring{score.Energy, 3, 0.7, false})},
		"gru, paths":      {paths, NewRunner(NewGRU(paths, small), Scoring{score.Energy, 3, 0.7, false})},
		"gru, squared":    {paths, NewRunner(NewGRU(paths, point), Scoring{score.Squared, 1, 0.7, false})},
		"unet":            {field, NewRunner(NewUNet(field, UNetSize{3, 2, 2}), Scoring{score.Energy, 3, 0, false})},
		"unet, patches":   {field, NewRunner(NewUNet(field, UNetSize{2, 1, 2}), Scoring{score.Textured(score.Patched(5, 6, 3), 6, 1.5), 2, 0, false})},
		"unet, squared":   {strip, NewRunner(NewUNet(strip, UNetSize{2, 1, 0}), Scoring{score.Squared, 1, 0, false})},
		"linear, lags":    {lags, NewRunner(NewLinear(lags, 2), Scoring{score.Energy, 3, 0.7, false})},
		"linear, paths":   {paths, NewRunner(NewLinear(paths, 2), Scoring{score.Energy, 2, 0.7, false})},
		"linear, log":     {lags, NewRunner(NewLinear(lags, 1), Scoring{score.Log, 2, 0, true})},
		"linear, squared": {lags, NewRunner(NewLinear(lags, 0), Scoring{score.Squared, 1, 0.7, false})},
	} {
		t.Run(name, func(t *testing.T) {
			var from Examples = noiseExamples{c.shape}
			theta, examples, weights := priorDraw(c.runner.forecaster), []int{0, 1, 2, 7}, []float32{1, 2, 0.5, 1}
			grad := slices.Clone(theta)
			c.runner.Loss(theta, from, examples, weights, 9, grad)
			gradcheck.Compare(t, func() float64 { return c.runner.Loss(theta, from, examples, weights, 9, nil) }, theta, grad)

			if n := testing.AllocsPerRun(5, func() { c.runner.Loss(theta, from, examples, weights, 9, grad) }); n > 0 {
				t.Errorf("a gradient allocates %g times", n)
			}
		})
	}
}

func TestCachedExamplesGiveTheSameLoss(t *testing.T) {
	runner, examples, weights := NewRunner(NewGRU(paths, small), Scoring{score.Energy, 3, 0.7, false}), []int{3, 7, 1, 7}, []float32{1, 2, 3, 4}
	theta := priorDraw(runner.forecaster)
	if got, want := runner.Loss(theta, Cached(noiseExamples{paths}, 8), examples, weights, 9, nil), runner.Loss(theta, noiseExamples{paths}, examples, weights, 9, nil); got != want {
		t.Errorf("got %g, want %g", got, want)
	}
}

func TestAnExamplesLossDoesNotDependOnItsBatch(t *testing.T) {
	runner, from := NewRunner(NewGRU(paths, small), Scoring{score.Energy, 8, 0.7, false}), noiseExamples{paths}
	theta := priorDraw(runner.forecaster)
	examples := make([]int, 2*chunkFloats/runner.forecaster.Footprint(8)+5)
	var separately float64
	for i := range examples {
		examples[i] = i
		separately += runner.Loss(theta, from, []int{i}, []float32{1}, 9, nil)
	}
	together := runner.Loss(theta, from, examples, slices.Repeat([]float32{1}, len(examples)), 9, nil)
	if math.Abs(together-separately) > 1e-6*separately {
		t.Errorf("together %g, separately %g", together, separately)
	}
}

// With zero coefficients a path is a rescaled random walk: variance 1, and correlation sqrt(1/h) with lead 1.
func TestSampledPathsAreRandomWalks(t *testing.T) {
	const draws = 20000
	f := NewLinear(paths, 2)
	theta := make([]float32, f.Layout().Size())
	theta[slices.Index(f.Layout().Names(), "log_white_noise[flat]")] = -50
	mix := Mixture{Members: [][]float32{theta, theta}}
	all := NewRunner(f, Scoring{score.Energy, 2, 0.7, false}).Sample(mix, noiseExamples{paths}, []int{4}, draws/2, 1)
	lead := func(h int) (values []float64) {
		for _, v := range all.Row(h - 1) {
			values = append(values, float64(v))
		}
		return values
	}
	for h := 1; h <= paths.Horizon; h++ {
		if v := stat.Variance(lead(h), nil); math.Abs(v-1) > 4*math.Sqrt(2.0/draws) {
			t.Errorf("lead %d has variance %g", h, v)
		}
		if c := stat.Correlation(lead(1), lead(h), nil); math.Abs(c-1/math.Sqrt(float64(h))) > 4/math.Sqrt(draws) {
			t.Errorf("lead %d has correlation %g with lead 1", h, c)
		}
	}
}
