package formula

import (
	"fmt"
	"math"
	"slices"
)

// Dynamics is a model that goes through time a step at a time, with hidden states. An Ensemble runs it.
// It is safe for concurrent use.
type Dynamics struct {
	// Parameters have priors, and Reports follow from them.
	Parameters, Reports []string
	Inputs, Observed    []string
	// Hidden are the States, and then the reported values that change with time.
	States, Hidden []string
	// IsHeld is true of each input that some line other than a jump reads. For any other input, a blank means no jump.
	IsHeld []bool
	// Lags is the furthest that it reads back in an observed column.
	Lags int
	// StateLags is how many of the carried columns, at their end, are lags of states.
	StateLags int

	groups [][]int32 // of each series, by lookup
	model  *Model    // of the priors
	hidden []vector
	time   int          // its slot
	inputs []inputSlot  // at every lag that is read
	driven []definition // by the inputs and time alone

	states       []movement
	draws        []formula
	observations []observation
	// An ensemble's columns are the states, the lags, the draws, the forgotten lags and the observations. It carries
	// the first two.
	columnCount, carried, registers, definitions int
}

type inputSlot struct{ slot, input, back int }

// formula is the right side of a line: a value, or a distribution and its arguments. Its zero value is none.
type formula struct {
	name      string
	line      int
	family    *sampler // may be nil
	arguments []vector
}

func (f *formula) exists() bool { return f.arguments != nil }

// movement says how a state starts and changes.
type movement struct {
	start, next, slope, jump formula
	lagColumns
}

type observation struct {
	formula
	lagColumns
	// forgotten is the column of the lag that was the oldest in the newest step, if it has any.
	forgotten int
	most      float64 // that any parameters allow
}

// QuantitiesAt returns the Parameters whose priors have the normal scores z, and then the Reports.
func (d *Dynamics) QuantitiesAt(z []float64) []float64 {
	return d.model.WithReports(d.model.FromNormal(z))
}

// HasDensity reports whether an observed column has a density.
func (d *Dynamics) HasDensity(observed int) bool { return d.observations[observed].family != nil }

// LineOf is the line that gives an observed column.
func (d *Dynamics) LineOf(observed int) int { return d.observations[observed].line }

// CanGive is false of a value that an observed column cannot have under any parameters.
func (d *Dynamics) CanGive(observed int, value float64) bool {
	o := &d.observations[observed]
	return o.family == nil || o.family.supports(value) && value <= o.most
}

// Operations is roughly how much arithmetic one member's step takes.
func (d *Dynamics) Operations() int {
	const perDraw, slopesInStep = 20, 10
	operations := d.model.program.nodes
	if d.isSolved() {
		operations *= slopesInStep
	}
	return operations + perDraw*(len(d.draws)+len(d.states)+len(d.observations))
}

// Width is how many values an ensemble holds for each member.
func (d *Dynamics) Width() int { return d.registers + d.carried + d.columnCount }

func (d *Dynamics) isSolved() bool {
	return slices.ContainsFunc(d.states, func(m movement) bool { return m.slope.exists() })
}

// Failure says why an ensemble cannot go on.
type Failure struct {
	// T is the step, from 1, or 0 for the start. Line is 0 where no one line is to blame.
	T, Line int
	Cause   string
}

func (f *Failure) Error() string {
	if f.Line == 0 {
		return f.Cause
	}
	return fmt.Sprintf("line %d: %s", f.Line, f.Cause)
}

// Inputs are the inputs of one series, from its first step on.
type Inputs struct{ raw, held [][]float64 }

// NewInputs takes each input's values, with NaN for a blank. A value holds until the next, and the first value also
// holds before its step.
func NewInputs(given [][]float64) *Inputs {
	in := &Inputs{raw: given}
	for _, values := range given {
		held, last := slices.Clone(values), math.NaN()
		if first := slices.IndexFunc(values, finite); first >= 0 {
			last = values[first]
		}
		for t, v := range values {
			if finite(v) {
				last = v
			}
			held[t] = last
		}
		in.held = append(in.held, held)
	}
	return in
}

// At is an input's value at a step, from 1.
func (in *Inputs) At(input, t int) float64 { return valueAt(in.held[input], t) }

func valueAt(values []float64, t int) float64 { return values[min(max(t, 1), len(values))-1] }
