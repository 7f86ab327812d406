package learned

import (
	"math"
	"math/rand/v2"
	"sync"

	"github.com/prequel/prequel/engine/forecast/learned/internal/history"
	"github.com/prequel/prequel/engine/forecast/learned/internal/prior"
	"github.com/prequel/prequel/engine/internal/nn"
	"github.com/prequel/prequel/engine/internal/simd"
	"github.com/prequel/prequel/engine/random"
)

// correlatedSteps is how many recent steps tell how series and targets move together.
const correlatedSteps = 200

// copula draws one target's normal scores, lead by lead, that depend on each other. The second half of the draws
// mirror the first, which steadies the median.
type copula struct {
	stream              *random.Stream
	process, fresh, own []float32
	result              []float32
	// common is nil unless the draws are to move with the draws of other series and targets.
	common *commonNoise
}

func newCopula(s *nn.Scratch, draws int, stream *random.Stream) *copula {
	half := (draws + 1) / 2
	return &copula{
		stream: stream, process: s.Zeros(1, half).Data, fresh: s.Vector(half), own: s.Vector(half),
		result: s.Vector(draws),
	}
}

// scores must be asked for once at each lead, in order. They last until the next call.
func (c *copula) scores(link prior.Link, origin, ahead int) []float32 {
	c.stream.Normals(c.fresh)
	c.stream.Normals(c.own)
	if c.common != nil {
		c.common.blend(c.fresh, c.own, origin+ahead-1)
	}
	var memory float64
	if ahead > 1 {
		memory = link.Memory(ahead-1, ahead)
	}
	mix(c.process, c.process, c.fresh, memory)
	first, second := c.result[:len(c.process)], c.result[len(c.process):]
	mix(first, c.process, c.own, link.Loading())
	simd.Scale(second, first, -1)
	return c.result
}

// mix sets dst to a standard normal that has some correlation with x.
func mix(dst, x, noise []float32, correlation float64) {
	simd.Scale(dst, x, float32(correlation))
	simd.AddScaled(dst, dst, noise, float32(math.Sqrt(1-correlation*correlation)))
}

// multipliers are standard normals that all series share: a row for each recent step, by its number modulo theirs.
// A series weighs the rows by its own surprises at those steps. Any two series then get noise with the correlation
// that their surprises had, and no pair is ever looked at. This is the Gaussian multiplier bootstrap.
type multipliers struct {
	simd.Matrix
	// starts say, for each step in turn, at which column its draws begin. So one product serves every lead.
	starts []int
}

// multiplierCache keeps the multipliers for the most recent number of draws.
type multiplierCache struct {
	mutex sync.Mutex
	kept  *multipliers
}

func (c *multiplierCache) get(draws, horizon int, key random.Key) *multipliers {
	const fewestColumns = 1024
	columns := max(fewestColumns, draws, 4*horizon)
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.kept == nil || c.kept.Cols != columns {
		stream := key.Stream()
		c.kept = &multipliers{starts: rand.New(&stream).Perm(columns)}
		c.kept.Matrix = simd.Matrix{Rows: correlatedSteps, Cols: columns,
			Data: make([]float32, correlatedSteps*columns)}
		stream.Normals(c.kept.Data)
	}
	return c.kept
}

// commonNoise is the part of one target's noise that it shares with the others.
type commonNoise struct {
	// slow drives the process that lasts over the leads, and quick each lead's own noise.
	slow, quick []float32
	starts      []int
	firstDraw   int
	// share is the noise's correlation with slow and quick. A short past says little, and leaves more to chance.
	share float64
}

func newCommonNoise(s *nn.Scratch, m *multipliers, surprises history.Surprises, origin, firstDraw int) *commonNoise {
	const priorSteps = 3
	weights := s.Zeros(2, correlatedSteps)
	for back := range min(correlatedSteps, origin) {
		row := (origin - 1 - back) % correlatedSteps
		weights.Row(0)[row] = surprises.Slow[back]
		weights.Row(1)[row] = surprises.Quick[back]
	}
	noise := s.Zeros(2, m.Cols)
	simd.AddProduct(noise, weights, m.Matrix)
	if !standardise(noise.Row(0)) || !standardise(noise.Row(1)) {
		return nil
	}
	count := float64(surprises.Count)
	return &commonNoise{noise.Row(0), noise.Row(1), m.starts, firstDraw, math.Sqrt(count / (count + priorSteps))}
}

// standardise gives some values a mean of 0 and a variance of 1, since every lead would share any error in either.
// It is false if they do not vary.
func standardise(values []float32) bool {
	var sum, squares float32
	for _, v := range values {
		sum += v
		squares += v * v
	}
	mean := sum / float32(len(values))
	variance := squares/float32(len(values)) - mean*mean
	perSD := float32(1 / math.Sqrt(float64(variance)))
	for i, v := range values {
		values[i] = (v - mean) * perSD
	}
	return variance > 0
}

// blend puts the common noise of a step into some independent noise.
func (c *commonNoise) blend(fresh, own []float32, step int) {
	for k, pair := range [...][2][]float32{{fresh, c.slow}, {own, c.quick}} {
		noise, common := pair[0], pair[1]
		start := (c.starts[(2*step+k)%len(c.starts)] + c.firstDraw) % len(common)
		simd.Scale(noise, noise, float32(math.Sqrt(1-c.share*c.share)))
		before := min(len(noise), len(common)-start) // The rest wraps round.
		simd.AddScaled(noise[:before], noise, common[start:], float32(c.share))
		simd.AddScaled(noise[before:], noise[before:], common, float32(c.share))
	}
}
