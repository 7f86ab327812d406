package formula

import (
	"fmt"
	"math"
	"slices"

	"github.com/prequel/prequel/engine/internal/buffer"
	"github.com/prequel/prequel/engine/internal/simd"
	"github.com/prequel/prequel/engine/random"
)

// Ensemble is some members that run a Dynamics under one set of parameters. A column of it has a value for each
// member, or one for all. It keeps its memory when it is started again, and is for one thread.
type Ensemble struct {
	*Dynamics
	progress
	given *Inputs

	// known are the definitions, which hold until the moment changes.
	known  []knownValue
	moment int
	// arguments are the arguments of each observation's distribution, in the newest step.
	arguments [][][]float64
	solver    solver
	noise     noise

	scratch, changed, earlier, operands [][]float64
	solved                              []int // the states that have differential equations
	wide, row                           []float64
	uniforms                            []float32
}

// progress is all that an ensemble needs to go on.
type progress struct {
	// T is the number of steps that it has taken.
	T, Size int
	// These fields are for whoever conditions the ensemble: the variance that its log likelihood has gained at this
	// Size, and by how many sds it stopped short of the newest observation.
	Variance, Unfollowed float64
	// Failure, unless it is nil, has ended its run.
	Failure *Failure

	values   []float64 // by slot, of all that the members share
	columns  [][]float64
	pace     pace
	hasDrawn bool
}

type knownValue struct {
	moment int
	values []float64
}

// NewEnsemble returns an ensemble to Start or Restore.
func (d *Dynamics) NewEnsemble() *Ensemble {
	return &Ensemble{
		Dynamics: d, progress: progress{columns: make([][]float64, d.columnCount)},
		known: make([]knownValue, d.definitions), arguments: make([][][]float64, len(d.observations)),
		scratch: make([][]float64, d.registers), changed: make([][]float64, len(d.states)),
		earlier: make([][]float64, len(d.states)),
	}
}

// Settled is some parameters, with all that follows from them alone. It never changes.
type Settled struct{ values []float64 }

// Settle takes the Parameters' own values.
func (d *Dynamics) Settle(theta []float64) Settled {
	return Settled{d.model.program.start(theta).values}
}

// Start draws the states of one series at time 0. Before the first step, every lag of a state is its value then, and
// every lag of an observed column is its value in first.
func (e *Ensemble) Start(parameters Settled, series, size int, inputs *Inputs, first []float64, key random.Key) {
	assign(&e.values, parameters.values)
	e.progress = progress{Size: size, values: e.values, columns: e.columns}
	for k, l := range e.model.program.lookups {
		e.values[l.slot] = float64(e.groups[series][k])
	}
	e.given = inputs
	e.setInputs(inputs.held)
	e.forgetStep()
	for i, o := range e.observations {
		o.fill(e.columns, first[i:i+1])
	}
	for i := range e.states {
		e.evaluate(&e.states[i].start, &e.columns[i], key)
		e.states[i].fill(e.columns, e.columns[i])
	}
}

// forgetStep empties the columns that are not carried.
func (e *Ensemble) forgetStep() {
	for i := e.carried; i < len(e.columns); i++ {
		buffer.Resize(&e.columns[i], 1)[0] = 0
	}
}

// Snapshot is an ensemble between two steps. It never changes.
type Snapshot struct{ progress }

// Snapshot returns a copy of all that the ensemble needs to go on.
func (e *Ensemble) Snapshot() *Snapshot {
	s := &Snapshot{e.progress}
	s.values = slices.Clone(e.values)
	s.columns = make([][]float64, e.carried)
	for i := range s.columns {
		s.columns[i] = slices.Clone(e.columns[i])
	}
	return s
}

// Bytes estimates the snapshot's memory.
func (s *Snapshot) Bytes() int {
	bytes := 150 + 8*len(s.values)
	for _, column := range s.columns {
		bytes += 24 + 8*len(column)
	}
	return bytes
}

// Restore goes back to a snapshot of any ensemble of the same Dynamics.
func (e *Ensemble) Restore(s *Snapshot, inputs *Inputs) {
	assign(&e.values, s.values)
	values, columns := e.values, e.columns
	e.progress = s.progress
	e.values = values
	e.columns = columns
	e.given = inputs
	for i, column := range s.columns {
		assign(&columns[i], column)
	}
	e.forgetStep()
}

// Redirect gives the ensemble other inputs from its next step on.
func (e *Ensemble) Redirect(inputs *Inputs) { e.given = inputs }

func assign(to *[]float64, values []float64) { copy(buffer.Resize(to, len(values)), values) }

// Columns are all that describes the members after a step. Their values may be changed.
func (e *Ensemble) Columns() [][]float64 {
	e.moment++
	return e.columns
}

// Carried are the first of the Columns, on which later steps depend: the states, and then the lags.
func (e *Ensemble) Carried() [][]float64 { return e.Columns()[:e.carried] }

// Drawn are the last of the Columns: what each member has drawn for each observed column.
func (e *Ensemble) Drawn() [][]float64 { return e.columns[len(e.columns)-len(e.observations):] }

// HiddenValues returns the members' values of one of the Hidden names, after a step.
func (e *Ensemble) HiddenValues(hidden int) []float64 { return e.hidden[hidden](e) }

// Parameter returns the value of parameter i.
func (e *Ensemble) Parameter(i int) float64 { return e.values[e.model.program.priors[i].slot] }

// Select replaces the members by copies of the listed ones. The ensemble takes the list's size.
func (e *Ensemble) Select(members []int) {
	for i, column := range e.Columns() {
		if len(column) > 1 {
			selected := buffer.Resize(&e.wide, len(members))
			for k, member := range members {
				selected[k] = column[member]
			}
			assign(&e.columns[i], selected)
		}
	}
	e.Size = len(members)
}

// HasDrawn is true between a step and its Remember.
func (e *Ensemble) HasDrawn() bool { return e.hasDrawn }

// Remember ends a step by giving the lags what was observed in it. At a NaN, each member keeps its own draw.
func (e *Ensemble) Remember(observed []float64) {
	e.hasDrawn = false
	for i, o := range e.observations {
		newest := observed[i : i+1]
		if math.IsNaN(newest[0]) {
			newest = e.Drawn()[i]
		}
		if o.lags > 0 {
			assign(&e.columns[o.forgotten], e.columns[o.firstLag+o.lags-1])
			o.push(e.Columns(), newest)
		}
	}
}

// Fail ends the run, unless it has ended.
func (e *Ensemble) Fail(line int, format string, args ...any) {
	if e.Failure == nil {
		e.Failure = &Failure{T: e.T, Line: line, Cause: fmt.Sprintf(format, args...)}
	}
}

// check fails the ensemble if a value is too large. The bound leaves room for the squares and sums that are later taken
// of a value.
func (e *Ensemble) check(line int, name string, column []float64) {
	const largest = 1e100
	if simd.Dot64(column, column) < largest*largest {
		return
	}
	for _, v := range column {
		if !(math.Abs(v) < largest) {
			e.Fail(line, "%s became %.3g", name, v)
			return
		}
	}
}
