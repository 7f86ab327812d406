package control

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/prequel/prequel/engine/environment"
	"github.com/prequel/prequel/engine/random"
)

// search is an evolution strategy (the augmented random search of Mania, Guy and Recht 2018) on a linear policy.
// Its weights have a row for each value of an action: one for each standardised observation, and then a constant.
type search struct {
	Settings
	discrete bool
}

func (search) first(s environment.Spec) Policy {
	return Policy{
		Scaling: noScaling(s.Observations),
		Weights: make([]float64, s.Actions*(s.Observations+1)),
	}
}

func (search) features(s environment.Spec) (names []string) {
	for i := range s.Observations {
		names = append(names, fmt.Sprint("observation", i+1))
	}
	return append(names, "constant")
}

// Unscaled returns the weights that give the same policy from observations as they are.
func (p Policy) Unscaled() []float64 {
	weights := slices.Clone(p.Weights)
	if p.Centre == nil {
		return weights
	}
	for row := range slices.Chunk(weights, len(p.Centre)+1) {
		for k, centre := range p.Centre {
			row[k] /= float64(p.Scale[k])
			row[len(p.Centre)] -= row[k] * float64(centre)
		}
	}
	return weights
}

// rescaled is the same policy under another scaling.
func (p Policy) rescaled(to Scaling) Policy {
	weights := p.Unscaled()
	for row := range slices.Chunk(weights, len(to.Centre)+1) {
		for k, centre := range to.Centre {
			row[len(to.Centre)] += row[k] * float64(centre)
			row[k] *= float64(to.Scale[k])
		}
	}
	return Policy{Scaling: to, Weights: weights}
}

func (l search) actor(p Policy) actor {
	var weights []float32
	for _, w := range p.Unscaled() {
		weights = append(weights, float32(w))
	}
	return func(observation, action []float32) {
		for i := range action {
			row := weights[i*(len(observation)+1):][:len(observation)+1]
			sum := row[len(observation)]
			for k, v := range observation {
				sum += row[k] * v
			}
			action[i] = sum
			if !l.discrete {
				action[i] = min(max(sum, -1), 1)
			}
		}
		if l.discrete {
			choose(action, environment.Choice(action))
		}
	}
}

// shifted moves a policy along the random direction that a key names.
func (p Policy) shifted(direction random.Key, length float64) Policy {
	stream := direction.Stream()
	z := make([]float32, len(p.Weights))
	stream.Normals(z)
	p.Weights = slices.Clone(p.Weights)
	for i, v := range z {
		p.Weights[i] += length * float64(v)
	}
	return p
}

// trial is a policy to try: forwards along direction i/2 if i is even, and else backwards.
func (p Policy) trial(i int, noise float64, key random.Key) Policy {
	return p.shifted(key.At(i/2), noise*float64(1-2*(i%2)))
}

// improved steps along the better half of the directions, given the value of each trial.
func (p Policy) improved(values []float64, step float64, key random.Key) Policy {
	order, kept := make([]int, len(values)/2), []float64{}
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int {
		return cmp.Compare(floats.Max(values[2*b:][:2]), floats.Max(values[2*a:][:2]))
	})
	order = order[:(len(order)+1)/2]
	for _, i := range order {
		kept = append(kept, values[2*i], values[2*i+1])
	}
	for n, sd := 0, stat.PopStdDev(kept, nil); n < len(order) && sd > 0; n++ {
		p = p.shifted(key.At(order[n]), step*(kept[2*n]-kept[2*n+1])/sd/float64(len(order)))
	}
	return p
}

func (l search) plan(ctx context.Context, m *imagination, p Policy, key random.Key) (Policy, error) {
	p = p.rescaled(m.real.observationScaling())
	actors := make([]actor, 2*l.Directions)
	for step := range l.SearchSteps {
		directions := key.At(step).At(0)
		for i := range actors {
			actors[i] = l.actor(p.trial(i, l.SearchNoise, directions))
		}
		values, err := m.values(ctx, actors, l.Starts, min(l.Horizon, m.Steps), true, key.At(step).At(1))
		if err != nil {
			return p, err
		}
		p = p.improved(values, l.SearchRate, directions)
	}
	return p, nil
}

// realTrials returns the key of the round of trials that an episode is in, and its place there.
func (l search) realTrials(episode int, key random.Key) (random.Key, int) {
	n := episode - l.RandomEpisodes
	return key.At(n / (2 * l.RealDirections)), n % (2 * l.RealDirections)
}

func (l search) tryAlone(a *Agent, _ environment.Spec, key random.Key) actor {
	directions, i := l.realTrials(len(a.Experience.Starts), key)
	return l.actor(a.Policy.trial(i, l.RealNoise, directions))
}

func (l search) learnAlone(_ context.Context, a *Agent, key random.Key) error {
	played := len(a.Returns)
	directions, i := l.realTrials(played-1, key)
	if i == 2*l.RealDirections-1 {
		a.Policy = a.Policy.improved(a.Returns[played-i-1:], l.RealRate, directions)
	} else if played > l.RandomEpisodes {
		return nil
	}
	a.Policy = a.Policy.rescaled(a.Experience.observationScaling())
	return nil
}

func (l search) explore(a *Agent, spec environment.Spec, key random.Key) actor {
	return exploring(spec, l.actor(a.Policy), l.Exploration, key)
}
