package filter

import (
	"context"
	"math"

	"github.com/prequel/prequel/engine/formula"
	"github.com/prequel/prequel/engine/internal/simd"
	"github.com/prequel/prequel/engine/random"
)

// workspace is the working memory of one thread.
type workspace struct {
	ensembles, moving []*formula.Ensemble
	observed          []float64 // of each target, at one step
	conditioner       conditioner
	scorer            scorer
	values            []float64 // of the paths
}

// run is some particles on their way through one series.
type run struct {
	*filter
	*workspace
	series    *series
	number    int // of the series
	particles []particle
	// isWatched says that values are read between the steps.
	isWatched bool
	// isFleeting says that no later run will have the same particles, so that it keeps no snapshot.
	isFleeting bool
}

type particle struct {
	*formula.Ensemble
	name  particleName
	noise random.Key
	// trail is nil unless its steps are to be smoothed.
	trail *trail
}

// point is a particle's parameters in every form that a run needs.
type point struct {
	theta   []float32
	values  []float64
	settled formula.Settled
}

func (f *filter) pointsOf(thetas [][]float32) []point {
	points := make([]point, len(thetas))
	for i, theta := range thetas {
		values := f.FromNormal(simd.Widened(theta))
		points[i] = point{theta, values, f.Settle(values)}
	}
	return points
}

// These are the children of a step's key.
const (
	moveStream = iota
	scoreStream
	conditionStream
)

// begin gives each particle an ensemble at a step or before it.
func (f *filter) begin(slot, number int, points []point, step int) *run {
	w, s := &f.workspaces[slot], f.series[number]()
	r := &run{filter: f, workspace: w, series: s, number: number, particles: make([]particle, len(points))}
	for len(w.ensembles) < len(points) {
		w.ensembles = append(w.ensembles, f.NewEnsemble())
	}
	for i, at := range points {
		p := &r.particles[i]
		*p = particle{Ensemble: w.ensembles[i], name: f.nameOf(at, number), noise: f.task.Noise.At(number)}
		if f.isLog {
			// Noise of its own for each theta is fresh for each proposal and kept for each particle, which makes
			// the sampler exact (Andrieu and Roberts 2009).
			p.noise = p.noise.At(f.hierarchy.hashOf(at, number))
		}
		if snapshot := latestSnapshot(p.name, step-s.Begins, s); snapshot != nil {
			p.Restore(snapshot, s.inputs)
		} else {
			r.start(p, at)
		}
	}
	return r
}

func (r *run) start(p *particle, at point) {
	p.Start(at.settled, r.number, r.Members, r.series.inputs, r.series.firsts, p.noise.At(-1))
}

func (r *run) stepOf(p *particle) int { return r.series.Begins + p.T }

// advance takes in the observations before a step. Unless it is nil, weightAt gives each step's weight in the losses.
// It keeps a snapshot at the start of the last episode that it enters.
func (r *run) advance(ctx context.Context, end int, weightAt func(step int) float64, losses []float64) error {
	from := end
	for i := range r.particles {
		from = min(from, r.stepOf(&r.particles[i]))
	}
	episode := (end - 1) / r.task.Episode
	for step := from; step < end; step++ {
		const stepsBetweenChecks = 64
		if step%stepsBetweenChecks == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		if step == episode*r.task.Episode && step > r.series.Begins && !r.isFleeting {
			r.keep(step, episode%2)
		}
		var weight float64
		if weightAt != nil {
			weight = weightAt(step)
		}
		if err := r.assimilate(ctx, step, weight, losses); err != nil {
			return err
		}
	}
	return nil
}

// keep takes a snapshot of the particles that are at a step.
func (r *run) keep(step, place int) {
	for i := range r.particles {
		if p := &r.particles[i]; r.stepOf(p) == step {
			putSnapshot(p.name, place, p.Snapshot(), r.series)
		}
	}
}

func (r *run) assimilate(ctx context.Context, step int, weight float64, losses []float64) error {
	r.observed = r.observed[:0]
	for _, target := range r.series.Targets {
		r.observed = append(r.observed, target.At(step))
	}
	if err := r.moveFiltered(ctx, step); err != nil {
		return err
	}
	for i := range r.particles {
		p := &r.particles[i]
		if p.Failure != nil || r.stepOf(p) != step+1 || !p.HasDrawn() {
			continue
		}
		key := p.noise.At(step)
		p.trail.predict(p.Ensemble, r.isLog)
		r.conditioner.picks = r.conditioner.picks[:0]
		var loss float64
		if weight != 0 && !r.isLog {
			loss = r.scorer.energy(p.Drawn(), r.observed, r.series, step, key.At(scoreStream))
		}
		if r.isLog {
			loss = -r.conditioner.byLikelihood(p.Ensemble, r.observed, r.Members, key.At(conditionStream))
		} else {
			r.conditioner.smoothly(p.Ensemble, r.observed, r.isWatched, key.At(conditionStream))
		}
		if weight != 0 {
			losses[i] += weight * loss
		}
		p.trail.condition(p.Ensemble, r.conditioner.picks)
		p.Remember(r.observed)
		p.trail.finish(p.Ensemble)
	}
	return nil
}

// moveFiltered steps the particles that are at a step. Under the log score each has its own noise, and its own size.
func (r *run) moveFiltered(ctx context.Context, step int) error {
	r.moving = r.moving[:0]
	noise := Noise{Shared: true}
	for i := range r.particles {
		p := &r.particles[i]
		if p.Failure != nil || r.stepOf(p) != step {
			continue
		}
		noise.Key = p.noise.At(step).At(moveStream)
		r.moving = append(r.moving, p.Ensemble)
		if r.isLog {
			if err := r.flush(ctx, noise); err != nil {
				return err
			}
		}
	}
	return r.flush(ctx, noise)
}

// flush steps the moving ensembles.
func (r *run) flush(ctx context.Context, noise Noise) error {
	moving := r.moving
	r.moving = r.moving[:0]
	if len(moving) == 0 {
		return nil
	}
	return r.Step(ctx, moving, r.series.inputs, noise)
}

// moveFreely takes every particle that has not failed through a step, with no observation.
func (r *run) moveFreely(ctx context.Context, key random.Key) error {
	r.moving = r.moving[:0]
	for i := range r.particles {
		if p := &r.particles[i]; p.Failure == nil {
			r.moving = append(r.moving, p.Ensemble)
		}
	}
	if err := r.flush(ctx, Noise{Key: key}); err != nil {
		return err
	}
	r.observed = r.observed[:0]
	for range r.Observed {
		r.observed = append(r.observed, math.NaN())
	}
	for i := range r.particles {
		if p := &r.particles[i]; p.Failure == nil {
			p.Remember(r.observed)
		}
	}
	return ctx.Err()
}
