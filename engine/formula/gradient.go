package formula

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"
)

// HasGradient is true of a model with a likelihood, unless that has to be solved for through time.
func (m *Model) HasGradient() bool {
	return m.LogLikelihood != nil && m.program.states == nil && m.steps == nil
}

// Gradient returns the log likelihood at the parameters whose normal scores are z, and overwrites grad with its
// gradient along those scores. Where the log likelihood is minus infinity, grad is of no use.
func (m *Model) Gradient(z []float64, d Data, grad []float64) (logLikelihood float64) {
	p := m.program
	r := p.runOn(p.walkPriors(func(i int, prior *draw, args []float64) float64 { return prior.at(args, z[i]) }))
	dv := make([]float64, len(r.values))
	err := r.eachRow(d, func(row int) error {
		err := r.eachObserved(d, row, func(o *draw, args []float64, value float64) {
			logLikelihood += o.logDensity(args, value)
			for i, s := range o.slopes {
				if s != nil {
					s.add(r.values, dv, o.partial(args, value, i))
				}
			}
		})
		r.reverse(p.moving, dv)
		return err
	})
	if err != nil || !finite(logLikelihood) {
		return math.Inf(-1)
	}
	r.reversePriors(z, dv, grad)
	return logLikelihood
}

// reverse passes on the slopes along some definitions, the last first, and clears them.
func (r *run) reverse(definitions []definition, dv []float64) {
	for i := len(definitions) - 1; i >= 0; i-- {
		d := &definitions[i]
		r.eachValue(d.spread, d.slot, r.values, func(slot int) {
			d.slope.add(r.values, dv, dv[slot])
			dv[slot] = 0
			r.reverseMoving(d.spread, dv)
		})
	}
}

// reverseMoving follows a group of a spread, which may be nil.
func (r *run) reverseMoving(s *spread, dv []float64) {
	if s != nil {
		r.reverse(r.moving[:s.moving], dv)
	}
}

func (r *run) reversePriors(z, dv, grad []float64) {
	defined, end := len(r.fixed), len(z)
	for k := len(r.priors) - 1; k >= 0; k-- {
		prior := &r.priors[k]
		r.reverse(r.fixed[prior.after:defined], dv)
		defined = prior.after
		end -= r.sizeOf(prior)
		i := end
		r.eachValue(prior.spread, prior.slot, r.values, func(slot int) {
			args, x := prior.argumentsAt(r.values, r.buffer), r.values[slot]
			grad[i] = dv[slot] * prior.stretch(args, z[i], x)
			for a, s := range prior.slopes {
				if s != nil {
					s.add(r.values, dv, -grad[i]*prior.scorePartial(args, z[i], x, a))
				}
			}
			r.reverseMoving(prior.spread, dv)
			i++
		})
	}
}

func (p *program) sizeOf(prior *draw) int {
	if prior.spread == nil {
		return 1
	}
	return len(p.groupsOf(prior.spread).labels)
}

// nudged returns what f gives when an argument is moved by a step, or NaN if that is not allowed.
func (d *distribution) nudged(a []float64, i int, step float64, f func([]float64, float64) float64, x float64) float64 {
	before := a[i]
	a[i] += step
	value := math.NaN()
	if d.allowed(a) {
		value = f(a, x)
	}
	a[i] = before
	return value
}

func stepFor(argument float64) float64 { return 1e-6 * max(math.Abs(argument), 1e-4) }

// orFlat is 0 for a difference that has reached past an edge. A sampler stays exact under any gradient.
func orFlat(derivative float64) float64 {
	if finite(derivative) {
		return derivative
	}
	return 0
}

// partial is the derivative of the log density along an argument. Without a closed form it is a central difference.
func (d *distribution) partial(a []float64, x float64, i int) float64 {
	if d.exactPartial != nil {
		return d.exactPartial(a, x, i)
	}
	step := stepFor(a[i])
	return orFlat((d.nudged(a, i, step, d.logDensity, x) - d.nudged(a, i, -step, d.logDensity, x)) / (2 * step))
}

// stretch is the derivative of a value x along its normal score z.
func (d *distribution) stretch(a []float64, z, x float64) float64 {
	switch {
	case d == distributions["normal"]:
		return a[1]
	case d.isNormalAfter:
		return a[1] * x
	}
	return orFlat(math.Exp(distuv.UnitNormal.LogProb(z) - d.logDensity(a, x)))
}

// scorePartial is the derivative along an argument of the normal score z of a fixed value x.
func (d *distribution) scorePartial(a []float64, z, x float64, i int) float64 {
	if d.isNormalAfter {
		return -[]float64{1, z}[i] / a[1]
	}
	step := stepFor(a[i])
	return orFlat((d.nudged(a, i, step, d.toNormal, x) - z) / step)
}

// Shared lists the places of the parameters that have no index.
func (m *Model) Shared() (places []int) {
	for _, v := range m.Variables {
		if v.Columns == nil && v.First < len(m.Parameters) {
			places = append(places, v.First)
		}
	}
	return places
}
