package hierarchy

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/prequel/prequel/engine/forecast"
)

func meanAndVariance(draws []float64) (mean, variance float64) {
	mean = floats.Sum(draws) / float64(len(draws))
	for _, v := range draws {
		variance += (v - mean) * (v - mean)
	}
	return mean, variance / float64(len(draws))
}

// drawMember gives each draw room by its cell's variance, so that a sure forecast is left alone. An amount's room is
// also in proportion to it, so that a zero stays one.
func (o *Reconciled) drawMember(ctx context.Context, slot int, m *member) error {
	at := forecast.Origin{Series: m.series, Step: o.step}
	if err := o.Draw(ctx, slot, at, &m.paths); err != nil {
		return err
	}
	m.room = slices.Grow(m.room[:0], len(m.paths.Values))[:len(m.paths.Values)]
	m.variances = make([]float64, m.paths.Targets)
	for cell := range m.paths.Leads * m.paths.Targets {
		draws, room := cellOf(m.paths.Values, cell, m.paths.Draws), cellOf(m.room, cell, m.paths.Draws)
		mean, variance := meanAndVariance(draws)
		m.variances[cell%m.paths.Targets] += variance
		if mean > 0 && floats.Min(draws) >= 0 {
			floats.ScaleTo(room, variance/mean, draws)
			continue
		}
		for i := range room {
			room[i] = variance
		}
	}
	return nil
}

func cellOf(values []float64, cell, draws int) []float64 { return values[cell*draws:][:draws] }

// drawCorrected keeps the draws to values that the item can have.
func (o *Reconciled) drawCorrected(ctx context.Context, slot int, m *member) error {
	if err := o.drawMember(ctx, slot, m); err != nil {
		return err
	}
	count := m.paths.Draws
	stream := o.Key.At(m.series).At(o.step).Stream()
	uniforms, perRoom := make([]float32, count), make([]float64, count)
	for cell := range m.paths.Leads * m.paths.Targets {
		clear(perRoom)
		for _, series := range o.Task.Series[m.series].Groups {
			floats.Add(perRoom, cellOf(o.groups[series].room, cell, count))
		}
		draws, room := cellOf(m.paths.Values, cell, count), cellOf(m.room, cell, count)
		limits := limitsOf(draws)
		stream.Uniforms(uniforms)
		for i, v := range draws {
			v += room[i] * perRoom[i]
			if limits.isWhole {
				v = math.Floor(v + 0.5 + float64(uniforms[i])/2) // Its mean is kept.
			}
			draws[i] = limits.confine(v)
		}
	}
	o.adjust(forecast.Origin{Series: m.series, Step: o.step}, m.paths)
	return nil
}

// limits are what some draws show of the values that a series can have.
type limits struct {
	isWhole   bool
	low, high float64
}

// limitsOf takes the highest draw for a cap if many draws are at it.
func limitsOf(draws []float64) limits {
	const commonShare = 0.02
	l := limits{isWhole: true, low: math.Inf(-1), high: math.Inf(1)}
	highest := floats.Max(draws)
	var atTop int
	for _, v := range draws {
		l.isWhole = l.isWhole && v == math.Floor(v)
		if v == highest {
			atTop++
		}
	}
	if floats.Min(draws) >= 0 {
		l.low = 0
	}
	if float64(atTop) > commonShare*float64(len(draws)) {
		l.high = highest
	}
	return l
}

func (l limits) confine(v float64) float64 {
	switch {
	case v <= l.low:
		return l.low
	case v > l.high:
		return l.high
	}
	return v
}
