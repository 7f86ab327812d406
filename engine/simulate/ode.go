// Package simulate generates data from benchmark systems.
package simulate

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"strconv"

	"gonum.org/v1/gonum/floats"

	"github.com/prequel/prequel/engine/random"
)

// System is a differential equation whose first few variables are observed at regular times.
type System struct {
	observed   []string
	size       int
	derivative func(dx, x []float64)
	step       float64 // of the integrator
	every      int     // integrator steps between records
	burnIn     int     // records dropped at the start
}

// Systems are the ones that can be simulated, by name.
var Systems = map[string]System{"lorenz96": lorenz96, "lorenz63": lorenz63}

// WriteCSV writes a series that starts from a random state. Column t counts the records from 0.
func (s System) WriteCSV(ctx context.Context, w io.Writer, rows int, seed random.Key) error {
	out := bufio.NewWriter(w)
	line := []byte("t")
	for _, name := range s.observed {
		line = fmt.Appendf(line, ",%s", name)
	}
	if _, err := out.Write(append(line, '\n')); err != nil {
		return err
	}
	x := make([]float64, s.size)
	stream := seed.Stream()
	solver := newRK4(s)
	for i := range x {
		x[i] = stream.Float64() - 0.5
	}
	for t := -s.burnIn; t < rows; t++ {
		if err := ctx.Err(); err != nil {
			return err
		}
		solver.advance(x, s.every)
		if t < 0 {
			continue
		}
		line = strconv.AppendInt(line[:0], int64(t), 10)
		for _, v := range x[:len(s.observed)] {
			line = strconv.AppendFloat(append(line, ','), v, 'f', 4, 64)
		}
		if _, err := out.Write(append(line, '\n')); err != nil {
			return err
		}
	}
	return out.Flush()
}

// rk4 is the classical fourth-order Runge-Kutta method.
type rk4 struct {
	System
	slope, trial, sum []float64
}

func newRK4(s System) rk4 {
	return rk4{s, make([]float64, s.size), make([]float64, s.size), make([]float64, s.size)}
}

func (r rk4) advance(x []float64, steps int) {
	for range steps {
		r.derivative(r.sum, x)
		slope := r.sum
		for _, stage := range [...]struct{ reach, weight float64 }{{0.5, 2}, {0.5, 2}, {1, 1}} {
			floats.AddScaledTo(r.trial, x, stage.reach*r.step, slope)
			slope = r.slope
			r.derivative(slope, r.trial)
			floats.AddScaled(r.sum, stage.weight, slope)
		}
		floats.AddScaled(x, r.step/6, r.sum)
	}
}
