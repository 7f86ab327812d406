package formula

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/prequel/prequel/engine/random"
)

// exactly is the family of an observation that has no density.
var exactly = &distribution{
	arguments: []string{"value"}, needs: "nothing more", allowed: func([]float64) bool { return true },
	draw: func(a []float64, _ *random.Stream) float64 { return a[0] },
}

func (p *program) hasDensity() bool {
	return p.draws == nil && !slices.ContainsFunc(p.observations, func(o draw) bool {
		return o.distribution == exactly
	})
}

func (p *program) simulate(theta []float64, d Data, stream *random.Stream) error {
	r := p.start(theta)
	return r.eachRow(d, func(row int) (err error) {
		for i := range p.draws {
			hidden := &p.draws[i]
			r.values[hidden.slot], err = r.observe(hidden, stream)
			if err != nil {
				return err
			}
			define(p.moving[hidden.after:], r.values)
		}
		for i := range p.observations {
			value := &d.Values[row*len(p.observations)+i]
			drawn, err := r.observe(&p.observations[i], stream)
			if err == nil {
				*value = drawn
			} else if !math.IsNaN(*value) {
				return err
			}
		}
		return nil
	})
}

func (r *run) observe(o *draw, stream *random.Stream) (float64, error) {
	args := o.argumentsAt(r.values, r.buffer)
	if o.distribution != exactly && !o.allows(args) {
		return 0, fmt.Errorf("line %d: %s needs finite arguments and %s, and got %.4g",
			o.line, o.name, o.needs, slices.Clone(args[:len(o.arguments)]))
	}
	value := o.draw(args, stream)
	if !finite(value) {
		return 0, fmt.Errorf("line %d: the value is not finite", o.line)
	}
	return value, nil
}

var errImpossible = errors.New("the data cannot come from these parameters")

// eachObserved visits the values of the row at hand that are not missing, with the arguments of their distributions.
func (r *run) eachObserved(d Data, row int, visit func(o *draw, args []float64, value float64)) error {
	for i := range r.observations {
		o, value := &r.observations[i], d.Values[row*len(r.observations)+i]
		if math.IsNaN(value) {
			continue
		}
		r.buffer = o.argumentsAt(r.values, r.buffer)
		if !o.allows(r.buffer) {
			return errImpossible
		}
		visit(o, r.buffer, value)
	}
	return nil
}

func (p *program) logLikelihood(theta []float64, d Data) (sum float64) {
	r := p.start(theta)
	err := r.eachRow(d, func(row int) error {
		return r.eachObserved(d, row, func(o *draw, args []float64, value float64) { sum += o.logDensity(args, value) })
	})
	if err != nil || !finite(sum) {
		return math.Inf(-1)
	}
	return sum
}

func (p *program) rowLogLikelihoods(theta []float64, d Data) []float64 {
	r, logs := p.start(theta), make([]float64, d.Rows)
	err := r.eachRow(d, func(row int) error {
		return r.eachObserved(d, row, func(o *draw, args []float64, value float64) {
			logs[row] += o.logDensity(args, value)
		})
	})
	if err != nil {
		return slices.Repeat([]float64{math.Inf(-1)}, d.Rows)
	}
	return logs
}
