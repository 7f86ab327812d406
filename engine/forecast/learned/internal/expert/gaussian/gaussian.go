// Package gaussian is the expert that forecasts by a Gaussian process over time and the known covariates. All series
// and targets share its hyperparameters, and each is conditioned on its own recent past.
package gaussian

import (
	"context"
	"fmt"
	"hash/crc32"
	"math"
	"math/bits"
	"slices"

	"github.com/prequel/prequel/engine/cache"
	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/forecast/learned/internal/expert"
	"github.com/prequel/prequel/engine/forecast/learned/internal/history"
	"github.com/prequel/prequel/engine/internal/blob"
	"github.com/prequel/prequel/engine/internal/cholesky"
	"github.com/prequel/prequel/engine/internal/nn"
	"github.com/prequel/prequel/engine/internal/simd"
	"github.com/prequel/prequel/engine/optimize"
)

// Expert implements expert.Expert.
type Expert struct {
	task  *forecast.Task
	shape shape
	// span is how many steps of the past a situation has, unless its series is shorter.
	span    int
	factors *cache.Cache[factorKey, cholesky.Factor]
}

// MostBytes bounds the factors that an expert keeps.
const MostBytes = 32 << 20

// New returns the expert of a task.
func New(task *forecast.Task, span int) *Expert {
	const mostSmoothed = 6
	s := shape{periods: slices.Sorted(slices.Values(task.Periods)), inputs: len(task.Known)}
	if s.inputs <= mostSmoothed {
		s.inputs *= 2
	}
	return &Expert{task, s, span, cache.New[factorKey, cholesky.Factor](MostBytes)}
}

type fitted struct {
	storedFit
	// digest tells it from any other fit.
	digest uint32
	kernel *kernel
	// alone and withInputs are the kernel's tables, from the longest distance to the shortest.
	alone, withInputs []float32
}

type storedFit struct {
	// Window is about how many steps a forecast is conditioned on.
	Window int
	Logs   []float32
}

func (e *Expert) newFitted(stored storedFit) *fitted {
	f := &fitted{storedFit: stored, digest: crc32.ChecksumIEEE(fmt.Append(nil, stored))}
	f.kernel = newKernel(e.shape, stored.Logs, 2*stored.Window+e.task.Horizon, 1)
	f.alone = slices.Clone(f.kernel.alone)
	f.withInputs = slices.Clone(f.kernel.withInputs)
	slices.Reverse(f.alone)
	slices.Reverse(f.withInputs)
	return f
}

// windowFor is shorter for many series, since each costs its square. With covariates each costs its cube.
func (e *Expert) windowFor(series int) int {
	const shortest, longest = 150, 800
	window := min(longest, 0.75*float64(e.span), 20_000/math.Sqrt(float64(series*len(e.task.Targets))))
	if e.shape.inputs > 0 {
		window = min(window, 2000/math.Cbrt(float64(series)))
	}
	return max(int(window), shortest)
}

// Fit implements expert.Expert. It takes steps of Adam on the marginal likelihood of the newest values.
func (e *Expert) Fit(ctx context.Context, t *expert.Training, last expert.Fitted) (expert.Fitted, error) {
	const priorPrecision, valuesInAStep = 0.1, 450
	stored := storedFit{Window: e.windowFor(t.Series), Logs: e.shape.start()}
	stride := e.strideFor(t.Step)
	stretches := e.stretchesOf(t, stride)
	if stretches == nil {
		return nil, nil
	}
	centre, adam := stored.Logs, optimize.Adam{Steps: 30, Rate: 0.3}
	if last != nil {
		stored.Logs = last.(*fitted).Logs
		adam = optimize.Adam{Steps: 10, Rate: 0.2}
	}
	var next int
	var err error
	stored.Logs, err = adam.Minimise(stored.Logs, func(logs, grad []float32) error {
		simd.Sub(grad, logs, centre)
		simd.Scale(grad, grad, priorPrecision)
		k := newKernel(e.shape, logs, longestStretch, stride)
		for taken, steps := 0, 0; taken < len(stretches) && steps < valuesInAStep; taken++ {
			k.addGradient(grad, stretches[next])
			steps += len(stretches[next].values)
			next = (next + 1) % len(stretches)
		}
		return ctx.Err()
	})
	if err != nil {
		return nil, err
	}
	return e.newFitted(stored), nil
}

// longestStretch bounds the values in a stretch, since each costs its cube.
const longestStretch = 400

// strideFor says how thinly the hyperparameters see the past. The likelihood of every step would tune them for the
// first lead alone, and on little of the past.
func (e *Expert) strideFor(steps int) int {
	const fewestInHorizon, fewestInPast = 4, 150
	for _, stride := range []int{11, 5, 3, 2} {
		hidesCycle := func(period float64) bool { return math.Mod(period, float64(stride)) == 0 }
		fits := fewestInHorizon*stride <= e.task.Horizon && fewestInPast*stride <= min(steps, e.span)
		if fits && !slices.ContainsFunc(e.shape.periods, hidesCycle) {
			return stride
		}
	}
	return 1
}

// stretchesOf takes every few steps, from each start in turn. It leaves out those that are short or never vary.
func (e *Expert) stretchesOf(t *expert.Training, stride int) (all []stretch) {
	const shortest = 12
	for offset := range stride {
		for _, s := range t.Newest {
			values := s.Values[max(len(s.Values)-longestStretch*stride, 0):]
			mean, sd := expert.MeanAndSD(values)
			count := len(values) / stride
			if count < shortest || !(sd > 0) {
				continue
			}
			inputs := e.inputsOf(s.At, s.At.Step-len(values), s.At.Step, s.At.Step)
			one := stretch{make([]float32, count), newMatrix(inputs.Rows, count)}
			for i := range count {
				place := len(values)%stride + offset + i*stride
				one.values[i] = float32((values[place] - mean) / sd)
				for d := range inputs.Rows {
					one.inputs.Row(d)[i] = inputs.Row(d)[place]
				}
			}
			all = append(all, one)
		}
	}
	return all
}

func standardise(dst []float32, values []float64, mean, sd float64) {
	for i, v := range values {
		dst[i] = float32((v - mean) / sd)
	}
}

// inputsOf returns the inputs at the steps [from, to): each known covariate and, if they are few, its fading mean.
// They are standardised by the steps before an anchor.
func (e *Expert) inputsOf(at forecast.Origin, from, anchor, to int) simd.Matrix {
	const rate = 0.2
	inputs, standard := newMatrix(e.shape.inputs, to-from), make([]float64, to-from)
	for k := range e.task.Known {
		history.Standardise(standard, e.task.KnownBetween(at, k, from, to), anchor-from)
		standardise(inputs.Row(k), standard, 0, 1)
	}
	for k := len(e.task.Known); k < inputs.Rows; k++ {
		values := inputs.Row(k - len(e.task.Known))
		mean := values[0]
		for i, v := range values {
			mean += rate * (v - mean)
			inputs.Row(k)[i] = mean
		}
	}
	return inputs
}

// factorKey names the factor of the steps [from, to) of a series, under one fit. A factor serves every
// origin from its anchor on, since its first rows do not depend on the later ones.
type factorKey struct {
	fit                      uint32
	series, from, anchor, to int
}

// keyFor returns the factor that a situation needs, and the first step that it is conditioned on.
func (f *fitted) keyFor(s *expert.Situation) (key factorKey, from int) {
	seen := len(s.Values)
	if f.kernel.inputs == 0 { // Then all series and origins have the same covariances.
		steps := min(f.Window, 1<<bits.Len(uint(seen)))
		return factorKey{fit: f.digest, to: steps}, s.At.Step - min(seen, steps)
	}
	stride := min(f.Window/3, 1<<bits.Len(uint(seen/8)))
	anchor := s.At.Step / stride * stride
	from = max(anchor-f.Window, s.At.Step-seen)
	return factorKey{f.digest, s.At.Series, from, anchor, anchor + stride}, from
}

// Forecast implements expert.Expert. It gives the process's mean, and keeps the network's spread.
func (e *Expert) Forecast(scratch *nn.Scratch, fit expert.Fitted, s *expert.Situation, opinions []expert.Opinion) {
	f := fit.(*fitted)
	key, from := f.keyFor(s)
	seen := s.At.Step - from
	values := s.Values[len(s.Values)-seen:]
	mean, sd := expert.MeanAndSD(values)
	if !(sd > 0) {
		return
	}
	factor, found := e.factors.Get(key)
	if !found {
		inputs := e.inputsOf(forecast.Origin{Series: key.series}, key.from, key.anchor, key.to)
		factor = f.kernel.factor(inputs, key.to-key.from)
		e.factors.Put(key, factor, int64(4*len(factor.Data)))
	}
	alpha, covariances, spare := scratch.Vector(seen), scratch.Vector(seen), scratch.Vector(seen)
	standardise(alpha, values, mean, sd)
	factor.Whiten(alpha)
	lean := leanOf(alpha)
	factor.SolveWhitened(alpha)
	inputs := e.inputsOf(s.At, from, key.anchor, s.At.Step+e.task.Horizon)
	for i, lead := range s.Leads {
		place := seen + lead.Ahead - 1
		first := len(f.alone) - 1 - place
		f.kernel.covariances(covariances, spare, f.alone[first:], f.withInputs[first:], inputs, place, 0)
		shift := (mean + sd*float64(simd.Dot(covariances, alpha)) - lead.Median) / lead.Spread
		if shift*lean < 0 { // After a step in the level, the process goes on expecting the old one.
			shift /= 1 + math.Pow(lean/halvingLean, 6)
		}
		opinions[i].Shift = float32(shift)
		if s.ClockJump(s.At.Step-seen/3, s.At.Step+lead.Ahead-1) != 0 { // Its cycles count steps, and would be late.
			opinions[i].Shift = float32(math.NaN())
		}
	}
}

// halvingLean is the lean at which an opinion against it counts half.
const halvingLean = 5

// leanOf is how far a run of the newest surprises lies to one side, in standard errors.
func leanOf(surprises []float32) float64 {
	const longestRun = 64
	var sum, lean float64
	for run := 1; run <= min(longestRun, len(surprises)); run++ {
		sum += float64(surprises[len(surprises)-run])
		if own := sum / math.Sqrt(float64(run)); math.Abs(own) > math.Abs(lean) {
			lean = own
		}
	}
	var sizes float64
	for _, v := range surprises {
		sizes += math.Abs(float64(v))
	}
	sd := math.Sqrt(math.Pi/2) * sizes / float64(len(surprises))
	return lean / sd
}

var format = blob.Format[storedFit]{Version: 1}

// Encode implements expert.Fitted.
func (f *fitted) Encode() ([]byte, error) { return format.Encode(f.storedFit) }

// Decode implements expert.Expert.
func (e *Expert) Decode(data []byte) (expert.Fitted, error) {
	stored, err := format.Decode(data)
	if err != nil {
		return nil, err
	}
	return e.newFitted(stored), nil
}
