package control

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/prequel/prequel/engine/environment"
	"github.com/prequel/prequel/engine/random"
)

// iteration is least-squares policy iteration (Lagoudakis and Parr 2003) for the pendulum. A policy's weights give
// each action's value from the bumps.
type iteration struct{ Settings }

const bumps, forces = 10, 3

// bumpsAt returns the basis functions at an observation: a constant, and unit Gaussians on {-pi/4, 0, pi/4} x {-1, 0,
// 1}.
func bumpsAt(observation []float32) (f [bumps]float64) {
	var along [2][3]float64
	for axis, spacing := range [2]float64{math.Pi / 4, 1} {
		for i := range along[axis] {
			gap := float64(observation[axis]) - spacing*float64(i-1)
			along[axis][i] = math.Exp(-gap * gap / 2)
		}
	}
	f[0] = 1
	for i := range 9 {
		f[i+1] = along[0][i/3] * along[1][i%3]
	}
	return f
}

func greedy(weights []float64, f *[bumps]float64) (best int) {
	highest := math.Inf(-1)
	for action := range forces {
		if value := floats.Dot(weights[action*bumps:][:bumps], f[:]); value > highest {
			best, highest = action, value
		}
	}
	return best
}

func (iteration) first(environment.Spec) Policy {
	return Policy{Weights: make([]float64, forces*bumps)}
}

func (iteration) features(environment.Spec) []string {
	names := []string{"constant"}
	for i := range 9 {
		names = append(names, fmt.Sprintf("bump[%d,%d]", i/3-1, i%3-1))
	}
	return names
}

func (iteration) actor(p Policy) actor {
	return func(observation, action []float32) {
		f := bumpsAt(observation)
		choose(action, greedy(p.Weights, &f))
	}
}

// iterates returns the policies that follow from zero weights, until they settle. A fall costs 1, and nothing else
// counts.
func (l iteration) iterates(x *Experience) (all []Policy) {
	const most, discount, ridge, size = 10, 0.95, 0.001, forces * bumps
	before := make([][bumps]float64, x.Steps())
	after := make([][bumps]float64, x.Steps())
	for i := range before {
		from, _, to := x.At(i)
		before[i] = bumpsAt(from)
		after[i] = bumpsAt(to)
	}
	for weights := make([]float64, size); len(all) < most; {
		a := mat.NewDense(size, size, nil)
		b := make([]float64, size)
		for i := range size {
			a.Set(i, i, ridge)
		}
		for i := range before {
			_, action, _ := x.At(i)
			taken := environment.Choice(action) * bumps
			next := greedy(weights, &after[i]) * bumps
			for k, f := range before[i] {
				row := a.RawRowView(taken + k)
				floats.AddScaled(row[taken:][:bumps], f, before[i][:])
				if x.Terminated[i] {
					b[taken+k] -= f
				} else {
					floats.AddScaled(row[next:][:bumps], -discount*f, after[i][:])
				}
			}
		}
		var solved mat.VecDense
		if solved.SolveVec(a, mat.NewVecDense(size, b)) != nil ||
			floats.EqualApprox(solved.RawVector().Data, weights, 1e-9) {
			break
		}
		weights = solved.RawVector().Data
		all = append(all, Policy{Weights: weights})
	}
	return all
}

// plan keeps whichever iterate does best in the worlds, since they are erratic. The newest wins a tie.
func (l iteration) plan(ctx context.Context, m *imagination, current Policy, key random.Key) (Policy, error) {
	const transitions = 10_000
	x, err := m.wander(ctx, transitions, key.At(0))
	if err != nil {
		return current, err
	}
	policies := append([]Policy{current}, l.iterates(x)...)
	slices.Reverse(policies)
	var actors []actor
	for _, p := range policies {
		actors = append(actors, l.actor(p))
	}
	values, err := m.values(ctx, actors, l.Starts, l.Horizon, false, key.At(1))
	return policies[floats.MaxIdx(values)], err
}

func (l iteration) tryAlone(a *Agent, spec environment.Spec, key random.Key) actor {
	const randomShare = 0.2
	return exploring(spec, l.actor(a.Policy), randomShare, key.At(len(a.Experience.Starts)))
}

func (l iteration) learnAlone(_ context.Context, a *Agent, _ random.Key) error {
	if all := l.iterates(&a.Experience); all != nil {
		a.Policy = all[len(all)-1]
	}
	return nil
}

func (l iteration) explore(a *Agent, spec environment.Spec, key random.Key) actor {
	return exploring(spec, l.actor(a.Policy), l.Exploration, key)
}
