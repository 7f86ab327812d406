package assimilate

import (
	"context"
	"errors"
	"math"

	"github.com/prequel/prequel/engine/features"
	"github.com/prequel/prequel/engine/internal/simd"
	"github.com/prequel/prequel/engine/metric"
	"github.com/prequel/prequel/engine/model"
	"github.com/prequel/prequel/engine/random"
)

// members is how many particles a forecast mixes. More would cost time and add nothing visible.
func (j *Job) members() int {
	s := j.Settings
	return s.Islands * min(s.Chains*s.ChainLength, max(1, 128/s.Islands))
}

// Predictive is a predictive distribution, whose spread about its mean is multiplied by Spread.
type Predictive struct {
	model.Mixture
	Spread float64
}

func (j *Job) predictive(s State) Predictive { return j.predictiveOf(s, j.members()) }

// holdoutMembers are fewer, since every episode forecasts every held-out step, and each member reads each window.
func (j *Job) holdoutMembers() int {
	return min(j.members(), j.Settings.Islands*max(1, 16/j.Settings.Islands))
}

func (j *Job) predictiveOf(s State, members int) Predictive {
	mix := Predictive{Spread: j.spread(s)}
	for i, island := range s.Islands {
		mix.Members = append(mix.Members, island.Draws(members/len(s.Islands), j.seed.At(memberStream).At(s.Episode).At(i))...)
	}
	if j.Settings.Score == "squared" {
		mix.ExtraNoise = float32(1 / math.Sqrt(j.stepGamma(s)))
	}
	return mix
}

// paths holds draws from one origin, in the data's units. Draw k of every cell is one joint path.
type paths struct {
	targets, draws int
	values         []float64
	sorter         *metric.Sorter
}

func newPaths(leads, targets, draws int) paths {
	return paths{targets, draws, make([]float64, leads*targets*draws), new(metric.Sorter)}
}

func (p paths) leads() int { return len(p.values) / (p.targets * p.draws) }

func (p paths) cell(lead, target int) []float64 {
	return p.values[(lead*p.targets+target)*p.draws:][:p.draws]
}

var errForecastDiverged = errors.New("a forecast is not finite; if the values are very large, use features that scale them")

// sampler calls visit, concurrently, with at least that many draws from each origin. They are visit's to reorder.
type sampler func(ctx context.Context, origins []features.Origin, draws int, key random.Key, visit func(i int, p paths)) error

func (j *Job) sampling(mix Predictive) sampler {
	return func(ctx context.Context, origins []features.Origin, draws int, key random.Key, visit func(int, paths)) error {
		return j.sample(ctx, mix, origins, draws, key, visit)
	}
}

func (j *Job) sample(ctx context.Context, mix Predictive, origins []features.Origin, draws int, key random.Key, visit func(i int, p paths)) error {
	const chunkValues, mostOrigins = 1 << 18, 32
	from := &features.Examples{Encoder: j.examples.Encoder, Origins: origins}
	each := (draws + len(mix.Members) - 1) / len(mix.Members)
	targets := len(j.Settings.Targets)
	cells := j.Settings.Horizon * targets
	chunk := min(max(1, chunkValues/(cells*draws)), mostOrigins)
	if j.Settings.Model == "unet" {
		chunk = 1
	}
	return j.pool.Each(ctx, (len(origins)+chunk-1)/chunk, func(slot, c int) (err error) {
		var examples []int
		for i := c * chunk; i < min((c+1)*chunk, len(origins)); i++ {
			examples = append(examples, i)
		}
		var outputs simd.Matrix
		if j.trainedLeads() == j.Settings.Horizon {
			outputs = j.runners[slot].Sample(mix.Mixture, from, examples, each, key)
		} else if outputs, err = j.rollOut(ctx, j.runners[slot], mix.Mixture, origins[c], each, key.At(c)); err != nil {
			return err
		}
		p := newPaths(j.Settings.Horizon, targets, outputs.Cols)
		for place, i := range examples {
			for cell := range cells {
				lead, target := cell/targets, cell%targets
				units, floor := from.Units(origins[i], lead, target), j.Floor(origins[i].Series, target, origins[i].Step)
				if err := decode(p.cell(lead, target), outputs.Row(place*cells+cell), units, mix.Spread, floor); err != nil {
					return err
				}
				jump, chance := from.Doubt(origins[i], target)
				followJump(p.cell(lead, target), jump, chance, floor)
			}
			visit(i, p)
		}
		return nil
	})
}

// decode writes a forecaster's draws of one cell in the data's units.
func decode(values []float64, outputs []float32, units features.Units, spread, floor float64) error {
	var mean float64
	for _, x := range outputs {
		mean += float64(x)
	}
	if mean /= float64(len(outputs)); math.IsNaN(mean) || math.IsInf(mean, 0) {
		return errForecastDiverged
	}
	for k, x := range outputs {
		if values[k] = units.Centre + units.Scale*(mean+spread*(float64(x)-mean)); values[k] < floor {
			values[k] = floor
		}
	}
	return nil
}

// followJump moves a share of the draws to about where a doubted reading lies. They are the same draws at every lead.
func followJump(values []float64, jump, chance, floor float64) {
	n := int(chance * float64(len(values)))
	for i := range n {
		// Steps of the golden ratio spread them evenly over half to one and a half times the jump.
		k := i * len(values) / n
		values[k] = max(values[k]+jump*(0.5+math.Mod(float64(i)*math.Phi, 1)), floor)
	}
}
