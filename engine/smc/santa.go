package smc

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/prequel/prequel/engine/parallel"
	"github.com/prequel/prequel/engine/random"
)

// Santa is the preconditioned forward kernel exactly as it was published: a stochastic-gradient
// thermostat with an RMSprop preconditioner (Santa, of Chen et al. 2016), all restarted for every chain.
// See docs/method/posterior.md.
type Santa struct {
	Rate float64 // eta
}

// The constants sigma, lambda and C.
const santaMemory, santaFloor, santaFriction = 0.99, 1e-6, 1.0

// Exact implements Kernel.
func (Santa) Exact() bool { return false }

// NeedsGradient implements Kernel.
func (Santa) NeedsGradient() bool { return true }

func (k Santa) move(ctx context.Context, m move) ([][]float32, Tuning, Health, error) {
	u := newUrn(m.blocks, m.temperature)
	if u.total == 0 { // Nothing is left but the prior.
		return m.Prior.Draws(m.Particles(), m.key.At(0)), Tuning{}, Health{}, nil
	}
	kept := make([][][]float32, len(m.ancestors))
	kinetic := make([]float64, len(m.ancestors))
	err := m.Pool.InTurns(ctx, len(kept), func(turn *parallel.Turn, i int) (err error) {
		stream := m.key.At(i).Stream()
		kept[i], kinetic[i], err = k.run(ctx, turn, m, m.ancestors[i], newMiniBatch(m.Loss, &u, m.Batch), &stream)
		return err
	})
	return slices.Concat(kept...), Tuning{}, Health{Kinetic: stat.Mean(kinetic, nil)}, err
}

func (k Santa) run(
	ctx context.Context, turn *parallel.Turn, m move, start []float32, batch miniBatch, stream *random.Stream,
) (kept [][]float32, kinetic float64, err error) {
	eta, n := k.Rate, len(start)
	theta := slices.Clone(start)
	f := make([]float32, n)
	zeta := make([]float32, n)
	u, v := make([]float64, n), make([]float64, n)
	alpha := slices.Repeat([]float64{math.Sqrt(eta) * santaFriction}, n)
	g := slices.Repeat([]float64{1 / math.Sqrt(santaFloor)}, n)
	stream.Normals(zeta)
	for i := range u {
		u[i] = math.Sqrt(eta) * float64(zeta[i])
	}
	kept = [][]float32{start}
	perSquare := (1 - santaMemory) / (batch.urn.count * batch.urn.count)
	for step := 1; step <= (m.ChainLength-1)*m.Thin; step++ {
		if err := batch.pace(ctx, turn); err != nil {
			return nil, 0, err
		}
		batch.redraw(stream)
		batch.gradient(turn.Slot, theta, f)
		m.Prior.addGradient(f, theta)
		stream.Normals(zeta)
		for i, previousG := range g {
			v[i] = santaMemory*v[i] + perSquare*float64(f[i])*float64(f[i])
			g[i] = 1 / math.Sqrt(santaFloor+math.Sqrt(v[i]))
			x := float64(theta[i]) + g[i]*u[i]/2
			alpha[i] += (u[i]*u[i] - eta) / 2
			damping := math.Exp(-alpha[i] / 2)
			u[i] = damping * (damping*u[i] - eta*g[i]*float64(f[i]) +
				math.Sqrt(2*previousG*eta*math.Sqrt(eta))*float64(zeta[i]))
			alpha[i] += (u[i]*u[i] - eta) / 2
			theta[i] = float32(x + g[i]*u[i]/2)
		}
		if step%m.Thin == 0 {
			kept = append(kept, slices.Clone(theta))
			kinetic += floats.Dot(u, u) / eta / float64(n*(m.ChainLength-1))
		}
	}
	if !finite(dot(theta, theta) + kinetic) {
		return nil, 0, errors.New("the santa kernel diverged; lower santa_rate")
	}
	return kept, kinetic, nil
}
